"""Finds the launches that a step makes, by running it on stand-ins for its arrays."""

import random
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.state import Path, State, arrays_in, flatten, form_of, is_array, is_entangled, unflatten
from gpu_walsh.reach import functions_of, reached
from gpu_walsh.tracing import units
from gpu_walsh.tracing.functions import Functions
from gpu_walsh.tracing.nodes import RUNS, Buffer, Unfusable, not_the_batchs_size
from gpu_walsh.tracing.recorder import Call, Recorder
from gpu_walsh.tracing.traced import Namespace, Traced


class ChangesForm(Unfusable):
    pass


class Demand(NamedTuple):
    """Something on which NumPy would insist, such as an index within its array."""

    error: Exception
    frames: traceback.StackSummary


@dataclass(frozen=True)
class Recording:
    calls: list[Call]
    before: list[Buffer]
    after: list[Buffer]
    """The next state's arrays. Each is new, or the one that was in its place before."""
    demands: list[Demand]
    broken: Array
    """For each run, 0 or the number of the first demand that it has broken, counted from 1."""


class _Rehearsal(Batch):
    """The batch as a step sees it while it is recorded."""

    __slots__ = ("_columns", "_real", "_recorder", "broken", "demands")

    def __init__(self, batch: Batch, checks_units: bool) -> None:
        for name in Batch.__slots__:
            setattr(self, name, getattr(batch, name))
        recorder = Recorder(batch.device, checks_units, None if batch.trusted else self._demand)
        self._real, self._recorder, self._outer_limits = batch, recorder, []
        self.device, self.runs, self.stream = recorder, RUNS, 0  # type: ignore[assignment]
        self.xp = Functions(Namespace(recorder), checks_units)
        self.functions, self.keys = recorder.given(batch.functions), recorder.given(batch.keys)
        self.demands: list[Demand] = []
        self.broken = None if batch.trusted else batch.device.xp.zeros(batch.runs, np.int64)
        # One node each, since a kernel's arrays must not overlap.
        columns = batch.books if batch.trusted else batch.books | {"broken": self.broken}
        self._columns = {name: recorder.given(column).node for name, column in columns.items()}

    def column(self, name: str) -> Array:
        now = self._recorder.store(self._columns[name])
        return Traced(self._recorder, now)

    def set_limit(self, limit: Array) -> None:
        self._recorder.assign(self._columns["limit"], limit.node)

    def constant(self, name: Hashable, make: Callable[[], np.ndarray]) -> Array:
        return self._recorder.given(self._real.constant(name, make), per_run=False)

    def filled(self, value: float, dtype: type, *shape: int) -> Array:
        return self._recorder.given(self._real.filled(not_the_batchs_size(value), dtype, *shape))

    def per_function(self, table: Array) -> Array:
        return self._recorder.given(self._real.per_function(table))

    def memo(self, words: int) -> Array:
        return Traced(self._recorder, Buffer((RUNS, words), np.dtype(np.uint64), memo=True))

    def as_fitness(self, array: Array) -> Array:
        array.degree = 1
        return array

    def _demand(self, holds: Traced, error: Exception) -> None:
        """A kernel cannot raise the error, so it notes the runs for which not all of these flags hold."""
        self.demands.append(Demand(error, traceback.extract_stack()))
        if not holds.node.per_run:
            holds = self.xp.broadcast_to(holds, (RUNS, *holds.shape))
        if holds.ndim > 1:
            holds = holds.all(axis=tuple(range(1, holds.ndim)))
        earlier = self.column("broken")
        first = self.xp.where(~holds & (earlier == 0) & self.unfinished, len(self.demands), earlier)
        self._recorder.assign(self._columns["broken"], first.node)


def _stand_ins(state: State, recorder: Recorder) -> dict[Path, Traced]:
    parts, found = flatten(state), {}
    for path, part in parts.items():
        if is_array(part):
            # A state from a device whose arrays carry no degree still shows its fitness by name.
            is_fitness = bool(path) and getattr(parts[path[:-1]], "fitness", None) is part
            found[path] = Traced(
                recorder, Buffer((RUNS, *part.shape[1:]), part.dtype), units.degree(part) or is_fitness
            )
        elif hasattr(part, "dtype") and not isinstance(part, np.generic):
            raise Unfusable("its state holds an array with no axes, which it could change unseen")
    return found


def _refuse_changes_that_show_elsewhere(state: State, changed: list[Path], result: State) -> None:
    """In the frame each of the state's arrays has its own memory, so one that is changed in place must have that."""
    places, owners = Counter(map(id, arrays_in(state).values())), arrays_in(result)
    sharers = Counter(id(array.memory) for array in owners.values())
    for path in changed:
        if is_entangled(state) or places[id(arrays_in(state)[path])] > 1 or sharers[id(owners[path].memory)] > 1:
            raise Unfusable("it changes in place an array that stands twice in its state. Write a = a + b")


@contextmanager
def _without_chance() -> Iterator[None]:
    """A number from a global generator would be the same in every step. One that was drawn is put back."""
    generator = np.random.mtrand.get_bit_generator()
    python, numpy = random.getstate(), generator.state
    try:
        yield
    finally:
        drawn = (python, reached(numpy)) != (random.getstate(), reached(generator.state))
        if drawn:
            random.setstate(python)
            generator.state = numpy
    if drawn:
        raise Unfusable("it draws from Python's or NumPy's own generator. Use ops.random")


def record(algorithm: Any, batch: Batch, state: State, checks_units: bool = False) -> Recording:
    """Raises Unfusable, or whatever the step itself raises on stand-ins."""
    if not batch.trusted and any(
        {"IndexError", "LookupError"} & set(code.co_names) for code in functions_of(algorithm)
    ):
        raise Unfusable("it may catch an IndexError. Clip the index in its place")
    rehearsal = _Rehearsal(batch, checks_units)
    recorder = rehearsal._recorder
    try:
        stand_ins = _stand_ins(state, recorder)
        given, before = unflatten(state, stand_ins), {path: array.node for path, array in stand_ins.items()}
        form, Unfusable.latest.raised = list(form_of(given).items()), None
        with nullcontext() if batch.trusted else _without_chance():
            result = algorithm.step(rehearsal, given)
        if Unfusable.latest.raised:
            raise Unfusable(Unfusable.latest.raised)
    finally:
        recorder.demand = None  # It refers to the rehearsal, which would otherwise keep the batch alive.
    if list(form_of(result).items()) != form:
        raise ChangesForm("its state changes in its shapes, its types or its plain numbers. Keep those in arrays")
    _refuse_changes_that_show_elsewhere(state, [p for p in before if stand_ins[p].node is not before[p]], result)
    buffers: list[Any] = list(before.values())
    after: list[Buffer] = []
    for old, new in zip(buffers, arrays_in(result).values(), strict=True):
        buffer = recorder.buffer_of(new.node)
        taken = buffer in after or (buffer in buffers and buffer is not old)
        after.append(recorder.store(buffer) if taken else buffer)
    if not (calls := recorder.calls()):
        raise Unfusable("it calls no operator")
    return Recording(calls, buffers, after, rehearsal.demands, rehearsal.broken)
