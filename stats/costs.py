"""Evaluations per success."""

from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from gpu_walsh.stats.intervals import Estimate, margin, tail
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.permutation import permutation_test

_DRAWS = 1999
_MOST_WEIGHTED_UNITS = 1000  # With more, the delta method differs little.
_FEW_SUCCESSES = 50
_HEAVY_TAIL = 1.0  # The deviation of the costs' logarithms, from which Student's interval covers too seldom.


@lru_cache(maxsize=2)
def _random_weights(units: int) -> np.ndarray:
    return np.random.default_rng(0).standard_exponential((_DRAWS, units + 1))


def log_ratio_deviations(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Each unit's pull on log(Σ above / Σ below)."""
    return above / above.mean() - below / below.mean()


def log_interval(value: float, down: float, up: float) -> Estimate:
    """From distances on the log scale. An end a thousand times away says nothing, and is left out."""
    return Estimate(value, *(value * float(np.exp(step)) if abs(step) < 7 else None for step in (down, up)))


def _by_student(costs: np.ndarray, successes: np.ndarray, confidence_level: float) -> Estimate:
    half = margin(log_ratio_deviations(costs, successes), confidence_level) or 0
    return log_interval(float(costs.sum() / successes.sum()), -half, half)


def cost_per_success(
    costs: np.ndarray, successes: np.ndarray, repeats: float, confidence_level: float
) -> tuple[float | None, float | None]:
    """The ends of the interval for Σ costs / Σ successes, over independent units that hold `repeats` runs each.

    The units get random weights (the Bayesian bootstrap). One more unit is added: for the lower end it is like
    the cheapest seen, and for the upper like the dearest.
    """
    units, outside = len(costs), tail(confidence_level)
    if not successes.any():  # The end for a Poisson count of 0.
        return float(costs.sum() / repeats / -np.log(outside)), None
    if units < 2:
        return None, None
    cheapest = float(costs[successes > 0].min()), float(successes.max())
    dearest = float(costs.max()), float(successes.min())
    pooled, solving = 0.0, successes > 0
    if units > _MOST_WEIGHTED_UNITS:
        if np.count_nonzero(solving) > _FEW_SUCCESSES:
            return astuple(_by_student(costs, successes, confidence_level))[1:]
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
    if outcomes.solved.all() and len(costs) > 2 and np.log(costs / successes).std() < _HEAVY_TAIL:
        return _by_student(costs, successes, confidence_level)
    ends = cost_per_success(costs, successes, len(outcomes) / len(costs), confidence_level)
    return Estimate(float(costs.sum() / successes.sum()), *ends)


@dataclass(frozen=True)
class Cheaper:
    """Two algorithms' expected running times, on the instances that both ran."""

    ert_a: float | None
    ert_b: float | None
    instances: int
    p_value: float


def compare_ert(a: Outcomes, b: Outcomes) -> Cheaper | None:
    """Which needs fewer evaluations for each success. None where they share no instance.

    A run scores its evaluations, less the pair's joint ERT if it succeeded. Equal ERTs give equal mean scores.
    """
    if not ((first := a.matched(b)) and (second := b.matched(a))):
        return None
    totals = np.array([(np.sort(side.evaluations).sum(), side.solved.sum()) for side in (first, second)])
    ert_a, ert_b = (float(cost / solved) if solved else None for cost, solved in totals)
    joint = totals[:, 0].sum() / max(totals[:, 1].sum(), 1)
    one, other = (side.evaluations - joint * side.solved for side in (first, second))
    found = permutation_test(one, other, first.instance, second.instance, confidence_level=None)
    return Cheaper(ert_a, ert_b, found.instances, 1.0 if ert_a == ert_b else found.p_value) if found else None
