"""Makes the beginnings of runs again, and evaluates their best strings again, to see that they come out the same."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gpu_walsh.data.runs import Runs
from gpu_walsh.engine.algorithm import is_black_box
from gpu_walsh.engine.batch import SplitBatch
from gpu_walsh.engine.black_box import drive_black_box
from gpu_walsh.engine.conduct import Conduct
from gpu_walsh.engine.driver import drive
from gpu_walsh.engine.probing import same_values
from gpu_walsh.engine.task import Enough, Setting, Task, Watcher

_LEAST_EVALUATIONS = 200


class _Timer:
    """Ends runs once they have had their time. Waiting for a compiler is no part of it."""

    stopping = False

    def __init__(self, seconds: float, least: int) -> None:
        self._end, self._least, self._evaluations = time.thread_time() + seconds, least, 0

    def check(self) -> None:
        if self._evaluations >= self._least and time.thread_time() > self._end:
            raise Enough

    def report(self, done: float, evaluations: int) -> None:
        self._evaluations = evaluations


def run_task(task: Task, setting: Setting, watcher: Watcher, conduct: Conduct | None) -> Runs:
    if is_black_box(task.algorithm):
        return drive_black_box(task, setting, watcher)
    return drive(task, setting, watcher, conduct)


def run_again(task: Task, setting: Setting, conduct: Conduct | None, seconds: float, horizon: int | None) -> Runs:
    """As much of these runs as fits in about so many seconds, and in `horizon` evaluations each."""
    least = 0 if is_black_box(task.algorithm) else _LEAST_EVALUATIONS * len(task)
    task, setting = replace(task, snapshot=None), replace(setting, save=None, horizon=horizon)
    with suppress(SplitBatch):
        return run_task(task, setting, _Timer(seconds, least), conduct)
    singles = [task[place : place + 1] for place in range(len(task))]
    return Runs.concatenate([run_task(one, setting, _Timer(seconds / len(task), 0), conduct) for one in singles])


def agree(a: Runs, b: Runs, exactly: bool) -> bool:
    """Whether these are the same runs, as far as both have got."""
    reach = np.minimum(a.spent, b.spent)
    ours, theirs = (runs.evaluation <= np.repeat(reach, np.diff(runs.start)) for runs in (a, b))
    level, words = a.spent == b.spent, min(a.genome.shape[1], b.genome.shape[1])
    return bool(
        np.array_equal(a.evaluation[ours], b.evaluation[theirs])
        and same_values(a.value[ours], b.value[theirs], a.value, exactly).all()
        and np.array_equal(a.genome[level, :words], b.genome[level, :words])
        and not (a.converged & (b.spent > a.spent)).any()
        and not (b.converged & (a.spent > b.spent)).any()
    )
