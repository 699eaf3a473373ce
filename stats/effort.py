"""The usual figures on evaluation counts, each only where it is defined."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from gpu_walsh.stats.costs import ert_estimate
from gpu_walsh.stats.intervals import Estimate, effective_trials, share_estimate, tail
from gpu_walsh.stats.outcomes import Outcomes


@dataclass(frozen=True)
class Effort:
    runs: int
    solved: int
    success_rate: Estimate
    ert: Estimate | None
    """Expected running time: all evaluations over all successes. It needs a success."""
    median: Estimate | None
    """It needs the Kaplan–Meier curve to reach one half."""
    mean: Estimate | None
    """The mean and the deviation need every run solved."""
    deviation: float | None


def _median(outcomes: Outcomes, confidence_level: float) -> Estimate | None:
    """Woodruff's interval: the times at which the curve passes the ends of the interval for one half."""
    curve = outcomes.curve
    middle = int(np.searchsorted(curve.distribution, 0.5 - 1e-9))
    if middle == len(curve.times):
        return None
    successes = outcomes.totals(curve.contributions(middle)[0])
    worth = effective_trials(successes, outcomes.totals(1), confidence_level)
    half = (special.ndtri(1 - tail(confidence_level)) * np.sqrt(worth) + 1) / (2 * worth)
    low, high = np.searchsorted(curve.distribution, [0.5 - half, 0.5 + half])
    usual = outcomes.solved.all()  # Then an even number of runs gives the midpoint of the middle two.
    times = curve.times.tolist()
    ends = times[low] if half < 0.5 else None, times[high] if high < len(times) else None
    return Estimate(float(np.median(outcomes.evaluations) if usual else curve.times[middle]), *ends)


def effort(outcomes: Outcomes, *, confidence_level: float = 0.95) -> Effort:
    ert = ert_estimate(outcomes, confidence_level)
    complete = bool(outcomes.solved.all())
    return Effort(
        runs=len(outcomes),
        solved=int(outcomes.solved.sum()),
        success_rate=share_estimate(outcomes.totals(outcomes.solved), outcomes.totals(1), confidence_level),
        ert=ert,
        median=_median(outcomes, confidence_level),
        mean=ert if complete else None,
        deviation=float(np.sort(outcomes.evaluations).std(ddof=1)) if complete and len(outcomes) > 1 else None,
    )
