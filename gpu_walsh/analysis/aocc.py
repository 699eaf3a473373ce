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


def _targets(dataset: Dataset) -> np.ndarray | None:
    """[targets, instances]. A table knows only of its own target."""
    best = dataset.best_known
    return best + TARGETS[:, None] * np.nan_to_num(Scale(dataset).one - best) if dataset.traces else None


def _hits(dataset: Dataset, label: str, targets: np.ndarray | None) -> np.ndarray:
    """[runs, targets]: when each was reached."""
    table = dataset.tables[label]
    if targets is None:
        return np.where(table.solved, table.evaluations, np.inf)[:, None]
    return np.stack([dataset.traces[label].first_hit(each) for each in targets[:, table.instance]], axis=1)


def progress(problems: Sequence[Findings], labels: Sequence[str], times: np.ndarray) -> dict[str, Progress]:
    """A problem on which no run was cut off counts to the last of the times."""
    areas: dict[str, list[stats.Estimate]] = {label: [] for label in labels}
    ecdf = {label: np.zeros(len(times)) for label in labels}
    for each in problems:
        dataset, targets, end = each.dataset, _targets(each.dataset), 1 + (each.verdict.evaluations or times[-1])
        for label in labels:
            hits = _hits(dataset, label, targets)
            own = np.log(end / np.minimum(hits, end)).mean(axis=1) / np.log(end)
            areas[label].append(stats.mean_estimate(units_of(dataset, own, dataset.tables[label].instance)))
            ecdf[label] += np.searchsorted(np.sort(hits, axis=None), np.minimum(times, end - 1), "right") / hits.size
    return {label: _overall(areas[label], ecdf[label]) for label in labels}


def _overall(areas: list[stats.Estimate], ecdf: np.ndarray) -> Progress:
    values, low, high = np.array([(each.value, each.low, each.high) for each in areas], float).T
    # The problems' errors are independent.
    mean, (below, above) = float(values.mean()), np.linalg.norm([values - low, high - values], axis=1) / len(areas)
    aocc = stats.Estimate(mean) if np.isnan(below) else stats.Estimate(mean, mean - float(below), mean + float(above))
    return Progress(values.tolist(), aocc, (ecdf / len(areas)).tolist())
