"""When to give up on an instance and take the next."""

from dataclasses import dataclass, replace

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.stats.fits import LAWS

_CURVE_POINTS = 120


@dataclass(frozen=True)
class YieldCurve:
    threshold: list[float]
    solved_share: list[float]
    expected_solved: list[float]


@dataclass(frozen=True)
class GiveUp:
    algorithm: str
    total_budget: float
    figures: Inline[stats.GiveUp]
    fits: list[stats.FittedThreshold]
    curve: YieldCurve

    @property
    def solved(self) -> stats.Estimate:
        """By one who follows the advice."""
        held_out = self.figures.held_out_solved
        return held_out if held_out and self.figures.advised_threshold else self.figures.never_giving_up


def _curve(outcomes: stats.Outcomes, threshold: float | None, total_budget: float) -> YieldCurve:
    curve = outcomes.curve
    grid = np.rint(np.geomspace(curve.times[0], curve.times[-1], _CURVE_POINTS))
    marks = np.union1d(grid, [threshold or curve.times[-1]])
    shown = np.searchsorted(curve.times, marks, "right").clip(1) - 1
    successes, costs = curve.totals()
    solved = successes[shown] / np.interp(marks, curve.times, costs) * total_budget
    return YieldCurve(marks.tolist(), curve.distribution[shown].tolist(), solved.tolist())


def give_up(label: str, outcomes: stats.Outcomes, total_budget: float, target_known: bool) -> GiveUp:
    """No advice rests on a target that the runs set themselves."""
    figures = stats.give_up(outcomes, total_budget=total_budget)
    fits = [fit for law in LAWS if (fit := stats.fit_threshold(outcomes, law, total_budget=total_budget))]
    curve = _curve(outcomes, figures.threshold, total_budget)
    return GiveUp(
        label, total_budget, figures if target_known else replace(figures, advised_threshold=None), fits, curve
    )
