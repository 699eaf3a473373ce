"""From the merged config to checked objects. Hydra accepts any key after a +, so keys are checked here."""

import inspect
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from gpu_walsh.command.messages import explain, suggestion, unknown_key
from gpu_walsh.engine.algorithm import check_algorithm
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.experiments.plan import Plan, as_list
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.problems.pool import MAX_FUNCTIONS
from gpu_walsh.reports.publish import EXPORTS

_COMMON = {"experiment", "export", "figures", "problem", "algorithms", "functions", "repeats", "seed", "generations"}
_COMMON |= {"budget", "device", "threads", "batch", "shard", "shards"}
_QUESTIONS = {"target", "deadline", "baseline", "total_budget"}
KEYS = {
    "characterize": _COMMON,
    "compare": _COMMON | _QUESTIONS | {"pilots"},
    "analyze": _COMMON | _QUESTIONS | {"input"},
}


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]
    exports: list[str]
    batch: int | None

    @staticmethod
    def of(config: DictConfig) -> "Config":
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        if values.get("experiment") not in KEYS:
            raise InputError(f"The key experiment must be one of {', '.join(KEYS)}. Set it in your experiment's YAML.")
        for key in sorted(values.keys() - KEYS[values["experiment"]]):
            raise InputError(unknown_key(key, KEYS[values["experiment"]]))
        exports = [str(each) for each in as_list(values["export"])]
        for each in sorted(set(exports) - set(EXPORTS)):
            raise InputError(f"There is no export called {each}. {suggestion(each, EXPORTS)}")
        if "terms" in exports and values["experiment"] == "analyze":
            raise InputError(
                "export=terms writes a problem's functions, which an analysis does not have. Leave it out."
            )
        if values["figures"] not in (True, False, None):
            raise InputError(f"figures must be true or false, not {values['figures']!r}.")
        batch = None if values["batch"] is None else whole_number("batch", values["batch"], 1, MAX_FUNCTIONS)
        return Config(values, exports, batch)

    def plan(self) -> Plan:
        # Last on the path, so that a user's stats.py or conf/ hides nothing that is installed.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        group = self.values.get("algorithms") or {}
        if not isinstance(group, dict):
            raise InputError("Name algorithms as a list, as in algorithms=[vga,random].")
        algorithms = {str(label): _build(f"algorithms.{label}", node) for label, node in group.items()}
        for label, algorithm in algorithms.items():
            check_algorithm(algorithm, label)
        problem = self.values["problem"]
        # A paper's problem, or files in its place.
        if isinstance(problem, dict) and "path" in problem and "bits" in problem:
            path, optimum = problem["path"], problem.get("optimum")
            if path is not None:
                return Plan.of(self.values, algorithms, Files(path, optimum))
            problem = {key: value for key, value in problem.items() if key not in ("path", "optimum")}
        return Plan.of(self.values, algorithms, _build("problem", problem))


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
    accepted = inspect.signature(target).parameters if callable(target) else {}
    if not any(each.kind == each.VAR_KEYWORD for each in accepted.values()):
        for key in sorted(parameters.keys() - set(accepted)):
            raise InputError(unknown_key(f"{where}.{key}", accepted))
    try:
        return target(**parameters)
    except Exception as error:
        message = explain(error)
        raise InputError(message if message.startswith(where) else f"{where}: {message}") from error
