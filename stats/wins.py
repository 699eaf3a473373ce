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


class _Runs:
    """One algorithm's runs as sorted keys, which order by instance and then by when the run succeeds."""

    def __init__(self, keys: np.ndarray, solved: np.ndarray, span: int, instances: int) -> None:
        self._given = keys, solved, span, instances
        self.all, self.solved = np.sort(keys), np.sort(keys[solved])
        self.instance_of_solved = self.solved // span
        self.counts = np.bincount(keys // span, minlength=instances)

    def only(self, runs: np.ndarray) -> "_Runs":
        keys, solved, span, instances = self._given
        return self if runs.all() else _Runs(keys[runs], solved[runs], span, instances)

    def beats(self, other: "_Runs") -> np.ndarray:
        """Per instance: the pairs of runs in which this one's surely succeeds first."""
        later = other.counts.cumsum()[self.instance_of_solved] - np.searchsorted(other.all, self.solved, "right")
        return np.bincount(self.instance_of_solved, later, len(self.counts))

    def equals(self, other: "_Runs") -> np.ndarray:
        same = np.searchsorted(other.solved, self.solved, "right") - np.searchsorted(other.solved, self.solved)
        return np.bincount(self.instance_of_solved, same, len(self.counts))


def _order(every: list[Outcomes]) -> np.ndarray:
    """Ranks all the runs by when they succeed. An unsolved run comes just after a success at its bound."""
    rank = np.unique(np.concatenate([each.lower_bound for each in every]), return_inverse=True)[1]
    return 2 * rank + ~np.concatenate([each.solved for each in every])


def _keyed(outcomes: Mapping[str, Outcomes]) -> dict[str, _Runs]:
    every = list(outcomes.values())
    names, instance = np.unique(np.concatenate([each.instance for each in every]), return_inverse=True)
    order = _order(every)
    span = int(order.max()) + 1
    keys = np.split(instance * span + order, np.cumsum([len(each) for each in every])[:-1])
    return {name: _Runs(own, outcomes[name].solved, span, len(names)) for name, own in zip(outcomes, keys, strict=True)}


def _count(a: str, b: str, first: _Runs, second: _Runs, confidence_level: float) -> WinRate:
    ahead, behind = first.beats(second), second.beats(first)
    wins, losses = int((ahead > behind).sum()), int((ahead < behind).sum())
    decided = int(np.count_nonzero(ahead + behind + first.equals(second)))
    undecided = int(np.count_nonzero(first.counts)) - decided
    rate = proportion_estimate(wins, wins + losses, confidence_level=confidence_level) if wins + losses else None
    p = sign_test(wins, losses)
    return WinRate(a, b, wins, losses, decided - wins - losses, undecided, rate, p, p, None, None)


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
    keyed, results = _keyed(outcomes), []
    for a, b in combinations(sorted(outcomes), 2):
        first, second = (
            keyed[a].only(outcomes[a].matching(outcomes[b])),
            keyed[b].only(outcomes[b].matching(outcomes[a])),
        )
        results.append(_count(a, b, first, second, confidence_level))
    level = 2 * tail(confidence_level)
    return [
        replace(result, adjusted_p_value=adjusted, winner=result.a if result.wins > result.losses else result.b)
        if adjusted < level
        else replace(
            result, adjusted_p_value=adjusted, instances_needed=_instances_needed(result, level / len(results))
        )
        for result, adjusted in zip(results, holm([result.p_value for result in results]), strict=True)
    ]


def win_rate(a: Outcomes, b: Outcomes, *, confidence_level: float = 0.95) -> WinRate:
    """One pair, named "a" and "b"."""
    return win_rates({"a": a, "b": b}, confidence_level=confidence_level)[0]


def first_on_these_instances(a: Outcomes, b: Outcomes) -> tuple[float, float] | None:
    """For a few instances with repeats: the share of decided pairs of runs that a wins, and Gehan's p-value.

    Runs meet only runs on their own instance, and it speaks of those instances alone. None where no pair is decided.
    """
    keyed, order = _keyed({"a": a, "b": b}), _order([a, b])
    ahead, behind = keyed["a"].beats(keyed["b"]).sum(), keyed["b"].beats(keyed["a"]).sum()
    spans = np.stack([order, np.where(np.concatenate([a.solved, b.solved]), order, np.inf)])
    found = rank_test(spans[:, : len(a)], spans[:, len(a) :], a.instance, b.instance, on_repeats=True)
    return (float(ahead / (ahead + behind)), found.p_value) if found and ahead + behind else None


def first_on_one_instance(a: Outcomes, b: Outcomes) -> tuple[float, float] | None:
    """The same where all runs are on one instance."""
    first, second = (Outcomes(own.evaluations, own.solved, np.zeros(len(own)), own.converged) for own in (a, b))
    return first_on_these_instances(first, second)
