"""From the merged config to checked objects. Hydra accepts any key after a +, so keys are checked here."""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from gpu_walsh.command.messages import explain, unknown_key
from gpu_walsh.errors import InputError
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.jobs.plan import Plan, plan
from gpu_walsh.problems import Walsh

_PLACE = {"experiment", "export", "figures", "device", "threads", "batch"}
_SIZES = {"functions", "repeats", "seed", "generations", "budget", "shard", "shards"}
_COMMON = _PLACE | _SIZES | {"problem", "algorithms"}
QUESTIONS = {"target", "deadline", "baseline", "total_budget"}
KEYS = {
    "characterize": _COMMON,
    "compare": _COMMON | QUESTIONS | {"pilots"},
    "analyze": _COMMON | QUESTIONS | {"input", "columns", "maximize"},
}


def checked_values(config: DictConfig) -> dict[str, Any]:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    if values.get("experiment") not in KEYS:
        raise InputError(f"The key experiment must be one of {', '.join(KEYS)}. Set it in your experiment's YAML.")
    for key in sorted(values.keys() - KEYS[values["experiment"]]):
        raise InputError(unknown_key(key, KEYS[values["experiment"]]))
    return dict(values)


def _problem(node: Any) -> Any:
    if isinstance(node, dict) and "path" in node and "bits" in node:  # A paper's problem, or files in its place.
        if node["path"] is not None:
            return Files(node["path"], node.get("optimum"))
        node = {key: value for key, value in node.items() if key not in ("path", "optimum")}
    return _build("problem", node)


def plan_of(values: dict[str, Any]) -> Plan:
    # Last on the path, so that a user's stats.py or conf/ hides nothing that is installed.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    group = values.get("algorithms") or {}
    if not isinstance(group, dict):
        raise InputError("Name algorithms as a list, as in algorithms=[vga,random].")
    algorithms = {str(label): _build(f"algorithms.{label}", node) for label, node in group.items()}
    keywords = {key: value for key, value in values.items() if key not in _PLACE | {"problem", "algorithms"}}
    return plan(values["experiment"], algorithms, _problem(values["problem"]), **keywords)


def _build(where: str, node: Any) -> Any:
    """Call the class that `_target_` names with the node's other keys."""
    if not isinstance(node, dict) or "." not in str(node.get("_target_")):
        raise InputError(f"{where} needs a _target_ that names a class, as in +{where}._target_=my_file.MyClass.")
    parameters = dict(node)
    module, _, name = str(parameters.pop("_target_")).rpartition(".")
    try:
        target = getattr(import_module(module), name)
    except Exception as error:
        raise InputError(
            f"{where}: cannot load {module}.{name} ({explain(error)}). "
            "Mend that, or run from the folder that holds the file."
        ) from error
    parameters |= {
        k: _build(f"{where}.{k}", v) for k, v in parameters.items() if isinstance(v, dict) and "_target_" in v
    }
    accepted = inspect.signature(target).parameters if callable(target) else {}
    if where == "problem" and not module.startswith("gpu_walsh."):  # What the default problem has left behind.
        parameters = {k: v for k, v in parameters.items() if k in accepted or v != getattr(Walsh, k, "")}
    if not any(each.kind == each.VAR_KEYWORD for each in accepted.values()):
        for key in sorted(parameters.keys() - set(accepted)):
            raise InputError(unknown_key(f"{where}.{key}", accepted))
    try:
        return target(**parameters)
    except Exception as error:
        message = explain(error)
        named = message.startswith(where) or (isinstance(error, InputError) and target is Files)
        raise InputError(message if named else f"{where}: {message}") from error
