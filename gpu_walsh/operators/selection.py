"""Choosing parents."""

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import WORST, Batch
from gpu_walsh.operators.checks import dense, row_count, rows_and_words
from gpu_walsh.operators.population import Population, costs


def _in_proportion(batch: Batch, population: Population) -> Array:
    """A formula's fitness keeps only the order of its values. These integers keep their ratios."""
    xp, own = batch.xp, costs(batch, population)
    finite = xp.where(own < np.inf, own, 0.0)
    largest = xp.maximum(abs(finite).max(axis=1, keepdims=True), 1e-100)
    return xp.where(own < np.inf, (finite / largest * 2.0**40).astype(np.int64), WORST)


def proportional_weights(batch: Batch, population: Population) -> Array:
    """With g = −fitness: in proportion to g + |min g| + mean |g|, or equal where all are 0."""
    rows, _ = rows_and_words(batch, population.genomes)
    weights = batch.xp.empty((batch.runs, rows), np.uint32)
    fitness = _in_proportion(batch, population) if batch.resident.formula else dense(batch, population.fitness)
    batch.device.launch("select", "proportional_weights", weights=weights, fitness=fitness)
    return weights


def roulette(batch: Batch, genomes: Array, weights: Array, count: int | None = None) -> Array:
    """Rows drawn with replacement. `weights` is uint32[runs, rows]; a total past 2^31 may cost their low bits."""
    rows, words = rows_and_words(batch, genomes)
    chosen = batch.xp.empty((batch.runs, rows if count is None else row_count(count), words), np.uint64)
    batch.launch_random(
        "select", "roulette", weights=dense(batch, weights), genomes=dense(batch, genomes), chosen=chosen
    )
    return chosen


def tournament(batch: Batch, population: Population, size: int | None = None, count: int | None = None) -> Array:
    """The winners of `count` tournaments (by default one for each row) among `size` rows drawn with replacement.

    With neither given, they are binary and without replacement, so that each row enters exactly two.
    """
    rows, words = rows_and_words(batch, population.genomes)
    chosen = batch.xp.empty((batch.runs, rows if count is None else row_count(count), words), np.uint64)
    arrays = {
        "genomes": dense(batch, population.genomes),
        "fitness": dense(batch, population.fitness),
        "chosen": chosen,
    }
    if size is None and count is None:
        batch.launch_random("select", "tournament", **arrays)
    else:
        batch.launch_random("draws", "contest", **arrays, size=row_count(2 if size is None else size))
    return chosen


def random_parents(batch: Batch, population: Population, count: int | None = None) -> Array:
    """The genomes of uniform rows, drawn with replacement."""
    return tournament(batch, population, 1, count)
