"""The third use case (Yang, Cheong and Yu, section 2.3): reaching a baseline by a deadline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.stats.intervals import Estimate, sample_of, share_estimate
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.paired import compare_paired

REQUIREMENTS = {"loose": 1.0, "moderate": 0.5, "strict": 0.0}
"""How many deviations of slack each preset gives, on the deadline and on the baseline alike."""


@dataclass(frozen=True, eq=False)
class Requirement:
    """One deadline and one baseline per instance."""

    deadline: np.ndarray
    baseline: np.ndarray


def attainment(outcomes: Outcomes, deadline: ArrayLike, *, confidence_level: float = 0.95) -> Estimate | None:
    """The probability of success by the deadline (one, or one per run), where success is reaching the baseline.

    None where the deadline lies past the range that the runs cover. Runs with different deadlines cannot
    stand in for each other, so then each must have been followed to its own.
    """
    deadlines = sample_of("deadline", np.broadcast_to(deadline, len(outcomes)))
    if (deadlines <= 0).any():
        raise ValueError("deadline must be above 0.")
    # In units of its own deadline, every run is due at 1. Whatever lasts that long has been seen in full.
    share = outcomes.evaluations / deadlines
    in_time = outcomes.solved & (share <= 1)
    scaled = Outcomes(np.minimum(share, 1), in_time, outcomes.instance, outcomes.converged | (share >= 1))
    curve = scaled.curve
    if curve.horizon < np.inf or (np.ptp(deadlines) and scaled.censored.any()):
        return None
    successes = curve.contributions(len(curve.times) - 1)[0]
    # A censored run has handed its weight on to the others, and so is no trial of its own.
    trials = scaled.totals(curve.weight[curve.place] * ~scaled.censored)
    seen = trials > 0
    scale = np.count_nonzero(~scaled.censored) / len(scaled)
    return share_estimate(scaled.totals(successes)[seen] * scale, trials[seen] * scale, confidence_level)


def attainment_test(
    a: Outcomes, deadline_a: ArrayLike, b: Outcomes, deadline_b: ArrayLike
) -> tuple[float, float] | None:
    """How much likelier a is than b to succeed by the deadline, and the p-value, paired by instance.

    On a single instance it is Fisher's test, and speaks of that instance alone. None where a run was cut off
    before its deadline, or no instance is shared.
    """
    sides = ((a, deadline_a, b), (b, deadline_b, a))
    if any((own.censored & (own.evaluations < np.asarray(due))).any() for own, due, _ in sides):
        return None
    met = [own.solved & (own.evaluations <= np.asarray(due)) for own, due, _ in sides]
    if len(np.union1d(a.counts[0], b.counts[0])) == 1:
        from scipy.stats import fisher_exact  # Slow to import.

        return float(met[0].mean() - met[1].mean()), float(
            fisher_exact([[each.sum(), (~each).sum()] for each in met]).pvalue
        )
    shares = []
    for (own, _, other), each in zip(sides, met, strict=True):
        used = own.matching(other)
        if not used.any():
            return None
        instance = np.unique(own.instance[used], return_inverse=True)[1]
        shares.append(np.bincount(instance, each[used]) / np.bincount(instance))
    (pair,) = compare_paired({"a": shares[0], "b": shares[1]})
    return pair.difference.value, pair.p_value


def _moments(values: np.ndarray, instance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((values, instance))  # Sums are then rounded alike in any order of rows.
    values, instance = values[order], instance[order]
    count = np.bincount(instance)
    if not count.all():
        raise ValueError("Instances must be numbered 0, 1, 2, …, each with at least one pilot run.")
    least = values[count.cumsum() - count]
    mean = least + np.bincount(instance, values - least[instance]) / count  # Exact where all are equal.
    return mean, np.sqrt(np.bincount(instance, np.square(values - mean[instance])) / np.maximum(count - 1, 1))


def typical_effort(efforts: ArrayLike, instance: ArrayLike, slack: float = 0.0) -> np.ndarray:
    """Per instance: exp(mean + slack · deviation) of the logarithms of the pilots' efforts, rounded up."""
    mean, deviation = _moments(np.log(sample_of("efforts", efforts)), np.asarray(instance))
    return np.ceil(np.exp(mean + slack * deviation) * (1 - 1e-12))


def preset_requirements(
    efforts: ArrayLike, values: ArrayLike, instance: ArrayLike, *, maximize: bool = False, budget: ArrayLike = np.inf
) -> dict[str, Requirement]:
    """Loose, moderate and strict, from pilot runs pooled over the algorithms. Each is at least as hard as the last.

    For each pilot run: the evaluation of its last improvement, its best value at its instance's
    `typical_effort` (or at `budget`, if that is less), and its instance, numbered from 0.
    """
    mean, deviation = _moments(sample_of("values", values), np.asarray(instance))
    return {
        name: Requirement(
            np.minimum(typical_effort(efforts, instance, slack), budget),
            mean + (-slack if maximize else slack) * deviation,
        )
        for name, slack in REQUIREMENTS.items()
    }
