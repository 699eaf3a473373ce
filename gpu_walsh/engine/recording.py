"""Finds the launches that a step makes, by running it on stand-ins for its arrays."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.state import arrays_in, map_arrays
from gpu_walsh.tracing import units
from gpu_walsh.tracing.functions import Functions
from gpu_walsh.tracing.nodes import RUNS, Block, Unfusable
from gpu_walsh.tracing.recorder import Call, Recorder
from gpu_walsh.tracing.traced import Namespace, Traced


class ChangesForm(Unfusable):
    pass


@dataclass(frozen=True)
class Recording:
    calls: list[Call]
    before: list[Block]
    after: list[Block]
    """The next state's arrays. Each is new, or the one that was in its place before."""


class _Rehearsal(Batch):
    """The batch as a step sees it while it is recorded."""

    def __init__(self, batch: Batch, recorder: Recorder) -> None:
        vars(self).update(vars(copy.copy(batch)))
        self._real, self._recorder = batch, recorder
        self.device, self.runs, self.stream = recorder, RUNS, 0  # type: ignore[assignment]
        self.xp = Functions(Namespace(recorder), recorder.checks_units)
        self.functions, self.keys = recorder.given(batch.functions), recorder.given(batch.keys)
        # One node each, since a kernel's arrays must not overlap.
        self._columns = {name: recorder.given(column).node for name, column in batch.books.items()}

    def column(self, name: str) -> Array:
        now = self._recorder.store(self._columns[name])
        return Traced(self._recorder, now)

    def set_limit(self, limit: Array) -> None:
        self._recorder.assign(self._columns["limit"], limit.node)

    def constant(self, name: Hashable, make: Callable[[], np.ndarray]) -> Array:
        return self._recorder.given(self._real.constant(name, make), per_run=False)

    def filled(self, value: float, dtype: type, *shape: int) -> Array:
        return self._recorder.given(self._real.filled(value, dtype, *shape))

    def per_function(self, table: Array) -> Array:
        return self._recorder.given(self._real.per_function(table))

    def memo(self, words: int) -> Array:
        return Traced(self._recorder, Block((RUNS, words), np.dtype(np.uint64), memo=True))

    def as_fitness(self, array: Array) -> Array:
        array.degree = 1
        return array


def _form(state: Any) -> Any:
    """All that a step could tell from a state, but for its arrays' contents."""
    if type(state) is Traced:
        return state.shape, state.dtype
    if isinstance(state, dict):
        return type(state), [(key, _form(item)) for key, item in state.items()]
    if isinstance(state, tuple | list):
        return type(state), [_form(item) for item in state]
    if is_dataclass(state) and set(getattr(state, "__dict__", ())) <= {field.name for field in fields(state)}:
        return type(state), [_form(getattr(state, field.name)) for field in fields(state)]
    if state is None or isinstance(state, int | float | str | np.generic):
        return type(state), repr(state)
    raise Unfusable(f"its state holds a {type(state).__name__}, which it could change unseen")


def _mark_fitness(state: Any) -> None:
    """For a state that was made on a device whose arrays carry no degree."""
    if type(state) is not Traced and isinstance(state, tuple | list):
        for name, item in zip(getattr(state, "_fields", [""] * len(state)), state, strict=True):
            if name == "fitness" and type(item) is Traced:
                item.degree = 1
            _mark_fitness(item)


def record(algorithm: Any, batch: Batch, state: Any) -> Recording:
    """Raises Unfusable, or whatever the step itself raises on stand-ins."""
    recorder = Recorder(batch.device, batch.checks_units)

    def stand_in(array: Array) -> Traced:
        return Traced(recorder, Block((RUNS, *array.shape[1:]), array.dtype), units.degree(array))

    given = map_arrays(state, stand_in)
    _mark_fitness(given)
    before, form = [array.node for array in arrays_in(given)], _form(given)
    result = algorithm.step(_Rehearsal(batch, recorder), given)
    if _form(result) != form:
        raise ChangesForm("its state changes in its shapes, its types or its plain numbers. Keep those in arrays")
    after: list[Block] = []
    for old, new in zip(before, arrays_in(result), strict=True):
        block = recorder.block_of(new.node)
        taken = block in after or (block in before and block is not old)
        after.append(recorder.store(block) if taken else block)
    if not (calls := recorder.calls()):
        raise Unfusable("it calls no operator")
    return Recording(calls, before, after)
