"""Crossover and mutation."""

from decimal import Decimal
from functools import cache
from itertools import accumulate
from math import factorial

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import bit_count, by_row, chance, dense, row_count, rows_and_words


def _cross(
    batch: Batch,
    parents: Array,
    probability: float | Array,
    rows: int | None,
    count: int | Array | None,
    bits: int | None,
    annular: bool,
) -> Array:
    parent_rows, words = rows_and_words(batch, parents, bits)
    rows = parent_rows if rows is None else row_count(rows)
    children = batch.xp.empty((batch.runs, rows, words), np.uint64)
    batch.launch_random(
        "vary",
        "cross",
        probability=chance(batch, probability),
        wanted=batch.per_run(rows if count is None else count, np.int64),
        parents=dense(batch, parents),
        children=children,
        annular=int(annular),
        bits=bit_count(batch, bits),
    )
    return children


def cross_one_point(
    batch: Batch,
    parents: Array,
    probability: float | Array,
    *,
    rows: int | None = None,
    count: int | Array | None = None,
    bits: int | None = None,
) -> Array:
    """Pair row i with row n−1−i. With this probability, a pair swaps the bits before a uniform cut.

    Pair p's children are rows 2p and 2p+1 of the result, which has `rows` rows (by default n); pairs are
    used again if need be. Rows past `count`, and bits past `bits` (by default the problem's), are zero.
    """
    return _cross(batch, parents, probability, rows, count, bits, annular=False)


def cross_annular(
    batch: Batch,
    parents: Array,
    probability: float | Array,
    *,
    rows: int | None = None,
    count: int | Array | None = None,
    bits: int | None = None,
) -> Array:
    """As `cross_one_point`, but a pair swaps ⌊bits/2⌋ adjacent bits on the ring, from a uniform start."""
    return _cross(batch, parents, probability, rows, count, bits, annular=True)


@cache
def _poisson_thresholds() -> np.ndarray:
    """A uniform signed 64-bit number exceeds Poisson(16) of these. The tail past the table is under 2^-62."""
    masses = (Decimal(-16).exp() * 16**k / factorial(k) for k in range(64))
    return np.array([int(total * 2**64) - 2**63 - 1 for total in accumulate(masses)], np.int64)


def mutate(
    batch: Batch,
    genomes: Array,
    probability: float | Array,
    *,
    count: int | Array | None = None,
    bits: int | None = None,
) -> Array:
    """Flip each bit with this probability, independently. Rows past `count` and bits past `bits` stay."""
    rows, words = rows_and_words(batch, genomes, bits)
    mutants = batch.xp.empty((batch.runs, rows, words), np.uint64)
    batch.launch_random(
        "vary",
        "mutate",
        probability=chance(batch, probability),
        wanted=batch.per_run(rows if count is None else count, np.int64),
        poisson=batch.constant("poisson", _poisson_thresholds),
        genomes=dense(batch, genomes),
        mutants=mutants,
        bits=bit_count(batch, bits),
    )
    return mutants


def _children(batch: Batch, rows: int | None, *sources: Array) -> Array:
    """Room for them. Each source has one row, or one for each child."""
    rows = max(source.shape[1] for source in sources) if rows is None else row_count(rows)
    if any(source.shape[1] not in (1, rows) for source in sources):
        raise TensorError(f"each argument needs one row, or one for each of the {rows} children.")
    return batch.xp.empty((batch.runs, rows, sources[0].shape[2]), np.uint64)


def flip(
    batch: Batch,
    genomes: Array,
    flips: int | Array,
    *,
    rows: int | None = None,
    count: int | Array | None = None,
    clear_rest: bool = True,
) -> Array:
    """Flip exactly so many distinct bits in each row. `flips` may be [runs, rows], and one parent may serve all rows.

    Rows past `count` are zero. Without `clear_rest` they cost nothing and hold anything, so they must not be used.
    """
    rows_and_words(batch, genomes)
    counts = by_row(batch, flips, np.int64)
    children = _children(batch, rows, genomes, counts)
    wanted = batch.per_run(children.shape[1] if count is None else count, np.int64)
    batch.launch_random(
        "draws",
        "flip",
        wanted=wanted,
        counts=counts,
        parents=dense(batch, genomes),
        children=children,
        bits=batch.bits,
        clear_rest=int(clear_rest),
    )
    return children


def cross_uniform(
    batch: Batch,
    first: Array,
    second: Array,
    bias: float | Array = 0.5,
    *,
    rows: int | None = None,
    count: int | Array | None = None,
    clear_rest: bool = True,
) -> Array:
    """Row by row, take each bit from `second` with probability `bias`, or else from `first`. Rows as in `flip`."""
    for parents in (first, second):
        rows_and_words(batch, parents)
    children = _children(batch, rows, first, second)
    batch.launch_random(
        "draws",
        "blend",
        wanted=batch.per_run(children.shape[1] if count is None else count, np.int64),
        bias=chance(batch, bias),
        first=dense(batch, first),
        second=dense(batch, second),
        children=children,
        clear_rest=int(clear_rest),
    )
    return children
