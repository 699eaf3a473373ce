"""Which algorithm scores better on the same functions, and by how much."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, holm, sample_of, tail
from gpu_walsh.stats.means import Bounds, Gaffke, guarded_estimate, resolved, unseen_values
from gpu_walsh.stats.units import FEW_UNITS, few_instances, instance_means, sign_test

_UNANIMOUS = 0.9


@dataclass(frozen=True)
class Difference:
    a: str
    b: str
    difference: Estimate
    """The mean of a − b."""
    p_value: float
    """For the means being equal. With few units it allows for a failure that the sample does not hold."""
    adjusted_p_value: float
    """By Holm's method, over all the pairs."""
    lower: str | None
    """The one whose mean score is lower, or None where the data cannot tell."""
    usual_p_value: float
    """For the weaker claim that one side is usually lower, rare failures aside."""
    units: int
    """The instances, or the runs where `these_instances`."""
    these_instances: bool
    """Whether the result is about a few instances alone, on the evidence of their repeats."""


def normalised_regret(best: ArrayLike, optimum: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """(best − optimum) / (mean − optimum): 0 is optimal and 1 is a random string. 0 on a constant function."""
    gap, whole = np.broadcast_arrays(np.subtract(best, optimum, dtype=float), np.subtract(mean, optimum, dtype=float))
    return np.divide(gap, whole, out=np.zeros(gap.shape), where=whole != 0) + 0.0


def _student_test(differences: np.ndarray) -> float:
    """The paired t-test, but never below what flipping the signs of so few differences could show."""
    count, unequal = len(differences), np.count_nonzero(differences)
    if unequal < 2:
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(count)
    by_t = 2 * special.stdtr(count - 1, -abs(differences.mean()) / error) if error else 0
    return float(max(by_t, 2.0 ** (1 - unequal)))


def _gaffke_test(leads: np.ndarray, setback: float) -> float:
    """For leads whose mean is above 0, where an unseen one could be as low as `setback`."""
    return min(1.0, 2 * Gaffke.of(leads, min(setback, float(leads.min()))).chance_below(0))


def _difference(a: np.ndarray, b: np.ndarray, bounds: Bounds, confidence_level: float) -> tuple[Estimate, float, float]:
    """The mean of a − b, its p-value, and the p-value for one side being usually lower."""
    if a.mean() < b.mean():
        estimate, p_value, usual_p_value = _difference(b, a, bounds, confidence_level)
        return estimate.negated(), p_value, usual_p_value
    leads, ends = a - b, resolved(bounds, a, b)
    # The range of a lead, if one side had a run at an end of the scale and the other a run like those seen.
    possible = ends and (min(a.min() - ends[1], ends[0] - b.max()), max(ends[1] - b.min(), a.max() - ends[0]))
    unseen = unseen_values(leads, possible)
    p_value = by_student = _student_test(leads)
    if unseen:
        p_value = max(p_value, _gaffke_test(leads, unseen[0]))
    ahead, behind = int(np.count_nonzero(leads > 0)), int(np.count_nonzero(leads < 0))
    if possible and len(leads) < FEW_UNITS:
        p_value = max(p_value, _gaffke_test(leads, possible[0]))
        # A small, steady lead is just what a sample looks like when it has missed the leader's failures.
        if ahead >= _UNANIMOUS * len(leads) and p_value >= 2 * tail(confidence_level):
            unseen = possible[0], float(leads.max())
    usual_p_value = max(by_student, sign_test(ahead, behind)) if ahead > behind else 1.0
    return guarded_estimate(leads, unseen, confidence_level), p_value, usual_p_value


def compare_paired(
    scores: Mapping[str, ArrayLike],
    instance: ArrayLike | None = None,
    *,
    bounds: Bounds = "auto",
    confidence_level: float = 0.95,
) -> list[Difference]:
    """Every pair of algorithms, in the order of their names. Each has one score per run, and `instance` says
    which instance each run was on. By default every run has its own.

    Repeats are averaged, and the instances are the evidence. But under ten instances cannot speak for others,
    so there the runs are the evidence, and the result is about those instances alone.
    """
    samples = {name: sample_of(name, scores[name]) for name in sorted(scores)}
    lengths = {len(sample) for sample in samples.values()}
    if len(lengths) > 1:
        raise ValueError("Every algorithm needs one score for each of the same functions.")
    these_instances = False
    if instance is not None:
        if {np.shape(instance)} != {(length,) for length in lengths}:
            raise ValueError("instance must name one instance for each score.")
        names, number = np.unique(instance, return_inverse=True)
        these_instances = few_instances(number)
        if not these_instances:
            samples = {name: instance_means(number, sample, len(names)) for name, sample in samples.items()}
    results = []
    for a, b in combinations(samples, 2):
        gap, p_value, usual_p_value = _difference(samples[a], samples[b], bounds, confidence_level)
        results.append(Difference(a, b, gap, p_value, p_value, None, usual_p_value, len(samples[a]), these_instances))
    for place, adjusted in enumerate(holm([result.p_value for result in results])):
        result = results[place]
        lower = result.a if result.difference.value < 0 else result.b
        shown = adjusted < 2 * tail(confidence_level)
        results[place] = replace(result, adjusted_p_value=adjusted, lower=lower if shown else None)
    return results
