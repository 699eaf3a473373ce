"""Who has found the best values after so many evaluations."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import functions_of, rests_on_repeats, units_of
from gpu_walsh.analysis.verdicts import HANDICAP, Match, Measure, allowing_for_search
from gpu_walsh.data import Dataset, Source
from gpu_walsh.errors import InputError
from gpu_walsh.options.generations import generations_of
from gpu_walsh.stats import Estimate
from gpu_walsh.stats.units import instance_means

_PIECE = 2**15  # Runs at a time, so that the working arrays stay in the cache.
_RANGE = (0.0, 1.0)
_LARGEST = 1e100
_LIKE_SCALES = 2.0  # Values within this factor of one another can be averaged as they are.


class Basis(StrEnum):
    """What a regret of 0 stands for, on the instances where least is known."""

    OPTIMUM = "optimum"
    BOUND = "bound"
    BEST_FOUND = "best found"


class Scale:
    """Puts each instance's values on one scale: 0 at the best that is possible, and 1 at a random string.

    A bound stands in for an unknown optimum. Unlike the best value found, it never flatters, and does not depend on
    which algorithms ran.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, own = dataset, dataset.instances
        unknown = own.source <= Source.BEST_FOUND
        bounded = unknown & np.isfinite(own.bound)
        if (own.source == Source.EXACT).all():
            self.zero = own.optimum
        else:
            self.zero = np.where(bounded, own.bound, dataset.best_known)
        if not unknown.any():
            self.basis = Basis.OPTIMUM
        else:
            self.basis = Basis.BOUND if (bounded == unknown).all() else Basis.BEST_FOUND

    @cached_property
    def one(self) -> np.ndarray:
        """Where no run has beaten a random string's mean, the runs' first values stand for it."""
        dataset, mean = self.dataset, self.dataset.instances.mean
        usable = dataset.sign * mean > dataset.sign * self.zero
        return mean if usable.all() else np.where(usable, mean, starting_values(dataset))

    @cached_property
    def is_common(self) -> bool:
        """Whether the instances' own units are comparable."""
        widths = np.abs(self.one - self.zero)
        return self.dataset.instances.alike and not widths.max() > _LIKE_SCALES * widths.min()

    def regret(self, values: np.ndarray, instance: np.ndarray) -> np.ndarray:
        return gaps(self.dataset, values, instance, self.zero, self.one)


