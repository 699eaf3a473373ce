"""A recorded step, bound to a batch; and the checks that try a step in two ways."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from gpu_walsh.engine.batch import WORST, Batch
from gpu_walsh.engine.frame import program
from gpu_walsh.engine.recording import Demand, record
from gpu_walsh.engine.state import State, arrays_in, map_arrays, unflatten
from gpu_walsh.tracing import units
from gpu_walsh.tracing.nodes import Unfusable

_TRIAL_RUNS, _TRIAL_PAIRS = 3, 3
_COMPANY = 8
_TRIAL_EVALUATIONS = 20_000
_PYTHON_SHARE = 200  # A Python function may be slow, so a trial run gets one part in so many of the budget.


class BrokenDemand(Exception):
    """A fused step has met what would have been an error in the step itself."""

    def __init__(self, demand: Demand) -> None:
        self.demand = demand


class Replay:
    """It has a state of its own, which it changes in place."""

    def __init__(self, algorithm: Any, batch: Batch, state: State, checks_units: bool = False) -> None:
        self._batch, self.ledger = batch, batch.ledger
        self._recording = record(algorithm, batch, state, checks_units)  # That keeps its constants alive.
        arrays = {path: units.plain(array).copy() for path, array in arrays_in(state).items()}  # They could be views.
        self.state = unflatten(state, arrays)
        self._replay = batch.device.replayer(program(self._recording, batch, list(arrays.values())))

    def advance(self, pairs: int) -> None:
        self._batch.next_step()
        for _ in self._replay(self._batch.stream, 2 * pairs):
            self._batch.check()
        self._batch.next_step(2 * pairs - 1)
        if self._recording.demands and (number := self._batch.device.to_host(self._recording.broken).max()):
            raise BrokenDemand(self._recording.demands[number - 1])


def _outcome(batch: Batch, state: State) -> list[np.ndarray]:
    """The books, and the state of the runs that go on. A fused step leaves the others where they ended."""
    host = batch.device.to_host
    books = {name: host(column) for name, column in batch.books.items()}
    going = books["spent"] < books["limit"]
    return [*books.values(), *(host(array)[going] for array in arrays_in(state).values() if going.any())]


def _trial_evaluations(batch: Batch) -> int:
    return 1 + batch.known_budget // _PYTHON_SHARE if batch.resident.in_python else _TRIAL_EVALUATIONS


def check_fusion(algorithm: Any, batch: Batch, state: State, checks_units: bool) -> None:
    """Takes copies of a few runs some steps both ways. Raises Unfusable if they come out differently."""
    rows = batch.device.xp.asarray(np.flatnonzero(batch.device.to_host(batch.running))[:_TRIAL_RUNS])
    evaluations = _trial_evaluations(batch)
    fused, plain = batch.sample(rows, evaluations), batch.sample(rows, evaluations)
    own = map_arrays(state, lambda array: units.plain(array)[rows])
    replay = Replay(algorithm, fused, own, checks_units)
    replay.advance(_TRIAL_PAIRS)
    for _ in range(2 * _TRIAL_PAIRS):
        plain.next_step()
        try:
            own = algorithm.step(plain, own)
        except IndexError:
            if plain.running.all():
                raise
            return  # It may stem from a run that has ended, which the fused step has left alone.
    both = _outcome(fused, replay.state), _outcome(plain, own)
    if len(both[0]) != len(both[1]) or not all(map(_are_equal, *both)):
        raise Unfusable("it gave other results when it was tried both ways. Let it depend on its state alone")


def _are_equal(a: np.ndarray, b: np.ndarray) -> bool:
    return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


def run_that_differs_alone(algorithm: Any, batch: Batch, state: State) -> int | None:
    """Takes copies of a few runs one step, together and alone. Gives the row of one that may depend on the others."""
    xp, host = batch.device.xp, batch.device.to_host

    def after_a_step(rows: np.ndarray) -> list[np.ndarray]:
        sample = batch.sample(xp.asarray(rows), _trial_evaluations(batch))
        sample.books["best"][:] = WORST  # The books then show the best string of this step, though it be rejected.
        sample.next_step()
        with _global_generators_kept():
            after = algorithm.step(sample, map_arrays(state, lambda array: array[xp.asarray(rows)]))
        return [host(array) for array in (*sample.books.values(), *arrays_in(after).values())]

    rows = np.flatnonzero(host(batch.running))[:_COMPANY]
    with suppress(Exception):  # A fault of the step's own is met by the runs themselves.
        together = after_a_step(rows)
        for place in range(min(len(rows), _TRIAL_RUNS)):
            pairs = zip(together, after_a_step(rows[place : place + 1]), strict=False)
            if not all(a.shape[1:] != b.shape[1:] or _are_equal(a[place], b[0]) for a, b in pairs):
                return int(rows[place])
    return None
