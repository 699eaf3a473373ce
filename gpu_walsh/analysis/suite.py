"""One verdict from several problems. Values never meet: each run is scored by the targets that it reaches, and when."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import units_of
from gpu_walsh.analysis.fields import Internal
from gpu_walsh.analysis.regret import Scale
from gpu_walsh.analysis.verdicts import Duel, Standing, decide
from gpu_walsh.data import Dataset
from gpu_walsh.stats.units import FEW_INSTANCES, sign_test

TARGETS = np.geomspace(1, 1e-4, 41)
"""Gaps to the best known value, where a random string's is 1."""
_TIMES = 40


@dataclass(frozen=True)
class Ranked:
    algorithm: str
    mean_rank: float
    aocc: stats.Estimate
    """Its interval is over the runs, on these problems."""
    ecdf: list[float]


@dataclass(frozen=True)
class Cell:
    problem: str
    algorithm: str
    aocc: float
    rank: float


@dataclass(frozen=True)
class Suite:
    problems: list[str]
    ranking: list[Ranked]
    cells: list[Cell]
    evaluations: list[int]
    """Where the ECDFs are read."""
    over_problems: bool
    """Whether problems are the tests' units. With few of them runs are, and the verdict is about those few alone."""
    duels: Internal[list[Duel]]

    @property
    def standing(self) -> Standing | None:
        return Standing.of(self.duels, [each.algorithm for each in self.ranking])


def _hits(dataset: Dataset) -> Callable[[str], np.ndarray]:
    """For an algorithm, [runs, targets]: when each was reached. A table knows only of its own target."""
    tables = dataset.tables
    if not dataset.traces:
        return lambda label: np.where(tables[label].solved, tables[label].evaluations, np.inf)[:, None]
    best, start = dataset.best_known, Scale(dataset).one
    start = np.where(dataset.sign * start > dataset.sign * best, start, best)

    def of(label: str) -> np.ndarray:
        targets = ((best + gap * (start - best))[tables[label].instance] for gap in TARGETS)
        return np.stack([dataset.traces[label].first_hit(each) for each in targets], axis=1)

    return of


def _budgets(datasets: Sequence[Dataset], labels: list[str], stated: Sequence[int | None]) -> list[float]:
    """The shortest run that was cut off or, where none was, the longest of the suite."""
    tables = [[dataset.tables[label] for label in labels] for dataset in datasets]
    longest = max(2, *(int(table.evaluations.max()) for own in tables for table in own))
    cut = [min(table.evaluations[table.cut_off].min(initial=longest) for table in own) for own in tables]
    return [float(max(known or found, 2)) for known, found in zip(stated, cut, strict=True)]


def _duel(a: str, b: str, units: list[dict[str, tuple[np.ndarray, np.ndarray]]], ranks: dict[str, float]) -> Duel:
    if len(units) >= FEW_INSTANCES:
        lead, p_value = stats.signed_rank_test([round(own[a][1].mean() - own[b][1].mean(), 12) for own in units])
    else:  # Each problem has the same say.
        differences = []
        for own in units:
            _, first, second = np.intersect1d(own[a][0], own[b][0], assume_unique=True, return_indices=True)
            differences.append(np.round(own[a][1][first] - own[b][1][second], 12))
        signs = np.sign(np.concatenate([each[: min(map(len, differences))] for each in differences]))
        lead, p_value = signs.sum(), sign_test(int((signs > 0).sum()), int((signs < 0).sum()))
    duel = Duel(
        a=a, b=b, instances=len(units), figure_a=ranks[a], figure_b=ranks[b], lead=ranks[b] - ranks[a], p_value=1.0
    )
    return replace(duel, p_value=p_value) if lead * duel.lead > 0 else duel


def _overall(scores: list[np.ndarray]) -> stats.Estimate:
    """The mean over problems. Its interval joins theirs, which are independent."""
    each = [stats.mean_estimate(own, bounds=(0, 1)) for own in scores]
    mean = float(np.mean([own.value for own in each]))
    if any(own.low is None or own.high is None for own in each):
        return stats.Estimate(mean)
    below, above = np.linalg.norm([(e.value - (e.low or 0), (e.high or 0) - e.value) for e in each], axis=0) / len(each)
    return stats.Estimate(mean, mean - float(below), mean + float(above))


def rank_suite(datasets: Sequence[Dataset], budgets: Sequence[int | None]) -> Suite | None:
    """Of the algorithms that ran on every problem. `budgets` are None where they are not known."""
    labels = sorted(set.intersection(*(set(dataset.labels) for dataset in datasets)))
    if not labels:
        return None
    limits = _budgets(datasets, labels, budgets)
    times = np.unique(np.rint(np.geomspace(1, max(limits), _TIMES)))
    units: list[dict[str, tuple[np.ndarray, np.ndarray]]] = []
    ecdf = {label: np.zeros(len(times)) for label in labels}
    for dataset, limit in zip(datasets, limits, strict=True):
        units.append({})
        hits_of = _hits(dataset)
        for label in labels:
            hits = hits_of(label)
            areas = np.log(limit / np.minimum(hits, limit)).mean(axis=1) / np.log(limit)
            units[-1][label] = units_of(dataset, areas, dataset.tables[label].instance)
            ecdf[label] += np.searchsorted(np.sort(hits, axis=None), np.minimum(times, limit), "right") / hits.size
    aocc = np.array([[own[label][1].mean() for label in labels] for own in units])
    ranks = np.array([stats.midranks(-row.round(12)) for row in aocc])
    mean_ranks = dict(zip(labels, ranks.mean(axis=0).tolist(), strict=True))
    ranking = [
        Ranked(
            label, mean_ranks[label], _overall([own[label][1] for own in units]), (ecdf[label] / len(units)).tolist()
        )
        for label in sorted(labels, key=mean_ranks.__getitem__)
    ]
    cells = [
        Cell(dataset.title, label, float(aocc[row, column]), float(ranks[row, column]))
        for row, dataset in enumerate(datasets)
        for column, label in enumerate(labels)
    ]
    (duels,) = decide([_duel(a, b, units, mean_ranks) for a, b in combinations(labels, 2)])
    titles = [dataset.title for dataset in datasets]
    return Suite(titles, ranking, cells, times.astype(int).tolist(), len(datasets) >= FEW_INSTANCES, duels)
