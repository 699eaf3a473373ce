"""Random numbers. Each draw has `count` columns for each run, and depends on neither the batch nor the device."""

import math
from collections.abc import Sequence

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import by_row, chance, row_count
from gpu_walsh.operators.sampling import random
from gpu_walsh.tracing.functions import cosine_of_turns


def integers(batch: Batch, below: int | Array, count: int = 1) -> Array:
    """int64[runs, count], uniform from 0 to below − 1."""
    return (random(batch, count) * batch.per_run(below, np.int64)[:, None]).astype(np.int64)


def normal(batch: Batch, count: int = 1) -> Array:
    """float64[runs, count], with mean 0 and deviation 1."""
    return batch.xp.sqrt(-2 * batch.xp.log(1 - random(batch, count))) * cosine_of_turns(random(batch, count))


def binomial(
    batch: Batch, trials: int | Array, probability: float | Array, count: int = 1, *, positive: bool = False
) -> Array:
    """int64[runs, count]. `probability` may be [runs, count] too. With `positive`, a 0 is drawn again."""
    successes = batch.xp.empty((batch.runs, row_count(count)), np.int64)
    given = probability if getattr(probability, "ndim", 0) else chance(batch, probability)
    batch.launch_random(
        "draws",
        "binomial",
        trials=batch.per_run(trials, np.int64),
        probability=by_row(batch, given, float, count),
        successes=successes,
        positive=int(positive),
    )
    return successes


def thresholds_of(batch: Batch, weights: Sequence[float] | np.ndarray) -> Array:
    """A uniform 32-bit number reaches i of these with a probability in proportion to weights[i]."""
    own = np.asarray(weights, float)
    if own.ndim != 1 or not (np.isfinite(own).all() and (own >= 0).all() and own.any()):
        raise TensorError("weights must be one list of numbers, none negative and not all 0.")
    return batch.constant(
        ("choice", own.tobytes()), lambda: np.rint(own.cumsum() / own.cumsum()[-1] * 2**32).astype(np.uint64)
    )


def choice(batch: Batch, weights: Sequence[float] | np.ndarray, count: int = 1) -> Array:
    """int64[runs, count]: i with a probability in proportion to weights[i]. All runs share the weights."""
    picked = batch.xp.empty((batch.runs, row_count(count)), np.int64)
    batch.launch_random("draws", "pick", thresholds=thresholds_of(batch, weights), picked=picked)
    return picked


def power_weights(most: int, exponent: float) -> list[float]:
    """For `choice` or `walk`: k^−exponent for k from 1 to `most`, and nothing for 0."""
    return [0.0, *(math.pow(k, -exponent) for k in range(1, max(most, 1) + 1))]


def power_law(batch: Batch, most: int, exponent: float = 1.5, count: int = 1) -> Array:
    """int64[runs, count]: k from 1 to `most`, with a probability in proportion to k^−exponent."""
    return choice(batch, power_weights(most, exponent), count)
