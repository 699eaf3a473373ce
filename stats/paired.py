"""Which algorithm scores better on the same functions, and by how much."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, holm, mean_estimate, sample_of, tail


@dataclass(frozen=True)
class Difference:
    a: str
    b: str
    difference: Estimate
    """The mean of a − b."""
    p_value: float
    adjusted_p_value: float
    """By Holm's method, over all the pairs."""
    lower: str | None
    """The one whose scores are lower, or None where the data cannot tell."""


def normalised_regret(best: ArrayLike, optimum: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """(best − optimum) / (mean − optimum): 0 is optimal and 1 is a random string. 0 on a constant function."""
    gap, whole = np.broadcast_arrays(np.subtract(best, optimum, dtype=float), np.subtract(mean, optimum, dtype=float))
    return np.divide(gap, whole, out=np.zeros(gap.shape), where=whole != 0) + 0.0


def _p_value(differences: np.ndarray) -> float:
    """The paired t-test, but never below what flipping the signs of so few differences could show."""
    count, unequal = len(differences), np.count_nonzero(differences)
    if unequal < 2:
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(count)
    by_t = 2 * special.stdtr(count - 1, -abs(differences.mean()) / error) if error else 0
    return float(max(by_t, 2.0 ** (1 - unequal)))


def compare_paired(scores: Mapping[str, ArrayLike], *, confidence_level: float = 0.95) -> list[Difference]:
    """Every pair of algorithms, in the order of their names. Each has one score per function."""
    samples = {name: sample_of(name, scores[name]) for name in sorted(scores)}
    if len({len(sample) for sample in samples.values()}) > 1:
        raise ValueError("Every algorithm needs one score for each of the same functions.")
    tested = []
    for a, b in combinations(samples, 2):
        differences = samples[a] - samples[b]
        tested.append((a, b, mean_estimate(differences, confidence_level=confidence_level), _p_value(differences)))
    return [
        Difference(
            a, b, gap, p, adjusted, (a if gap.value < 0 else b) if adjusted < 2 * tail(confidence_level) else None
        )
        for (a, b, gap, p), adjusted in zip(tested, holm([p for *_, p in tested]), strict=True)
    ]