def gaps(dataset: Dataset, values: np.ndarray, instance: np.ndarray, zero: np.ndarray, one: np.ndarray) -> np.ndarray:
    """`zero` and `one` are by instance. A run that has no feasible value counts as the worst feasible value that any
    algorithm has met, and as 1 at least."""

    def known_gaps(own: np.ndarray, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.isfinite(own) & np.isfinite(zero[where]) & np.isfinite(one[where])
        return known, stats.normalised_regret(own[known], zero[where[known]], one[where[known]])

    found, known = np.empty(len(values)), np.empty(len(values), bool)
    for first in range(0, len(values), _PIECE):
        piece = slice(first, first + _PIECE)
        known[piece], own = known_gaps(values[piece], instance[piece])
        found[piece][known[piece]] = own
    if known.all():
        return found
    met = [(runs.value, np.repeat(runs.instance, np.diff(runs.start))) for runs in dataset.traces.values()]
    met += [(table.best, table.instance) for table in dataset.rows.values()]
    found[~known] = max(known_gaps(*each)[1].max(initial=1.0) for each in met)
    return found


def starting_values(dataset: Dataset) -> np.ndarray:
    """For each instance, the mean of its runs' first values. A table has only their last, so there it is the worst."""
    end = dataset.best_known
    if not dataset.traces:
        worst = dataset.sign * end
        for table in dataset.tables.values():
            np.fmax.at(worst, table.instance, np.where(np.isfinite(table.best), dataset.sign * table.best, np.nan))
        return dataset.sign * worst
    instance = np.concatenate([dataset.traces[label].instance for label in dataset.labels])
    first = np.concatenate([dataset.traces[label].first[1] for label in dataset.labels])
    feasible = np.isfinite(first)
    return end + instance_means(instance[feasible], first[feasible] - end[instance[feasible]], len(end))


@dataclass(frozen=True)
class Regret:
    algorithm: str
    generations: int | None
    evaluations: int
    regret: Estimate | None
    """None where it would only measure an algorithm against itself."""
    basis: Basis
    best_value: Estimate | None
    """The mean, in the problem's own units. None where some run is infeasible, or the instances differ in length."""
    gap_to_bound: float | None
    median: float
    """By the verdict's measure."""


@dataclass(frozen=True)
class Checkpoint:
    measure: Measure
    ranked: list[Regret]
    """The best mean first."""
    matches: list[Match]

    @property
    def rows(self) -> list[Regret]:
        return sorted(self.ranked, key=lambda row: row.algorithm)


class Scores:
    """Each algorithm's best values after so many evaluations. With no optimum, like values are compared as they are."""

    def __init__(self, scale: Scale, evaluations: int, searched: Collection[str] = ()) -> None:
        self.scale, self.dataset, self.evaluations, self._searched = scale, scale.dataset, evaluations, searched
        self.instance = {label: table.instance for label, table in self.dataset.tables.items()}
        self.values = {label: self._best_of(label) for label in self.instance}
        self.regrets = {label: scale.regret(self.values[label], own) for label, own in self.instance.items()}
        self.measure, self._costs = Measure.REGRET if scale.basis is Basis.OPTIMUM else Measure.GAP, self.regrets
        if self.measure is Measure.GAP and scale.is_common and all(np.isfinite(v).all() for v in self.values.values()):
            self.measure, self._costs = Measure.VALUE, {a: self.dataset.sign * own for a, own in self.values.items()}

    def _best_of(self, label: str) -> np.ndarray:
        runs = self.dataset.traces.get(label)
        if runs is None or runs.spent.max() <= self.evaluations:
            return self.dataset.tables[label].best
        return runs.best_at(self.evaluations)

    def _units(self, label: str, values: np.ndarray, runs: np.ndarray | slice = slice(None)) -> np.ndarray:
        return units_of(self.dataset, values[runs], self.instance[label][runs])

    def mean_regret(self, label: str, runs: np.ndarray | slice = slice(None)) -> Estimate:
        return stats.mean_estimate(self._units(label, self.regrets[label], runs), bounds=_RANGE)

    def row(self, label: str) -> Regret:
        values, basis = self.values[label], self.scale.basis
        best = gap = None
        if np.isfinite(values).all() and self.dataset.instances.alike:
            best = stats.mean_estimate(self._units(label, values), bounds=None)
            if basis is Basis.BOUND:
                gap = float(self._units(label, np.abs(values - self.scale.zero[self.instance[label]])).mean())
        regret = None if basis is Basis.BEST_FOUND and len(self.values) == 1 else self.mean_regret(label)
        median = float(np.median(values if self.measure is Measure.VALUE else self.regrets[label]))
        return Regret(label, generations_of(self.evaluations), self.evaluations, regret, basis, best, gap, median)

    def costs(self, label: str, rival: str, handicapped: bool = False) -> np.ndarray:
        if not handicapped:
            return self._costs[label]
        runs = self.dataset.traces[label]
        values = runs.best_at(np.maximum(self.evaluations / HANDICAP, runs.first[0]))
        if self.measure is Measure.VALUE:
            return np.nan_to_num(self.dataset.sign * values, posinf=_LARGEST)
        return self.scale.regret(values, runs.instance)

    def match(self, a: str, b: str) -> Match | None:
        return allowing_for_search(self._tested, a, b, self._searched)

    def _tested(self, a: str, b: str, handicapped: str | None) -> Match | None:
        """Its figures and its difference are in the measure's units, on the instances that both ran."""
        on = {name: functions_of(self.dataset, self.instance[name]) for name in (a, b)}
        costs = self.costs(a, b, a == handicapped), self.costs(b, a, b == handicapped)
        test = stats.permutation_test(*costs, on[a], on[b], on_repeats=rests_on_repeats(self.dataset) or None)
        if not test:
            return None
        sign, means = self.dataset.sign if self.measure is Measure.VALUE else 1, []
        for own, other in ((a, b), (b, a)):
            shared = slice(None) if np.array_equal(on[own], on[other]) else np.isin(on[own], on[other])
            means.append(sign * float(self._units(own, self._costs[own], shared).mean()))
        difference = test.difference if sign > 0 else test.difference.negated()
        return replace(Match.of(a, b, test), figure_a=means[0], figure_b=means[1], difference=difference)

    def checkpoint(self) -> Checkpoint:
        order = sorted(self.instance, key=lambda label: self._units(label, self._costs[label]).mean())
        matches = [match for pair in combinations(self.instance, 2) if (match := self.match(*pair))]
        return Checkpoint(self.measure, [self.row(label) for label in order], matches)


def scores_within(dataset: Dataset, budget: int) -> Scores | None:
    """None for a table that lacks a value, or their direction."""
    if dataset.maximize is None or any(np.isnan(table.best).any() for table in dataset.rows.values()):
        return None
    if (size := np.nan_to_num(np.abs(dataset.best_found)).max()) and not 1 / _LARGEST < size < _LARGEST:
        raise InputError(f"{dataset.title} has values beyond 10^±100. Scale them, or give their logarithms.")
    return Scores(Scale(dataset), budget)
