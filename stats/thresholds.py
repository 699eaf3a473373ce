"""The second use case (Yang, Cheong and Yu, section 2.2): when to give up on an instance and take the next."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from gpu_walsh.stats.costs import cost_per_success, log_interval, log_ratio_deviations
from gpu_walsh.stats.intervals import Estimate, margin, tail
from gpu_walsh.stats.outcomes import Curve, Outcomes

FOLDS = 10
CAUTION = 2.0
"""The advised threshold maximises the yield times exp(−CAUTION / √successes), so that luck counts for little."""
SHARED_TRAINING = 8
"""Folds share their training runs, so plain intervals on held-out figures are too narrow. Dividing the tail
probability by this restores their coverage in the worst case: exponential runs, where all thresholds tie."""
LEAST_UNITS = 10
"""With fewer independent instances or runs than this, no gain counts as shown."""
LEAST_SUCCESSES = 3
"""No threshold is chosen on fewer successes before it: they are too likely to be luck."""


@dataclass(frozen=True)
class GiveUp:
    """Yields are instances solved within the total budget."""

    threshold: float | None
    """The paper's θ*: the exact maximum on the Kaplan–Meier curve. None where nothing was solved."""
    expected_solved: float
    """The yield at θ* on the runs that chose it, which flatters it."""
    resimulated_solved: float
    held_out_solved: Estimate | None
    """The headline: the yield of a cautious threshold on runs that had no part in choosing it. Where the runs do
    not show that successes come early, the cautious choice is never to give up."""
    never_giving_up: Estimate
    """The yield of letting each run go on for as long as the longest did."""
    gain: Estimate | None
    """held_out_solved over never_giving_up."""
    advised_threshold: float | None
    """None, for "do not give up", unless the gain's interval lies above 1."""


def _cautious_choice(curve: Curve, runs: np.ndarray | slice = slice(None)) -> int:
    """The position in curve.times of the threshold that these runs recommend."""
    successes, costs = curve.totals(runs)
    seen = np.bincount(curve.place[runs], curve.solved[runs], len(costs)).cumsum()
    merit = successes / costs * np.exp(-CAUTION / np.sqrt(seen.clip(1)))
    merit[seen < LEAST_SUCCESSES] = 0
    return int(merit.argmax()) if merit.any() else len(costs) - 1


def _shares_at(outcomes: Outcomes, times: np.ndarray) -> np.ndarray:
    """The share of all evaluations that had been made by each of these times, which are those of runs.

    Were every evaluation as likely to succeed as any other, the shares at the successes would be uniform.
    """
    ordered = np.sort(outcomes.evaluations)
    made = ordered.cumsum() + ordered * np.arange(len(ordered))[::-1]
    return made[np.searchsorted(ordered, times)] / made[-1]


def _successes_come_early(outcomes: Outcomes, threshold: float, level: float) -> bool:
    """A threshold can help only if they do: on the whole, and before that threshold. The tests are exact."""
    hits = np.sort(outcomes.evaluations[outcomes.solved])
    count, early, shares = len(hits), int(np.count_nonzero(hits <= threshold)), _shares_at(outcomes, hits)
    if early < LEAST_SUCCESSES or special.bdtrc(early - 1, count, _shares_at(outcomes, np.array(threshold))) >= level:
        return False
    # Fisher's sum sees a few very early successes, and Smirnov's distance a broad excess.
    distance = float(np.max(np.arange(1, count + 1) / count - shares))
    by_smirnov = special.smirnov(count, distance) if count <= 1000 else np.exp(-2 * count * distance**2)
    return bool(min(special.chdtrc(2 * count, -2 * np.log(shares).sum()), by_smirnov) < level)


def resimulate(
    outcomes: Outcomes, threshold: float, *, total_budget: float = 1e9, rng: int | np.random.Generator = 0
) -> float:
    """The paper's check: draws a budget's worth of instances from the curve, and gives each up at the threshold."""
    curve = outcomes.curve
    if not 0 < threshold < np.inf or threshold > curve.horizon:
        raise ValueError(f"threshold must be above 0 and at most the {curve.times[-1]:g} evaluations that runs cover.")
    times = curve.times[: np.searchsorted(curve.times, threshold, "right")]
    ends = [np.bincount(curve.place, kind) * curve.weight for kind in (outcomes.solved, outcomes.converged)]
    chances = np.concatenate([each[: len(times)] for each in ends]) / len(outcomes) * (1 - 1e-12)
    chances, costs = np.append(chances, 1 - chances.sum()), np.concatenate([times, times, [threshold]])
    drawn = np.random.default_rng(rng).multinomial(int(min(total_budget / (chances @ costs) + 1, 1e15)), chances)
    return float(np.rint(drawn[: len(times)].sum() * total_budget / (drawn @ costs)))


def give_up(
    outcomes: Outcomes, *, total_budget: float = 1e9, confidence_level: float = 0.95, rng: int | np.random.Generator = 0
) -> GiveUp:
    """ind(θ) = F(θ) / E[min(X, θ)] (equation 1), and the expected number solved is ind × total_budget."""
    if not 0 < total_budget < np.inf:
        raise ValueError(f"total_budget must be a number above 0, not {total_budget!r}.")
    curve, generator = outcomes.curve, np.random.default_rng(rng)

    def by_unit(last: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        successes, costs = curve.contributions(last)
        return outcomes.totals(successes), outcomes.totals(costs)

    def solved_within_budget(last: int | np.ndarray, level: float) -> Estimate:
        successes, costs = by_unit(last)
        low, high = cost_per_success(costs, successes, len(outcomes) / len(costs), level)
        rate = Estimate(float(successes.sum() / costs.sum()), 1 / high if high else None, 1 / low if low else None)
        return (rate if rate.value else replace(rate, low=0.0)).times(total_budget)

    patient = by_unit(len(curve.times) - 1)
    units = len(patient[0])
    never = solved_within_budget(len(curve.times) - 1, confidence_level)
    if not outcomes.solved.any():
        return GiveUp(None, 0.0, 0.0, never, never, None, None)
    yields = np.divide(*curve.totals())
    threshold = float(curve.times[yields.argmax()])

    held_out, gain, advised = never if units > 1 else None, None, None
    cautious = float(curve.times[_cautious_choice(curve)])
    if units > 1 and _successes_come_early(outcomes, cautious, 2 * tail(confidence_level)):
        fold = (generator.permutation(units) % FOLDS)[outcomes.unit]
        choices = np.array([_cautious_choice(curve, fold != each) for each in range(min(FOLDS, units))])
        tested, widened = by_unit(choices[fold]), 1 - 2 * tail(confidence_level) / SHARED_TRAINING
        held_out = solved_within_budget(choices[fold], widened)
        if held_out.value:
            ratio = held_out.value / never.value
            deviations = log_ratio_deviations(*tested) - log_ratio_deviations(*patient)
            half = margin(deviations, widened) or 0
            gain = log_interval(ratio, -half, half)
            if (gain.low or 0) > 1 + 1e-9 and units >= LEAST_UNITS:
                advised = cautious
    resimulated = resimulate(outcomes, threshold, total_budget=total_budget, rng=generator)
    return GiveUp(threshold, float(yields.max() * total_budget), resimulated, held_out, never, gain, advised)
