"""The first use case (Yang, Cheong and Yu, section 2.1): which algorithm solves an instance first."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import special

from gpu_walsh.stats.intervals import Estimate, holm, proportion_estimate, tail
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.ranks import rank_test
from gpu_walsh.stats.units import sign_test

POWER = 0.8
LEAST_EDGE = 0.05
"""`instances_needed` is for the observed win rate, or for 55% where that is closer to even."""


@dataclass(frozen=True)
class WinRate:
    """The counts are of instances, from a's side."""

    a: str
    b: str
    wins: int
    losses: int
    ties: int
    undecided: int
    rate: Estimate | None
    """wins / (wins + losses)."""
    p_value: float
    """The two-sided sign test."""
    adjusted_p_value: float
    winner: str | None
    instances_needed: int | None
    """Where there is no winner: about how many instances would show one."""


def _order(a: Outcomes, b: Outcomes) -> np.ndarray:
    """Ranks a's runs and then b's by when they succeed. An unsolved run comes just after a success at its bound."""
    return 2 * np.unique(np.r_[a.lower_bound, b.lower_bound], return_inverse=True)[1] + ~np.r_[a.solved, b.solved]


def _pairs_of_runs(a: Outcomes, b: Outcomes) -> np.ndarray:
    """For each instance: the pairs of runs in which a's surely succeeds first, b's does, and both succeed at once."""
    (names, instance), order = np.unique(np.r_[a.instance, b.instance], return_inverse=True), _order(a, b)
    span, counts = order.max() + 1, []
    sides = list(zip((a, b), np.split(instance * span + order, [len(a)]), strict=True))
    for (own, keys), (_, others) in (sides, sides[::-1]):
        hits, rivals = np.sort(keys[own.solved]), np.sort(others)
        before, until, end = (rivals.searchsorted(each) for each in (hits, hits + 1, (hits // span + 1) * span))
        counts.append(np.bincount(hits // span, end - until, len(names)))
    return np.stack([*counts, np.bincount(hits // span, until - before, len(names))])


def _count(a: str, b: str, first: Outcomes | None, second: Outcomes | None, confidence_level: float) -> WinRate:
    ahead, behind, equal = _pairs_of_runs(first, second) if first and second else np.zeros((3, 0))
    wins, losses, decided = (int(np.count_nonzero(x)) for x in (ahead > behind, ahead < behind, ahead + behind + equal))
    rate = proportion_estimate(wins, wins + losses, confidence_level=confidence_level) if wins + losses else None
    p = sign_test(wins, losses)
    return WinRate(a, b, wins, losses, decided - wins - losses, len(ahead) - decided, rate, p, p, None, None)


def _instances_needed(result: WinRate, level: float) -> int | None:
    """By the normal approximation to the sign test, at the observed share of decided instances."""
    if result.rate is None:
        return None
    decided, edge = result.wins + result.losses, max(abs(result.rate.value - 0.5), LEAST_EDGE)
    spread = special.ndtri(1 - level / 2) / 2 + special.ndtri(POWER) * math.sqrt(0.25 - edge**2)
    needed = max((spread / edge) ** 2 + 1 / edge, 1 - math.log2(level), decided + 1)
    return math.ceil(needed * (decided + result.ties + result.undecided) / decided)


def win_rates(outcomes: Mapping[str, Outcomes], *, confidence_level: float = 0.95) -> list[WinRate]:
    """Every pair of algorithms in the order of their names, on the instances that both ran, with Holm's correction.

    On an instance, each run of a meets each run of b, and the side that surely finishes first more often
    wins the instance. A run stopped at 1,000 does not lose to a success at 5,000: that pair is undecided.
    Where one side has more runs on an instance, a seeded choice of as many as the other has is used.
    """
    results, level = [], 2 * tail(confidence_level)
    for (a, first), (b, second) in combinations(sorted(outcomes.items()), 2):
        results.append(_count(a, b, first.matched(second), second.matched(first), confidence_level))
    for place, (own, adjusted) in enumerate(zip(results, holm([each.p_value for each in results]), strict=True)):
        winner = None if adjusted >= level else own.a if own.wins > own.losses else own.b
        needed = None if winner else _instances_needed(own, level / len(results))
        results[place] = replace(own, adjusted_p_value=adjusted, winner=winner, instances_needed=needed)
    return results


def win_rate(a: Outcomes, b: Outcomes, *, confidence_level: float = 0.95) -> WinRate:
    """One pair, named "a" and "b"."""
    return win_rates({"a": a, "b": b}, confidence_level=confidence_level)[0]


def first_on_these_instances(a: Outcomes, b: Outcomes) -> tuple[float, float] | None:
    """For a few instances with repeats: the share of decided pairs of runs that a wins, and Gehan's p-value.

    Runs meet only runs on their own instance, and it speaks of those instances alone. None where no pair is decided.
    """
    (ahead, behind, _), order = _pairs_of_runs(a, b).sum(axis=1), _order(a, b)
    spans = np.stack([order, np.where(np.r_[a.solved, b.solved], order, np.inf)])
    found = rank_test(spans[:, : len(a)], spans[:, len(a) :], a.instance, b.instance, on_repeats=True)
    return (float(ahead / (ahead + behind)), found.p_value) if found and ahead + behind else None


def first_on_one_instance(a: Outcomes, b: Outcomes) -> tuple[float, float] | None:
    """The same where all runs are on one instance."""
    first, second = (Outcomes(own.evaluations, own.solved, np.zeros(len(own)), own.converged) for own in (a, b))
    return first_on_these_instances(first, second)
