"""The deadline × baseline surface and the convergence curves.

Instances have scales of their own, so a value is measured as the share of the way from the mean first value
of the instance's runs to the best value known for it.
"""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.deadlines import reaching
from gpu_walsh.analysis.description import reach_of, units_of
from gpu_walsh.analysis.regret import Scale, gaps, starting_values
from gpu_walsh.data import Dataset, Runs
from gpu_walsh.data.abridging import MOST_TRACED

_LEVELS = [0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1]
_TIMES = 20
_LEAST_FOR_A_HISTOGRAM = 10


@dataclass(frozen=True)
class Surface:
    algorithm: str
    deadlines: list[int]
    levels: list[float]
    probability: list[list[float | None]]


@dataclass(frozen=True)
class Point:
    evaluations: int
    gap: stats.Estimate


@dataclass(frozen=True)
class Convergence:
    algorithm: str
    points: list[Point]


class Curves:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._start, self._end = dataset, starting_values(dataset), dataset.best_known
        longest = max(runs.spent.max() for runs in dataset.traces.values())
        self._times = np.unique(np.rint(np.geomspace(1, longest, _TIMES)).astype(np.int64))

    def surface(self, runs: Runs) -> Surface:
        start, end, rows = self._start[runs.instance], self._end[runs.instance], []
        for level in _LEVELS:
            trials = reaching(self._dataset, runs, end + (1 - level) * (start - end))
            curve = trials.outcomes.curve
            shares = np.append(0, curve.distribution)[np.searchsorted(curve.times, self._times, "right")]
            known = self._times <= min(curve.horizon, trials.horizon)
            rows.append([share if seen else None for share, seen in zip(shares.tolist(), known, strict=True)])
        return Surface(runs.label, self._times.tolist(), _LEVELS, rows)

    def convergence(self, runs: Runs) -> Convergence:
        dataset, times, points = self._dataset, self._times, []
        horizon = reach_of(table) if (table := dataset.tables[runs.label]).cut_off.any() else np.inf
        for time in times[(times >= runs.first[0].max()) & (times <= horizon)].tolist():
            left = gaps(dataset, runs.best_at(time), runs.instance, self._end, self._start)
            points.append(Point(time, stats.mean_estimate(units_of(dataset, left, runs.instance), bounds=(0, 1))))
        return Convergence(runs.label, points)


def mean_curves(dataset: Dataset, evaluations: int, of_values: bool) -> tuple[np.ndarray, dict[str, list[float]]]:
    """Times, and each algorithm's mean regret or best value at them. Of very many runs, the first serve."""
    scale, curves = Scale(dataset), {}
    shown = {label: runs.take(np.arange(min(len(runs), MOST_TRACED))) for label, runs in dataset.traces.items()}
    first = min(max(evaluations // 1000, *(runs.first[0].max() for runs in shown.values())), evaluations)
    times = np.unique(np.rint(np.geomspace(first, evaluations, 13)))
    for label, runs in shown.items():
        scores = (best if of_values else scale.regret(best, runs.instance) for best in map(runs.best_at, times))
        curves[label] = [float(units_of(dataset, each, runs.instance).mean()) for each in scores]
    return times, curves


@dataclass(frozen=True)
class OneInstance:
    """The two distributions of Yang, Cheong and Yu's section 2.3."""

    name: str
    evaluations: dict[str, np.ndarray]
    """Of the successful runs."""
    deadline: int
    values: dict[str, np.ndarray]


def on_one_instance(dataset: Dataset) -> OneInstance | None:
    """The first, if it has enough repeats. The deadline is the quickest algorithm's median, halved."""
    tables = dataset.tables
    own = {label: table.instance == 0 for label, table in tables.items()}
    if min(rows.sum() for rows in own.values()) < _LEAST_FOR_A_HISTOGRAM or not dataset.traces:
        return None
    deadline = max(1, int(min(np.median(tables[label].evaluations[rows]) for label, rows in own.items()) / 2))
    values = {label: dataset.traces[label].best_at(deadline)[rows] for label, rows in own.items()}
    return OneInstance(
        str(dataset.instances.name[0]),
        {label: tables[label].evaluations[rows & tables[label].solved] for label, rows in own.items()},
        deadline,
        {label: each[np.isfinite(each)] for label, each in values.items()},
    )
