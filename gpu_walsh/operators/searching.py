"""Searches from one string that also accept worse ones."""

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import dense, row_count
from gpu_walsh.operators.climbing import fields_memo, improve
from gpu_walsh.operators.population import Population


def sweep(batch: Batch, current: Population, temperature: float | Array) -> Population:
    """Propose each bit in order, for one evaluation each. A loss d, in the problem's own units, is accepted with
    probability exp(−d / temperature)."""
    given = {"temperature": batch.per_run(temperature, float), "scale": batch.per_function(batch.resident.scale)}
    return improve("search", "sweep", batch, current, **given, memo=fields_memo(batch))


def tabu_moves(
    batch: Batch, current: Population, free_from: Array, tenure: int | Array, moves: int
) -> tuple[Population, Array]:
    """Each move evaluates all neighbours, and takes the best that is not tabu or that beats the best so far.

    A flipped bit is tabu for 1 to 1.5 times `tenure` moves. `free_from` is int64[runs, bits], and 0 at first.
    """
    later = batch.xp.empty((batch.runs, batch.bits), np.int64)
    moved = improve(
        "search",
        "tabu",
        batch,
        current,
        tenure=batch.per_run(tenure, np.int64),
        start_free=dense(batch, free_from),
        free_from=later,
        memo=fields_memo(batch),
        moves=row_count(moves),
    )
    return moved, later
