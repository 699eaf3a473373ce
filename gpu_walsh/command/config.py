"""The options as Hydra's configs, and a merged config as the keys that a job takes."""

import sys
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import cast

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from gpu_walsh.errors import InputError, unknown_key
from gpu_walsh.jobs.building import Node, build, problem_of
from gpu_walsh.options import GROUPS, Kind
from gpu_walsh.problems import Walsh

_KEYS = {name: key for group in GROUPS for name, key in group.keys().items() if name != "folder"}
_COMMON = [name for name, key in _KEYS.items() if {Kind.CHARACTERIZE, Kind.COMPARE} <= set(key.kinds)]
"""Every config has these, so that a user's own experiment need not derive from ours."""
_USUAL_PROBLEM = {"_target_": "gpu_walsh.problems.Walsh", **asdict(Walsh())}


def _names(kind: Kind) -> list[str]:
    return [name for name, key in _KEYS.items() if kind in key.kinds or name in _COMMON]


def register_configs() -> None:
    store = ConfigStore.instance()
    store.store("keys", {name: _KEYS[name].default for name in _COMMON}, package="_global_")
    for kind in Kind:
        own = {
            name: _KEYS[name].default_for(kind)
            for name in _names(kind)
            if name not in _COMMON or kind in _KEYS[name].shown
        }
        store.store(kind.value, {"experiment": kind.value, **own}, group="experiment", package="_global_")


def checked_values(config: DictConfig, also: Collection[str] = ()) -> Node:
    """Hydra accepts any key after a +, so their names are checked here."""
    values = cast(Node, OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    if values.get("experiment") not in list(Kind):
        raise InputError(f"The key experiment must be one of {', '.join(Kind)}. Set it in your experiment's YAML.")
    known = {"experiment", "problem", "algorithms", *_names(Kind(values["experiment"]))}
    for key in sorted(values.keys() - known - set(also)):
        raise InputError(unknown_key(key, known))
    return values


def _algorithms(group: object) -> dict[str, object]:
    if not isinstance(group, dict):
        raise InputError("Name algorithms as a list, as in algorithms=[vga,random].")
    return {str(label): build(f"algorithms.{label}", node) for label, node in group.items()}


def _problem_by_size(node: object) -> object:
    if not isinstance(node, dict) or node.get("path") or "Files" in str(node.get("_target_")):
        raise InputError("experiment=scale needs a problem that has bits, such as problem=trap.")
    return lambda bits: problem_of(node | {"bits": bits})


def keys_of(values: Node, overridden: Collection[str]) -> dict[str, object]:
    """With the algorithms and the problem built. Those that are only the config's defaults count as not given."""
    # Last on the path, so that a user's stats.py or conf/ hides nothing that is installed.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    kind, node, named = Kind(values["experiment"]), values.get("problem"), {key.split(".")[0] for key in overridden}
    keys: dict[str, object] = {name: value for name, value in values.items() if name in _KEYS}
    if kind is not Kind.ANALYZE or "algorithms" in named:
        keys["algorithms"] = _algorithms(values.get("algorithms") or {})
    if kind is Kind.SCALE:
        if "problem.bits" in overridden:
            raise InputError("experiment=scale takes the lengths from sizes. Leave problem.bits out.")
        keys["problem"] = _problem_by_size(node)
    elif "problem" in named or node != _USUAL_PROBLEM or not (kind is Kind.ANALYZE or keys.get("suite") is not None):
        is_replaced = "problem._target_" in overridden and "problem" not in overridden
        usual = [key for key, value in _USUAL_PROBLEM.items() if is_replaced and values["problem"].get(key) == value]
        problem = problem_of(node, left_over=[key for key in usual if f"problem.{key}" not in overridden])
        is_a_suite = isinstance(problem, dict) and keys.get("suite") is None and kind in _KEYS["suite"].kinds
        keys["suite" if is_a_suite else "problem"] = problem
    return keys
