"""Optimisers that ask for one point at a time, on the same instances and with the same books."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import ragged
from gpu_walsh.data.runs import Runs
from gpu_walsh.devices import get_device
from gpu_walsh.engine.resident import Resident
from gpu_walsh.engine.task import Enough, Setting, Task, Watcher, named_failure
from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_one_at_a_time = threading.Lock()  # Such libraries often seed a global generator.


class Finished(BaseException):
    """Raised by an Objective once its run is over. It is no Exception, so that libraries let it through."""


class Objective:
    """One function of a pool as f(x), where x is a sequence of `bits` zeros and ones. It counts each call.

    Values are in the problem's own units: see `maximize`. After `budget` calls, or once `target` has been
    reached, a call raises Finished.
    """

    def __init__(
        self, pool: Pool, function: int = 0, budget: float = np.inf, target: float = np.nan, seed: int = 0
    ) -> None:
        self.bits, self.maximize = int(pool.bits[function]), pool.maximize
        self._budget, self.target = budget, target
        self.seed = seed
        """For the optimiser's random numbers: under 2^32, and different for each run."""
        self.evaluations = 0
        self.improvements: list[tuple[int, float]] = []
        self._device = get_device("cpu")
        resident, row = Resident.of(pool, self._device), [function]
        self._resident = resident
        self._genome, self._found = np.zeros((1, 1, pool.words), np.uint64), np.zeros((1, 1))
        self._bytes = self._genome.view(np.uint8).ravel()[: (self.bits + 7) // 8]
        self._arguments = {
            "problem": resident.problem,
            "function": resident.functions[row],
            "scale": resident.scale[row],
        }
        self.genome = self._genome[0, 0].copy()
        """The best string so far, as words."""

    @property
    def budget(self) -> float:
        self._note_budget()
        return self._budget

    @budget.setter
    def budget(self, evaluations: float) -> None:
        self._note_budget()
        self._budget = evaluations

    def _note_budget(self) -> None: ...

    def _reaches(self, value: float, goal: float) -> bool:
        return value >= goal if self.maximize else value <= goal

    @property
    def finished(self) -> bool:
        return self.evaluations >= self._budget or any(self._reaches(v, self.target) for _, v in self.improvements[-1:])

    def __call__(self, x: ArrayLike) -> float:
        if self.finished:
            raise Finished
        string = np.asarray(x)
        ones = string == 1
        if string.shape != (self.bits,) or np.count_nonzero(ones) != np.count_nonzero(string):
            raise ValueError(f"f(x) needs x as {self.bits} zeros and ones, not {str(x)[:60]}.")
        self._bytes[:] = np.packbits(ones, bitorder="little")
        with self._resident.alone():
            self._device.launch("evaluate", "values", genomes=self._genome, found=self._found, **self._arguments)
            value = float(self._resident.checked(self._found).item())
        self.evaluations += 1
        if not self.improvements or not self._reaches(self.improvements[-1][1], value):
            self.improvements.append((self.evaluations, value))
            self.genome = self._genome[0, 0].copy()
        return value


class BlackBox(Protocol):
    def optimize(self, f: Objective) -> object:
        """Call f until it raises Finished. Returning sooner counts as converging."""


class _Watched(Objective):
    watcher: Watcher
    horizon: int
    cut_off = follows_budget = False

    def _note_budget(self) -> None:
        self.follows_budget = True

    def __call__(self, x: ArrayLike) -> float:
        if self.evaluations >= self.horizon:
            self.cut_off = True
            raise Finished
        try:
            self.watcher.check()
        except Enough:
            self.horizon = 1
        return super().__call__(x)


def drive_black_box(task: Task, setting: Setting, watcher: Watcher) -> Runs:
    objectives: list[_Watched] = []
    spent = 0
    for function, key in zip(task.functions.tolist(), task.keys(setting).tolist(), strict=True):
        f = _Watched(setting.pool, function, setting.budget, setting.targets[function], key >> 32)
        f.watcher, f.horizon = watcher, setting.limit
        with _one_at_a_time, named_failure(task.label), suppress(Finished):
            if watcher.stopping:
                raise CancelledError
            task.algorithm.optimize(f)
        if watcher.stopping and not f.finished:  # The optimiser may have swallowed the error, and returned.
            raise CancelledError
        if not f.evaluations:
            raise InputError(f"Algorithm {task.label} evaluates nothing. Call f(x) in its optimize.")
        if f.follows_budget:
            setting.following.add(task.label)
        objectives.append(f)
        spent += f.evaluations
        watcher.report(len(objectives), spent)
    return Runs(
        label=task.label,
        maximize=setting.pool.maximize,
        instance=setting.numbers[task.functions],
        repeat=task.repeats,
        spent=np.array([f.evaluations for f in objectives]),
        converged=np.array([not (f.finished or f.cut_off) for f in objectives]),
        genome=np.array([f.genome for f in objectives]),
        start=ragged.starts([len(f.improvements) for f in objectives]),
        evaluation=np.array([evaluation for f in objectives for evaluation, _ in f.improvements]),
        value=np.array([value for f in objectives for _, value in f.improvements]),
    )
