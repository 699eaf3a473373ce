"""Checks what the engine would otherwise have to take on trust from a user's function and a user's algorithm."""

import math
import time

import numpy as np

from gpu_walsh.data.runs import Runs
from gpu_walsh.engine.conduct import Conduct, innermost
from gpu_walsh.engine.evaluate import values_of
from gpu_walsh.engine.probing import same_values, two_values
from gpu_walsh.engine.repeating import agree, run_again, run_task
from gpu_walsh.engine.resident import Resident
from gpu_walsh.engine.task import Setting, Task, Watcher
from gpu_walsh.errors import InputError

_RUNS_ALONE = 3
_LEAST_SECONDS, _SHARE = 0.02, 0.02  # Runs are made again for this long, or for this share of their batch's cost.
_SECONDS_WITH_MEMORY = 3.0  # Or one of them for this long, where steps keep something outside their state.


def _not_repeatable(label: str) -> InputError:
    return InputError(
        f"Algorithm {label} does not give the same run when that run is made again alone. Draw random numbers with "
        "ops.random, let start reset whatever step changes, and keep each run to its own row: give reductions an "
        "axis, and use ops.where in place of if. A step that is written for one run needs batch=1."
    )


class Inspector:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._pool = setting, setting.pool
        self._own_function = setting.pool.is_own_code
        self._repeated: set[tuple[type, bool]] = set()

    def run(self, task: Task, watcher: Watcher, conduct: Conduct | None) -> Runs:
        """The task's runs, once they have passed."""
        began = time.thread_time()
        runs = run_task(task, self._setting, watcher, conduct)
        if not np.diff(runs.start).all():
            raise InputError(f"Algorithm {task.label} ends a run before it has evaluated anything.")
        if conduct or self._own_function:
            self._check_best_strings(task, runs, conduct)
        kind = type(innermost(task.algorithm)), len(task) > 1
        if conduct and kind not in self._repeated:
            self._repeated.add(kind)
            rows = np.unique(np.linspace(0, len(task) - 1, _RUNS_ALONE).astype(int))[::-1]
            seconds = max(_LEAST_SECONDS, _SHARE * (time.thread_time() - began)) / len(rows)
            horizon = 1 + int(_SHARE * runs.spent.sum() / _RUNS_ALONE) if self._pool.in_python else None
            for row in rows[:, None]:
                self._check_alone(task[row], runs.take(row), conduct, seconds, horizon)
            if conduct.kept:  # What `start` fails to reset may show only late.
                longest = np.array([runs.spent.argmax()])
                self._check_alone(task[longest], runs.take(longest), conduct, _SECONDS_WITH_MEMORY, None)
        if conduct:
            for function, repeat in conduct.doubted.copy():
                if len(row := np.flatnonzero((task.functions == function) & (task.repeats == repeat))):
                    self._check_alone(task[row], runs.take(row), conduct, math.inf, None)
        return runs

    def _check_best_strings(self, task: Task, runs: Runs, conduct: Conduct | None) -> None:
        pool, device = self._pool, self._setting.device
        again = values_of(pool, task.functions, runs.genome[:, None], device)[:, 0]
        for run in np.flatnonzero(~same_values(runs.best, again, runs.value, not self._own_function))[:1]:
            if self._own_function and not conduct:
                raise two_values(pool, runs.best[run], again[run])
            noise = " If it does, the function gives one string two values, and must not." * self._own_function
            raise InputError(
                f"Algorithm {task.label} came to the value {runs.best[run]:.15g} for a string that is worth "
                f"{again[run]:.15g}. A Population that is given to near=, walk or their like must hold the fitness "
                f"that ops.evaluate gave for those very genomes.{noise}"
            )

    def _check_alone(self, task: Task, run: Runs, conduct: Conduct, seconds: float, horizon: int | None) -> None:
        """A run must come out the same without the others of its batch."""
        try:
            with Resident.of(self._pool, self._setting.device).alone(), conduct.undoing():
                again = run_again(task, self._setting, conduct, seconds, horizon)
        except InputError as error:
            raise _not_repeatable(task.label) from error
        if not agree(run, again, not self._own_function):
            raise _not_repeatable(task.label)
