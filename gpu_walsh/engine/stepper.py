"""Takes an algorithm's steps: by replaying a recording where it can, and otherwise by calling it."""

import traceback
from typing import Any

from gpu_walsh.devices.base import TensorError
from gpu_walsh.engine.algorithm import is_fused
from gpu_walsh.engine.batch import Batch, SplitBatch
from gpu_walsh.engine.conduct import tell
from gpu_walsh.engine.fusion import BrokenDemand, Replay, check_fusion
from gpu_walsh.engine.recording import ChangesForm
from gpu_walsh.engine.state import State, map_arrays
from gpu_walsh.tracing import units
from gpu_walsh.tracing.nodes import Unfusable


class Stepper:
    def __init__(self, algorithm: Any, batch: Batch, fuses: bool | None = True) -> None:
        """Where it is not known whether a marked step `fuses`, it is first tried both ways."""
        self._algorithm, self._batch = algorithm, batch
        self.fuses = fuses if is_fused(algorithm) else False
        self._checks_units = batch.checks_units
        self._replay: Replay | None = None
        self._first = True

    @property
    def fused(self) -> bool:
        return self.fuses is not False

    def call(self, state: State, steps: int) -> State:
        """So many steps, unfused."""
        batch = self._batch
        for _ in range(steps):
            batch.next_step()
            try:
                state = self._algorithm.step(batch, state)
            except IndexError:
                # Runs that have ended are still stepped beside the others, but what they index is no fault.
                going = batch.device.to_host(batch.running)
                if going.all():
                    raise
                if going.any():
                    raise SplitBatch(batch.runs // 2) from None
                break
        return state

    def stop_checking_units(self, state: State) -> State:
        if not self._batch.checks_units:
            return state
        self._batch.stop_checking_units()
        return map_arrays(state, units.plain)

    def give_up_fusing(self, obstacle: BaseException) -> None:
        if self.fused:
            self.fuses, self._replay = False, None
            ours = isinstance(obstacle, Unfusable | TensorError)
            cause = str(obstacle) if ours else f"{type(obstacle).__name__}: {obstacle}"
            tell(self._algorithm, "cannot be fused", cause, traceback.extract_tb(obstacle.__traceback__))

    def _bind(self, state: State) -> Replay:
        if self.fuses is None:
            check_fusion(self._algorithm, self._batch, state, self._checks_units)
            self.fuses = True
        return Replay(self._algorithm, self._batch, state, self._checks_units)

    def advance(self, state: State, steps: int) -> State:
        """The state after so many steps, or after one more."""
        first, self._first = self._first, False
        if self.fused and not (self._replay and self._replay.ledger is self._batch.ledger):  # The batch has changed.
            self._replay = None
            try:
                self._replay = self._bind(state)
            except (units.MixedUnits, MemoryError, BrokenDemand):
                raise
            except (Exception, Unfusable) as obstacle:
                state = self.call(state, steps)  # A fault of the step's own is met here, and reported.
                if not (first and isinstance(obstacle, ChangesForm)):  # The first state may be the odd one out.
                    self.give_up_fusing(obstacle)
                return state
        if self._replay:
            self._replay.advance((steps + 1) // 2)
            return self._replay.state
        return self.call(state, steps)
