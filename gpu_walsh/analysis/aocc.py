"""Scores runs on unlike problems by the targets that they reach, and when."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import units_of
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.regret import Scale
from gpu_walsh.data import Dataset

TARGETS = np.geomspace(1, 1e-4, 41)
"""Gaps to the best known value, where a random string's is 1."""


@dataclass(frozen=True)
class Progress:
    """One algorithm's, over a suite."""

    areas: list[float]
    """For each problem."""
    aocc: stats.Estimate
    """Its interval is over the runs, on these problems."""
    ecdf: list[float]


def _hits(dataset: Dataset, label: str) -> np.ndarray:
    """[runs, targets]: when each was reached. A table knows only of its own target."""
    table, best = dataset.tables[label], dataset.best_known
    if not dataset.traces:
        return np.where(table.solved, table.evaluations, np.inf)[:, None]
    targets = (best + TARGETS[:, None] * np.nan_to_num(Scale(dataset).one - best))[:, table.instance]
    return np.stack([dataset.traces[label].first_hit(each) for each in targets], axis=1)


def progress(problems: Sequence[Findings], label: str, times: np.ndarray) -> Progress:
    """A problem on which no run was cut off counts to the last of the times."""
    areas, ecdf = [], np.zeros(len(times))
    for each in problems:
        hits, end = _hits(each.dataset, label), 1 + (each.verdict.evaluations or times[-1])
        own = np.log(end / np.minimum(hits, end)).mean(axis=1) / np.log(end)
        areas.append(stats.mean_estimate(units_of(each.dataset, own, each.dataset.tables[label].instance)))
        ecdf += np.searchsorted(np.sort(hits, axis=None), np.minimum(times, end - 1), "right") / hits.size
    values, low, high = np.array([(each.value, each.low, each.high) for each in areas], float).T
    # The problems' errors are independent.
    mean, (below, above) = float(values.mean()), np.linalg.norm([values - low, high - values], axis=1) / len(areas)
    aocc = stats.Estimate(mean) if np.isnan(below) else stats.Estimate(mean, mean - float(below), mean + float(above))
    return Progress(values.tolist(), aocc, (ecdf / len(areas)).tolist())
