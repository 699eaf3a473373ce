"""The checks that keys are declared with."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np

from gpu_walsh.errors import InputError, real_number, suggestion, whole_number
from gpu_walsh.limits import MAX_FUNCTIONS
from gpu_walsh.options.declaring import Check

EXPORTS = ("csv", "ioh", "latex", "pdf", "svg", "terms")


def as_list(value: object) -> list[object]:
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(value)
    return [] if value is None else [value]


def whole(least: int, most: int) -> Check[int]:
    return lambda name, value: whole_number(name, value, least, most)


def real(least: float = -math.inf, most: float = math.inf) -> Check[float]:
    return lambda name, value: real_number(name, value, least, most)


def ascending(least: int, most: int) -> Check[tuple[int, ...]]:
    """For one whole number, or a list of them."""
    return lambda name, value: tuple(sorted({whole_number(name, each, least, most) for each in as_list(value)}))


def anything(name: str, value: object) -> object:
    """For a user's object, which the job that takes it checks."""
    return value


def text(name: str, value: object) -> str:
    return str(value)


def path(name: str, value: object) -> Path:
    return Path(str(value)).expanduser()


def existing_paths(name: str, value: object) -> tuple[Path, ...]:
    found = tuple(path(name, each) for each in as_list(value))
    for missing in (each for each in found if not each.exists()):
        raise InputError(f"{name} {missing} does not exist. Check the path.")
    return found


def count_or_auto(name: str, value: object) -> int | Literal["auto"]:
    return "auto" if isinstance(value, str) and value == "auto" else whole_number(name, value, 1, MAX_FUNCTIONS)


def exports(name: str, value: object) -> tuple[str, ...]:
    found = tuple(map(str, as_list(value or None)))
    for each in sorted(set(found) - set(EXPORTS)):
        raise InputError(f"There is no export called {each}. {suggestion(each, EXPORTS)}")
    return found


def column_names(name: str, value: object) -> Mapping[str, str] | None:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must say which of your columns is which, as in {name}={{algorithm:solver}}.")
    return {role: str(own) for role, own in value.items() if own is not None} or None
