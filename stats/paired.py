"""Which algorithm scores better on the same functions, and by how much."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.stats.intervals import Estimate, holm, tail
from gpu_walsh.stats.permutation import permutation_test
from gpu_walsh.stats.units import few_instances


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
    """The one whose mean score is lower, or None where the data cannot tell."""
    units: int
    """The instances, or the runs where `these_instances`."""
    these_instances: bool
    """Whether the result is about a few instances alone, on the evidence of their repeats."""


def normalised_regret(best: ArrayLike, optimum: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """(best − optimum) / (mean − optimum): 0 is optimal and 1 is a random string. 0 on a constant function."""
    gap, whole = np.broadcast_arrays(np.subtract(best, optimum, dtype=float), np.subtract(mean, optimum, dtype=float))
    return np.divide(gap, whole, out=np.zeros(gap.shape), where=whole != 0) + 0.0


def compare_paired(
    scores: Mapping[str, ArrayLike], instance: ArrayLike | None = None, *, confidence_level: float = 0.95
) -> list[Difference]:
    """The permutation test for every pair of algorithms, in the order of their names.

    Each has one score per run, and `instance` says which instance each run was on. By default every run has its own.
    """
    these_instances = instance is not None and few_instances(np.asarray(instance))
    tests = {
        (a, b): found
        for a, b in combinations(sorted(scores), 2)
        if (found := permutation_test(scores[a], scores[b], instance, confidence_level=confidence_level))
    }
    results = []
    for ((a, b), found), adjusted in zip(tests.items(), holm([each.p_value for each in tests.values()]), strict=True):
        lower = None if adjusted >= 2 * tail(confidence_level) else a if found.difference.value < 0 else b
        units = np.size(scores[a]) if these_instances else found.instances
        results.append(Difference(a, b, found.difference, found.p_value, adjusted, lower, units, these_instances))
    return results
