"""Takes an algorithm's steps: by replaying a recording where it can, and otherwise by calling it."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from gpu_walsh.devices.base import Array, Device, Launch, TensorError
from gpu_walsh.engine.algorithm import is_fused
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.recording import Blank, Recording, record
from gpu_walsh.engine.state import arrays_in, map_arrays


def _passing_arrays(recording: Recording, device: Device) -> dict[Blank, Array]:
    """Room for the arrays that live within a step. One that has had its last use hands its room on."""
    passing = set(recording.made) - set(recording.after)
    uses = [{v.whole for v in call.arguments.values() if type(v) is Blank} & passing for call in recording.calls]
    last_use = {blank: number for number, blanks in enumerate(uses) for blank in blanks}
    arrays: dict[Blank, Array] = {}
    free: defaultdict[Any, list[Array]] = defaultdict(list)
    for number, blanks in enumerate(uses):
        for blank in blanks.difference(arrays):
            form = blank.shape, blank.dtype
            arrays[blank] = free[form].pop() if free[form] else device.passing(*form)
        for blank in blanks:
            if last_use[blank] == number:
                free[blank.shape, blank.dtype].append(arrays[blank])
    return arrays


class _Replay:
    """A recording bound to real arrays. The state passes back and forth between two sets of them."""

    def __init__(self, recording: Recording, batch: Batch, state: Any) -> None:
        device = batch.device
        self.ledger, self._batch, self._recording = batch.ledger, batch, recording  # Keeps the constants alive.
        self.state = map_arrays(state, lambda array: array.copy())  # Its arrays could be views, or shared.
        own = arrays_in(self.state)
        pairs = zip(own, recording.before, recording.after, strict=True)
        self._sets = own, [array if new is old else batch.xp.empty_like(array) for array, old, new in pairs]
        self._passing = _passing_arrays(recording, device)
        self._replay = device.replayer([self._bind(*self._sets), self._bind(*self._sets[::-1])], batch.ledger)

    def _bind(self, before: list[Array], after: list[Array]) -> list[Launch]:
        recording = self._recording
        arrays = self._passing | dict(zip(recording.before + recording.after, before + after, strict=True))
        return [
            self._batch.device.bind(
                file, name, stream, {k: v.among(arrays) if type(v) is Blank else v for k, v in arguments.items()}
            )
            for file, name, stream, arguments in recording.calls
        ]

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

    def advance(self, state: Any, steps: int) -> Any:
        """The state after at least so many steps."""
        batch = self._batch
        if self.fused and not (self._replay and self._replay.ledger is batch.ledger):  # The batch has changed.
            self._replay = None  # Frees its arrays first.
            if recording := record(self._algorithm, batch, state):
                with suppress(TensorError, MemoryError):  # If real, it is met again below, where it has a line number.
                    self._replay = _Replay(recording, batch, state)
            self.fused = self._replay is not None
        if self._replay:
            self._replay.advance((steps + 1) // 2)
            return self._replay.state
        for _ in range(steps):
            batch.next_step()
            state = self._algorithm.step(batch, state)
        return state
