"""An algorithm's state, whatever its shape, taken apart and put together again.

The driver, the recording, the checkpoints and `ops.where` all see a state through this.
"""

import copy
from collections.abc import Callable, Hashable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeAlias

from gpu_walsh.devices.base import Array, TensorError

State: TypeAlias = Any
"""Arrays and plain values, in any nest of tuples, lists, dicts and dataclasses."""
Path: TypeAlias = tuple[Hashable, ...]
"""The positions, keys and fields that lead to a part of a state."""


def is_array(part: object) -> bool:
    return bool(getattr(part, "ndim", 0))


def parts_of(state: State) -> dict[Hashable, State] | None:
    """What it holds directly. None for an array or a plain value."""
    if is_array(state) or state is None or isinstance(state, int | float | str) or hasattr(state, "dtype"):
        return None
    if isinstance(state, dict):
        return dict(state)
    if isinstance(state, tuple | list):
        return dict(enumerate(state))
    if is_dataclass(state) and not isinstance(state, type):
        return {field.name: getattr(state, field.name) for field in fields(state)} | getattr(state, "__dict__", {})
    raise TensorError(f"the state holds a {type(state).__name__}. Use arrays, numbers, tuples, dicts or dataclasses.")


def _refilled(holder: State, parts: dict[Any, State]) -> State:
    if isinstance(holder, tuple):
        return tuple.__new__(type(holder), parts.values())
    filled = copy.copy(holder)
    for key, part in parts.items():
        if isinstance(holder, dict | list):
            filled[key] = part
        else:
            object.__setattr__(filled, key, part)
    return filled


def flatten(state: State, path: Path = ()) -> dict[Path, State]:
    """Every part by its path: arrays, plain values, and what holds them."""
    found = {path: state}
    for key, part in (parts_of(state) or {}).items():
        found |= flatten(part, (*path, key))
    return found


def unflatten(like: State, replacements: Mapping[Path, State], path: Path = ()) -> State:
    """A copy of a state, with these parts in place of its own."""
    if path in replacements:
        return replacements[path]
    if (parts := parts_of(like)) is None:
        return like
    return _refilled(like, {key: unflatten(part, replacements, (*path, key)) for key, part in parts.items()})


def arrays_in(state: State) -> dict[Path, Array]:
    return {path: part for path, part in flatten(state).items() if is_array(part)}


def map_arrays(state: State, change: Callable[[Array], Array]) -> State:
    """An array that stands in several places is changed once, and still stands in all of them."""
    arrays = arrays_in(state)
    changed = {key: change(array) for key, array in {id(array): array for array in arrays.values()}.items()}
    return unflatten(state, {path: changed[id(array)] for path, array in arrays.items()})


def form_of(state: State) -> dict[Path, object]:
    """All that a step could tell from a state, but for its arrays' contents."""

    def form(part: State) -> object:
        if is_array(part):
            return part.shape, part.dtype
        return type(part) if parts_of(part) is not None else (type(part), repr(part))

    return {path: form(part) for path, part in flatten(state).items()}


def _owner(array: Array) -> int:
    while is_array(getattr(array, "base", None)):
        array = array.base
    return id(array)


def is_entangled(state: State) -> bool:
    """Whether a change to one part could show in another, in a way that a copy of the state would lose."""
    parts = flatten(state).values()
    arrays = {id(part): part for part in parts if is_array(part) and part.size}
    holders = [id(part) for part in parts if parts_of(part) is not None and not isinstance(part, tuple)]
    return len(set(map(_owner, arrays.values()))) < len(arrays) or len(set(holders)) < len(holders)
