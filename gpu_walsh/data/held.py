"""Runs together with the budget that they were made under, and what they show of other budgets."""

from dataclasses import dataclass, replace

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.data.runs import Runs
from gpu_walsh.data.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Held:
    runs: Runs | Snapshot
    budget: int


def at_budget(runs: Runs, made_under: int, budget: int) -> Runs:
    """Those that are known under another budget, for an algorithm that never asked for its own.

    A run that ended by itself is the same under any longer one. Under a shorter one, each run is its own beginning.
    """
    if budget >= made_under:
        return runs if budget == made_under else runs.take(runs.spent < made_under)
    early = runs.evaluation <= budget
    return replace(
        runs,
        spent=np.minimum(runs.spent, budget),
        converged=runs.converged & (runs.spent < budget),
        genome=runs.genome if early.all() else runs.genome[:, :0],  # Only the last best string was kept.
        start=ragged.starts(ragged.reduce(np.add, early, runs.start, np.int64)),
        evaluation=runs.evaluation[early],
        value=runs.value[early],
    )
