"""Walks over an algorithm's state, whatever its shape."""

import copy
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch


def map_arrays(state: Any, change: Callable[[Array], Array]) -> Any:
    if getattr(state, "ndim", 0):
        return change(state)
    if isinstance(state, dict):
        return {key: map_arrays(item, change) for key, item in state.items()}
    if isinstance(state, tuple | list):
        items = [map_arrays(item, change) for item in state]
        return getattr(type(state), "_make", type(state))(items)
    if is_dataclass(state) and not isinstance(state, type):
        changed = copy.copy(state)
        for field in fields(state):
            object.__setattr__(changed, field.name, map_arrays(getattr(state, field.name), change))
        return changed
    if state is None or isinstance(state, int | float | str) or hasattr(state, "dtype"):
        return state
    raise TensorError(f"the state holds a {type(state).__name__}. Use arrays, numbers, tuples, dicts or dataclasses.")


def arrays_in(state: Any) -> list[Array]:
    found: list[Array] = []
    map_arrays(state, found.append)
    return found


def checked_size(state: Any, batch: Batch) -> int:
    """The state's bytes, once each array is known to have a row per run."""
    arrays = arrays_in(state)
    for array in arrays:
        if not batch.device.owns(array) or len(array) != batch.runs:
            raise TensorError(
                f"the state holds an array of shape {list(array.shape)}. Each must be a batch.xp array with "
                f"one row per run ({batch.runs}); keep shared tables in batch.constant."
            )
    return sum(array.nbytes for array in arrays)
