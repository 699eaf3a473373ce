"""Decides how many steps a batch takes before the driver reads its books again. It changes no result."""

import math
import time

_EVALUATIONS = 1000  # For each run, between readings.
_MOST_STEPS = 32
_SHORTEST_STRETCH = 0.02  # Seconds. Fused steps can be so quick that reading would be most of the work.
_LONGEST_STRETCH = 2.0  # Seconds. Work can be saved only between stretches.
_LEAST_FUSED_PATIENCE, _MOST_PATIENCE = 24, 2**16


class Pacer:
    def __init__(self) -> None:
        self.idle_steps = 0
        """The steps in a row that have evaluated nothing."""
        self._steps, self._patience, self._began = 1, 1, -math.inf

    def next_stretch(self, evaluations: float, most_left: int, fused: bool) -> int:
        """The steps to take, from a run's mean evaluations in the last stretch and the largest budget left."""
        seconds = time.perf_counter() - self._began
        if fused and math.isfinite(seconds):
            wished = self._patience * min(4, _SHORTEST_STRETCH / seconds)
            self._patience = int(min(max(wished, _LEAST_FUSED_PATIENCE), _MOST_PATIENCE))
        self.idle_steps = 0 if evaluations else self.idle_steps + self._steps
        per_step = max(evaluations / self._steps, 1)
        wanted = math.ceil(min(_EVALUATIONS * self._patience, most_left) / per_step)
        allowed = min(_MOST_STEPS * self._patience, 2 * self._patience * self._steps + 2)
        if math.isfinite(seconds):
            allowed = min(allowed, int(self._steps * _LONGEST_STRETCH / seconds))
        self._steps, self._began = max(1, min(wanted, allowed)), time.perf_counter()
        return self._steps
