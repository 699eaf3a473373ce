"""Hill climbing. A trial costs only the terms that it touches, and counts as one evaluation."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import dense, rows_and_words
from gpu_walsh.operators.draws import thresholds_of
from gpu_walsh.operators.population import Population, empty_population


def improve(file: str, kernel: str, batch: Batch, population: Population, **arguments: Any) -> Population:
    """Launch a kernel that makes moves from evaluated strings, and counts them."""
    improved = empty_population(batch, *rows_and_words(batch, population.genomes))
    batch.launch_random(
        batch.resident.file(file),
        kernel,
        problem=batch.resident.problem,
        touches=batch.resident.touches,
        ledger=batch.ledger,
        function=batch.functions,
        starts=dense(batch, population.genomes),
        start_fitness=dense(batch, population.fitness),
        genomes=improved.genomes,
        fitness=improved.fitness,
        **arguments,
    )
    return improved


def fields_memo(batch: Batch) -> Array:
    """Room for the cached gains of kernels/fields.cuh, where the pool allows them."""
    return batch.memo(2 + batch.words + batch.bits if batch.resident.quadratic else 0)


@cache
def _flip_thresholds(bits: int, probability: float | None, positive: bool) -> np.ndarray:
    """A uniform 32-bit number passes as many of these as bits are to flip."""
    if probability is None or (positive and probability * bits < 1e-9):
        return np.zeros(1, np.uint64)
    from scipy.special import bdtr

    up_to = bdtr(np.arange(bits), bits, probability)
    thresholds = np.rint(((up_to - up_to[0]) / (1 - up_to[0]) if positive else up_to) * 2**32).astype(np.uint64)
    return thresholds[thresholds < 2**32]


def walk(
    batch: Batch,
    population: Population,
    trials: int | Array,
    mutation: float | None = None,
    *,
    positive: bool = False,
    flips: Sequence[float] | np.ndarray | None = None,
) -> Population:
    """From each row, try so many random moves in turn, and keep each unless it is worse.

    A move flips one uniform bit or, given `mutation`, each bit with that probability (with `positive`, one at least).
    Given `flips`, it flips k bits with a probability in proportion to flips[k].
    """
    if mutation is not None and (np.ndim(mutation) or not 0 <= mutation <= 1):
        raise TensorError(f"walk needs mutation as one number from 0 to 1, not {mutation!r}.")
    if flips is None:
        thresholds = batch.constant(
            ("flips", mutation, positive), lambda: _flip_thresholds(batch.bits, mutation, positive)
        )
    elif mutation is None and len(flips) <= batch.bits + 1:
        thresholds = thresholds_of(batch, flips)
    else:
        raise TensorError(f"walk takes either mutation or flips, with weights for 0 to {batch.bits} flips at most.")
    counts = batch.per_run(trials, np.int64)
    return improve("climb", "walk", batch, population, trials=counts, thresholds=thresholds, memo=fields_memo(batch))


def climb(batch: Batch, population: Population, passes: int | None = None) -> Population:
    """From each row, try the bits in random order and keep strict gains: for `passes` passes, or until none gains."""
    return improve(
        "climb", "climb", batch, population, passes=2**62 if passes is None else int(passes), bits=batch.bits
    )
