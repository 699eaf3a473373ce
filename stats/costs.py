"""Evaluations per success. Run lengths are skewed, so the intervals allow for one more run than was seen."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from gpu_walsh.stats.intervals import Estimate, margin, tail
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.units import FEW_UNITS, few_instances

_DRAWS = 1999
_MOST_WEIGHTED_UNITS = 1000  # With more, the delta method differs little.
_FEW_SUCCESSES = 50


@lru_cache(maxsize=2)
def _random_weights(units: int) -> np.ndarray:
    return np.random.default_rng(0).standard_exponential((_DRAWS, units + 1))


def log_ratio_deviations(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Each unit's pull on log(Σ above / Σ below)."""
    return above / above.mean() - below / below.mean()


def log_interval(value: float, down: float, up: float) -> Estimate:
    """From distances on the log scale. An end a thousand times away says nothing, and is left out."""
    return Estimate(value, *(value * float(np.exp(step)) if abs(step) < 7 else None for step in (down, up)))


def unseen_cost(costs: np.ndarray, limit: float = np.inf) -> float:
    """How much the next unit could cost: the most so far, stretched by Hill's estimate of the tail's weight.

    The stretch was set by simulation, to cover the mean of 30 log-normal runs with σ = 1.5 and little more.
    """
    count = max(1, min(int(np.sqrt(len(costs))), len(costs) - 1))
    top = np.log(np.sort(costs)[-count - 1 :])
    hill = float(np.mean(top[1:] - top[0])) if len(top) > 1 else 0.0
    return float(max(min(limit, np.exp(top[-1] + 1.25 * hill + hill**2 / 2)), costs.max()))


def _delta_end(
    costs: np.ndarray, successes: np.ndarray, extra: tuple[float, float], side: int, confidence_level: float
) -> float:
    costs, successes = np.append(costs, extra[0]), np.append(successes, extra[1])
    half = margin(log_ratio_deviations(costs, successes), confidence_level) or 0
    return float(costs.sum() / successes.sum() * np.exp(side * half))


def cost_per_success(
    costs: np.ndarray, successes: np.ndarray, repeats: float, limit: float, confidence_level: float
) -> tuple[float | None, float | None]:
    """The ends of the interval for Σ costs / Σ successes, over independent units that hold `repeats` runs each.

    The units get random weights (the Bayesian bootstrap). One more unit is added: for the lower end it is like
    the cheapest seen, and for the upper it is dearer than any, though no run costs more than `limit`.
    """
    units, outside = len(costs), tail(confidence_level)
    if not successes.any():  # The end for a Poisson count of 0.
        return float(costs.sum() / repeats / -np.log(outside)), None
    if units < 2:
        return None, None
    cheapest = float(costs[successes > 0].min()), float(successes.max())
    dearest = unseen_cost(costs, limit * repeats), float(successes.min())
    pooled, solving = 0.0, successes > 0
    if units > _MOST_WEIGHTED_UNITS:
        if np.count_nonzero(solving) > _FEW_SUCCESSES:
            return (
                _delta_end(costs, successes, cheapest, -1, confidence_level),
                _delta_end(costs, successes, dearest, 1, confidence_level),
            )
        # The few successes hold nearly all the doubt.
        pooled, costs, successes = float(costs[~solving].sum()), costs[solving], successes[solving]
    weights = _random_weights(len(costs))
    extra, spent, solved = weights[:, 0], weights[:, 1:] @ costs + pooled, weights[:, 1:] @ successes
    low, high = ((spent + extra * cost) / (solved + extra * success) for cost, success in (cheapest, dearest))
    return float(np.quantile(low, outside)), float(np.quantile(high, 1 - outside))


def ert_estimate(outcomes: Outcomes, confidence_level: float) -> Estimate | None:
    """Expected running time: all evaluations over all successes."""
    costs, successes = outcomes.totals(outcomes.evaluations), outcomes.totals(outcomes.solved)
    if not successes.any():
        return None
    ends = cost_per_success(costs, successes, len(outcomes) / len(costs), outcomes.budget, confidence_level)
    return Estimate(float(costs.sum() / successes.sum()), *ends)


@dataclass(frozen=True)
class Cheaper:
    """Two algorithms' expected running times, on the instances that both ran."""

    ert_a: float | None
    ert_b: float | None
    instances: int
    p_value: float
    """With few units it allows for a stuck run that the sample does not hold, and so is 1 if no budget is known."""


def _log_ratio_test(cheap: list[np.ndarray], dear: list[np.ndarray], worst: float, paired: bool) -> float:
    """Each side is its units' costs, successes and runs. One more unit goes against the cheap side."""
    cheap_costs, cheap_successes = np.append(cheap[0], worst * cheap[2].mean()), np.append(cheap[1], 0)
    dear_costs, dear_successes = np.append(dear[0], 0), np.append(dear[1], dear[2].mean())
    gap = np.log(dear_costs.sum() / dear_successes.sum() * cheap_successes.sum() / cheap_costs.sum())
    first, second = log_ratio_deviations(cheap_costs, cheap_successes), log_ratio_deviations(dear_costs, dear_successes)
    sides = [first - second] if paired else [first, second]
    error = np.sqrt(sum(np.square(np.sort(side)).mean() / (len(side) - 1) for side in sides))
    # The logarithm of a count of a few successes is far from normal.
    freedom = min(len(cheap[0]), len(dear[0]), np.count_nonzero(cheap[1]))
    return min(1.0, float(2 * special.stdtr(freedom, -gap / error))) if error else float(gap <= 0)


def compare_ert(a: Outcomes, b: Outcomes) -> Cheaper | None:
    """Which needs fewer evaluations for each success. None where they share no instance.

    With repeats on under ten instances, it speaks of those alone.
    """
    first, second = a.matched(b), b.matched(a)
    if first is None or second is None:
        return None
    paired = not few_instances(first.instance)
    totals = []
    for side in (first, second):
        unit = np.unique(side.instance, return_inverse=True)[1] if paired else np.arange(len(side))
        totals.append([np.bincount(unit, side.evaluations), np.bincount(unit, side.solved), np.bincount(unit)])
    ert_a, ert_b = (float(costs.sum() / solved.sum()) if solved.any() else None for costs, solved, _ in totals)
    instances = len(first.counts[0])
    if ert_a == ert_b:
        return Cheaper(ert_a, ert_b, instances, 1.0)
    cheap, dear = totals if (ert_a or np.inf) < (ert_b or np.inf) else totals[::-1]
    budget = min(first.budget, second.budget)
    p_value = _log_ratio_test(cheap, dear, unseen_cost(cheap[0] / cheap[2], budget), paired)
    if len(cheap[0]) < FEW_UNITS:
        p_value = max(p_value, _log_ratio_test(cheap, dear, budget, paired)) if budget < np.inf else 1.0
    return Cheaper(ert_a, ert_b, instances, p_value)
