"""The third use case (Yang, Cheong and Yu, section 2.3): reaching a baseline by a deadline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.stats.intervals import Estimate, sample_of, share_estimate
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.permutation import permutation_test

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


@dataclass(frozen=True)
class Likelier:
    """Two algorithms' chances of success, on the instances that both ran."""

    chance_a: float
    chance_b: float
    instances: int
    p_value: float


def compare_attainment(a: Outcomes, deadline_a: ArrayLike, b: Outcomes, deadline_b: ArrayLike) -> Likelier | None:
    """Which is likelier to succeed by the deadline, paired by instance.

    With repeats on under ten instances, it speaks of those alone. None where a run was cut off before its
    deadline, or no instance is shared.
    """
    met, instances = [], []
    for own, deadline, other in ((a, deadline_a, b), (b, deadline_b, a)):
        used, due = np.isin(own.instance, other.instance), np.asarray(deadline)
        if not used.any() or (used & own.censored & (own.evaluations < due)).any():
            return None
        met.append((own.solved & (own.evaluations <= due))[used])
        instances.append(own.instance[used])
    found = permutation_test(met[0], met[1], instances[0], instances[1], confidence_level=None)
    return Likelier(float(met[0].mean()), float(met[1].mean()), found.instances, found.p_value) if found else None


def attainment_test(
    a: Outcomes, deadline_a: ArrayLike, b: Outcomes, deadline_b: ArrayLike
) -> tuple[float, float] | None:
    """`compare_attainment` in short: how much likelier a is than b, and the p-value."""
    found = compare_attainment(a, deadline_a, b, deadline_b)
    return (found.chance_a - found.chance_b, found.p_value) if found else None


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
    worse = -deviation if maximize else deviation
    return {
        name: Requirement(np.minimum(typical_effort(efforts, instance, slack), budget), mean + slack * worse)
        for name, slack in REQUIREMENTS.items()
    }
