"""Parameters that differ from run to run. Array expressions can do the same, but a step with those cannot be fused."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import bit_count, chance, dense, row_count, rows_and_words
from gpu_walsh.operators.population import Population, empty_population


def byte_means(batch: Batch, genomes: Array, first: int, fields: int | Sequence[tuple[float, float]]) -> Array:
    """float64[runs, fields]: the mean over rows of the 8-bit genes that lie end to end from bit `first`.

    `fields` is how many there are, or for each one the values (low, high) that 0 and 255 stand for.
    """
    try:
        pairs: Any = fields if isinstance(fields, Sequence) or np.ndim(fields) else [(0, 255)] * row_count(fields)
        ranges = tuple((float(low), float(high)) for low, high in pairs)
    except (TypeError, ValueError):
        ranges = ()
    if not ranges:
        raise TensorError(f"fields must be a number of genes, or a pair (low, high) for each, not {fields!r}.")
    first = bit_count(batch, first, least=0)
    rows_and_words(batch, genomes, first + 8 * len(ranges))
    lines = batch.constant(("genes", ranges), lambda: np.array([(low, (high - low) / 255) for low, high in ranges]))
    means = batch.xp.empty((batch.runs, len(ranges)), np.float64)
    batch.device.launch("adapt", "byte_means", genomes=dense(batch, genomes), lines=lines, means=means, first=first)
    return means


def clip(batch: Batch, values: Array, low: float | Array, high: float | Array) -> Array:
    """float64[runs] or [runs, n], kept within these ends."""
    if getattr(values, "ndim", 0) not in (1, 2):
        raise TensorError("clip needs float64[runs] or float64[runs, n].")
    table = dense(batch, values[:, None] if values.ndim == 1 else values)
    clipped = batch.xp.empty(table.shape, np.float64)
    low, high = batch.per_run(low, float), batch.per_run(high, float)
    batch.device.launch("adapt", "clip", low=low, high=high, values=table, clipped=clipped)
    return clipped[:, 0] if values.ndim == 1 else clipped


def rounded(batch: Batch, values: float | Array) -> Array:
    """int64[runs]: the nearest count, and on a tie the even one. Values below 0 give 0."""
    counts = batch.xp.empty((batch.runs,), np.int64)
    batch.device.launch("adapt", "rounded", value=batch.per_run(values, float), count=counts)
    return counts


def sometimes(batch: Batch, count: int | Array, probability: float | Array) -> Array:
    """int64[runs]: `count` with this probability, and otherwise 0."""
    counts, wanted = batch.xp.empty((batch.runs,), np.int64), batch.per_run(count, np.int64)
    batch.launch_random("adapt", "sometimes", probability=chance(batch, probability), wanted=wanted, count=counts)
    return counts


def mark(batch: Batch, population: Population, bit: int, count: int | Array | None = None) -> Population:
    """Set a bit past the problem's own in each row. Rows past `count` become WORST."""
    bit = bit_count(batch, bit, least=batch.bits)
    rows, words = rows_and_words(batch, population.genomes, bit + 1)
    marked = empty_population(batch, rows, words)
    batch.device.launch(
        "adapt",
        "mark",
        wanted=batch.per_run(rows if count is None else count, np.int64),
        starts=dense(batch, population.genomes),
        start_fitness=dense(batch, population.fitness),
        genomes=marked.genomes,
        fitness=marked.fitness,
        bit=bit,
    )
    return marked
