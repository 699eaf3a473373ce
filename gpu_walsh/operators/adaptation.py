"""Common expressions for parameters that differ from run to run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import MOST_COUNT, WORST, Batch
from gpu_walsh.operators.checks import bit_count, chance, row_count, rows_and_words
from gpu_walsh.operators.population import Population
from gpu_walsh.operators.sampling import random

_ROWS_IN_16_BITS = 257


def _field(genomes: Array, first: int, width: int) -> Array:
    word, shift = divmod(first, 64)
    low = genomes[:, :, word] >> shift
    return low if shift + width <= 64 else low | genomes[:, :, word + 1] << 64 - shift


def _byte_sums(genomes: Array, first: int, count: int) -> list[Array]:
    """Of up to four genes. Where their sums fit 16 bits each, one pass over the rows finds them all."""
    if genomes.shape[1] > _ROWS_IN_16_BITS:
        return [(_field(genomes, first + 8 * gene, 8) & 255).sum(axis=1) for gene in range(count)]
    genes = _field(genomes, first, 8 * count)
    sums = (genes & 0x00FF00FF | (genes & 0xFF00FF00) << 24).sum(axis=1)
    return [sums >> shift & 0xFFFF for shift in (0, 32, 16, 48)[:count]]


def byte_means(batch: Batch, genomes: Array, first: int, fields: int | Sequence[tuple[float, float]]) -> Array:
    """float64[runs, fields]: the mean over rows of the 8-bit genes that lie end to end from bit `first`.

    `fields` is how many there are, or for each one the values (low, high) that 0 and 255 stand for.
    """
    try:
        pairs: Any = fields if isinstance(fields, Sequence) or np.ndim(fields) else [(0, 255)] * row_count(fields)
        ranges = [(float(low), float(high)) for low, high in pairs]
    except (TypeError, ValueError):
        ranges = []
    if not ranges:
        raise TensorError(f"fields must be a number of genes, or a pair (low, high) for each, not {fields!r}.")
    first, count = bit_count(batch, first, least=0), len(ranges)
    rows, _ = rows_and_words(batch, genomes, first + 8 * count)
    sums = [each for at in range(0, count, 4) for each in _byte_sums(genomes, first + 8 * at, min(4, count - at))]
    means = [low + total / rows * ((high - low) / 255) for total, (low, high) in zip(sums, ranges, strict=True)]
    return batch.xp.stack(means, axis=1)


def clip(batch: Batch, values: Array, low: float | Array, high: float | Array) -> Array:
    """float64[runs] or [runs, n], kept within these ends."""
    if getattr(values, "ndim", 0) not in (1, 2):
        raise TensorError("clip needs float64[runs] or float64[runs, n].")
    low, high = (end[:, None] if values.ndim > getattr(end, "ndim", 0) > 0 else end for end in (low, high))  # type: ignore[index]
    return batch.xp.minimum(batch.xp.maximum(values, low), high)


def rounded(batch: Batch, values: float | Array) -> Array:
    """int64[runs]: the nearest count, and on a tie the even one. Values below 0 give 0."""
    xp, values = batch.xp, batch.per_run(values, float)
    return xp.rint(xp.where(values > 0, xp.minimum(values, MOST_COUNT), 0)).astype(np.int64)


def sometimes(batch: Batch, count: int | Array, probability: float | Array) -> Array:
    """int64[runs]: `count` with this probability, and otherwise 0."""
    wanted = batch.xp.maximum(batch.per_run(count, np.int64), 0)
    return batch.xp.where(random(batch)[:, 0] < chance(batch, probability), wanted, 0)


def mark(batch: Batch, population: Population, bit: int, count: int | Array | None = None) -> Population:
    """Set a bit past the problem's own in each row. Rows past `count` become WORST."""
    xp, bit = batch.xp, bit_count(batch, bit, least=batch.bits)
    rows, words = rows_and_words(batch, population.genomes, bit + 1)
    marks = xp.where(xp.arange(words) == bit // 64, np.uint64(1 << bit % 64), np.uint64(0))
    kept = xp.arange(rows) < batch.per_run(rows if count is None else count, np.int64)[:, None]
    return Population(population.genomes | marks, xp.where(kept, population.fitness, WORST))
