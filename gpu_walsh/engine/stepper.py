"""Takes an algorithm's steps: by replaying a recording where it can, and otherwise by calling it."""

import traceback
import warnings
from pathlib import Path
from typing import Any
from weakref import WeakSet

from gpu_walsh.devices.base import TensorError
from gpu_walsh.engine.algorithm import is_fused
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.frame import program
from gpu_walsh.engine.recording import ChangesForm, record
from gpu_walsh.engine.state import arrays_in, map_arrays
from gpu_walsh.errors import Notice
from gpu_walsh.tracing import units
from gpu_walsh.tracing.nodes import Unfusable

_MACHINERY = {"engine", "tracing", "operators", "devices", "numpy", "cupy"}
_told: WeakSet[type] = WeakSet()


def _tell_why(algorithm: Any, obstacle: Exception) -> None:
    """Once for each class."""
    if type(algorithm) in _told:
        return
    _told.add(type(algorithm))
    frames = [(f.filename, f.lineno) for f in traceback.extract_tb(obstacle.__traceback__)]
    own = [(name, line) for name, line in frames if not _MACHINERY & set(Path(name).parts[-3:-1])]
    name, line = own[-1] if own else (algorithm.step.__code__.co_filename, algorithm.step.__code__.co_firstlineno)
    cause = str(obstacle) if isinstance(obstacle, Unfusable | TensorError) else f"{type(obstacle).__name__}: {obstacle}"
    place = f"{type(algorithm).__name__}.step ({Path(name).name}, line {line})"
    warnings.warn(f"{place} cannot be fused, and so runs more slowly: {cause.rstrip('.')}.", Notice, stacklevel=1)


class _Replay:
    """A recording bound to a batch, and to a state of its own that it changes in place."""

    def __init__(self, algorithm: Any, batch: Batch, state: Any) -> None:
        self._batch, self._recording = batch, record(algorithm, batch, state)  # That keeps its constants alive.
        self.ledger = batch.ledger
        self.state = map_arrays(state, lambda array: units.plain(array).copy())  # They could be views, or shared.
        self._replay = batch.device.replayer(program(self._recording, batch, arrays_in(self.state)))

    def advance(self, pairs: int) -> None:
        self._batch.next_step()
        for _ in self._replay(self._batch.stream, 2 * pairs):
            self._batch.check()
        self._batch.next_step(2 * pairs - 1)


class Stepper:
    def __init__(self, algorithm: Any, batch: Batch) -> None:
        self._algorithm, self._batch = algorithm, batch
        self.fused = is_fused(algorithm)
        self._replay: _Replay | None = None
        self._first = True

    def _call(self, state: Any, steps: int) -> Any:
        batch = self._batch
        for _ in range(steps):
            batch.next_step()
            state = self._algorithm.step(batch, state)
            if batch.checks_units:
                state = map_arrays(state, units.plain)
                batch.stop_checking_units()
        return state

    def advance(self, state: Any, steps: int) -> Any:
        """The state after so many steps, or after one more."""
        first, self._first = self._first, False
        if self.fused and not (self._replay and self._replay.ledger is self._batch.ledger):  # The batch has changed.
            self._replay = None
            try:
                self._replay = _Replay(self._algorithm, self._batch, state)
                self._batch.stop_checking_units()
            except (units.MixedUnits, MemoryError):
                raise
            except Exception as obstacle:
                state = self._call(state, steps)  # A fault of the step's own is met here, and reported.
                if not (first and isinstance(obstacle, ChangesForm)):  # The first state may be the odd one out.
                    self.fused = False
                    _tell_why(self._algorithm, obstacle)
                return state
        if self._replay:
            self._replay.advance((steps + 1) // 2)
            return self._replay.state
        return self._call(state, steps)
