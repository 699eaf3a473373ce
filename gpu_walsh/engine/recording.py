"""Finds the launches that a step makes, by running it on stand-ins for its arrays."""

import copy
import math
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from gpu_walsh.devices.base import Array, Device
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.state import arrays_in, map_arrays


class Blank:
    """An array that has a shape and no contents. Whatever would need the contents raises an error."""

    def __init__(self, shape: tuple[int, ...], dtype: Any, view: "tuple[Blank, Any] | None" = None) -> None:
        self.shape, self.dtype, self.ndim, self.size = tuple(shape), np.dtype(dtype), len(shape), math.prod(shape)
        self._view = view

    def __getitem__(self, index: Any) -> "Blank":
        """[:, row], [:, first:end] and [:, None], which leave each run's part contiguous."""
        runs, rows = index
        if runs != slice(None) or not (rows is None or type(rows) is int or (type(rows) is slice and not rows.step)):
            self._unknown()
        shape = np.broadcast_to(0, self.shape)[index].shape
        return self if shape == self.shape else Blank(shape, self.dtype, (self, index))

    def _unknown(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("The contents of an array are not known while a step is recorded.")

    __eq__ = __ne__ = __bool__ = __array__ = _unknown
    __hash__ = object.__hash__
    __class__ = property(_unknown)  # type: ignore[assignment]  # Or isinstance(…, xp.ndarray) would quietly say no.

    @property
    def whole(self) -> "Blank":
        return self if self._view is None else self._view[0].whole

    def among(self, arrays: "dict[Blank, Array]") -> Array:
        """The real array that this stands for."""
        return arrays[self] if self._view is None else self._view[0].among(arrays)[self._view[1]]


class Call(NamedTuple):
    file: str
    name: str
    stream: int
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Recording:
    calls: list[Call]
    before: list[Blank]
    after: list[Blank]
    """The next state's arrays. Each is new, or the one that was in its place before."""
    made: list[Blank]


class _Recorder:
    """What operators ask of a device and of its `xp`."""

    def __init__(self, device: Device, runs: int) -> None:
        self.name, self._device, self._runs = device.name, device, runs
        self.calls: list[Call] = []
        self.made: list[Blank] = []

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Blank:
        if shape[0] != self._runs:
            raise TypeError("A recorded array needs a row for each run.")
        self.made.append(Blank(shape, dtype))
        return self.made[-1]

    def ascontiguousarray(self, array: Blank, dtype: Any = None) -> Blank:
        if type(array) is not Blank or (dtype is not None and array.dtype != dtype):
            raise TypeError("A conversion cannot be recorded.")
        return array

    def owns(self, array: object) -> bool:
        return type(array) is Blank or self._device.owns(array)

    def launch(self, file: str, name: str, /, stream: int = 0, **arguments: Any) -> None:
        self.calls.append(Call(file, name, stream, arguments))


def record(algorithm: Any, batch: Batch, state: Any) -> Recording | None:
    """None if the step does more than call operators, or gives a state of another form than it was given."""
    recorder, rehearsal = _Recorder(batch.device, batch.runs), copy.copy(batch)
    vars(rehearsal).update(device=recorder, xp=recorder, books=None, stream=0)
    given = map_arrays(state, lambda array: Blank(array.shape, array.dtype))
    before = arrays_in(given)
    try:
        form = _form(given)
        result = algorithm.step(rehearsal, given)
        after, made = arrays_in(result), set(recorder.made)
        fresh = all(new in made or new is old for old, new in zip(before, after, strict=True))
        repeats = fresh and len(set(after)) == len(after) and _form(result) == form
    except Exception:  # A fault of the step's own is met again, and reported, when it runs on real arrays.
        return None
    return Recording(recorder.calls, before, after, recorder.made) if repeats and recorder.calls else None


def _form(state: Any) -> Any:
    """All that a step could tell from a state, but for its arrays' contents."""
    if type(state) is Blank:
        return state.shape, state.dtype
    if isinstance(state, dict):
        return type(state), [(key, _form(item)) for key, item in state.items()]
    if isinstance(state, tuple | list):
        return type(state), [_form(item) for item in state]
    if is_dataclass(state) and set(getattr(state, "__dict__", ())) <= {field.name for field in fields(state)}:
        return type(state), [_form(getattr(state, field.name)) for field in fields(state)]
    if state is None or isinstance(state, int | float | str | np.generic):
        return type(state), repr(state)
    raise TypeError("The stand-in state would share this with the real one, and a step could change it.")
