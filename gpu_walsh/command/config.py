"""From the merged config to checked objects. Hydra accepts any key after a +, so keys are checked here."""

import sys
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from gpu_walsh.errors import InputError, unknown_key
from gpu_walsh.jobs.building import build

_PLACE = {"experiment", "export", "figures", "device", "threads", "batch"}
_SIZES = {"functions", "repeats", "seed", "generations", "budget", "shard", "shards"}
_COMMON = _PLACE | _SIZES | {"problem", "algorithms"}
QUESTIONS = {"target", "deadline", "baseline", "total_budget"}
_GROWTH = {"margin", "cap"}
_SUITE = {"suite", "sizes"}
KEYS = {
    "characterize": _COMMON | _GROWTH | _SUITE,
    "compare": _COMMON | _GROWTH | _SUITE | QUESTIONS | {"pilots"},
    "scale": _COMMON | {"sizes", "target"},
    "tune": _COMMON | {"space", "settings"},
    "analyze": _COMMON | QUESTIONS | {"input", "columns", "maximize"},
}


def checked_values(config: DictConfig) -> dict[str, Any]:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    if values.get("experiment") not in KEYS:
        raise InputError(f"The key experiment must be one of {', '.join(KEYS)}. Set it in your experiment's YAML.")
    for key in sorted(values.keys() - KEYS[values["experiment"]]):
        raise InputError(unknown_key(key, KEYS[values["experiment"]]))
    return dict(values)


def algorithms_of(values: dict[str, Any]) -> dict[str, Any]:
    # Last on the path, so that a user's stats.py or conf/ hides nothing that is installed.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    group = values.get("algorithms") or {}
    if not isinstance(group, dict):
        raise InputError("Name algorithms as a list, as in algorithms=[vga,random].")
    return {str(label): build(f"algorithms.{label}", node) for label, node in group.items()}


def keywords_of(values: dict[str, Any]) -> dict[str, Any]:
    """The keys that a plan takes."""
    return {key: value for key, value in values.items() if key in _SIZES | _GROWTH | QUESTIONS | {"pilots"}}
