"""Runs without the improvements that a report at fixed checkpoints never looks at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpu_walsh.data.runs import Runs

MOST_TRACED = 20_000
"""The runs of an algorithm that its curve is drawn from."""


@dataclass(frozen=True)
class Abridger:
    checkpoints: Sequence[int]
    first_instance: int

    def __call__(self, runs: Runs, targets: np.ndarray) -> Runs:
        """Keeps each run's first and last value, its first feasible one, its first hit of its target, and its best at
        each checkpoint. The runs that could be traced keep all."""
        if not len(runs) or runs.instance[-1] < self.first_instance + MOST_TRACED:
            return _narrowed(runs)
        lengths, evaluation, value = np.diff(runs.start), runs.evaluation, runs.value
        kept = np.zeros(len(value), bool)
        kept[: runs.start[np.searchsorted(runs.instance, self.first_instance + MOST_TRACED)]] = True
        kept[runs.start[:-1]] = kept[runs.start[1:] - 1] = True
        for checkpoint in self.checkpoints:
            _keep_firsts(kept, evaluation > checkpoint, shift=1)
        _keep_firsts(kept, np.isfinite(value))
        sign = -1 if runs.maximize else 1
        if (sign * value[runs.start[1:] - 1] < sign * targets).any():
            _keep_firsts(kept, sign * value <= np.repeat(sign * targets, lengths))
        records = np.flatnonzero(kept)
        start = np.searchsorted(records, runs.start)
        return _narrowed(replace(runs, start=start, evaluation=evaluation[records], value=value[records]))


def _keep_firsts(kept: np.ndarray, flags: np.ndarray, shift: int = 0) -> None:
    """Marks each record at which the flags turn true, or with `shift` the one before it."""
    kept[1 - shift : len(kept) - shift] |= flags[1:] & ~flags[:-1]


def _narrowed(runs: Runs) -> Runs:
    length = np.int32 if runs.spent.max(initial=0) < 2**31 else np.int64
    instance, repeat = runs.instance.astype(np.int32), runs.repeat.astype(np.int32)
    return replace(
        runs,
        instance=instance,
        repeat=repeat,
        spent=runs.spent.astype(length),
        evaluation=runs.evaluation.astype(length),
    )
