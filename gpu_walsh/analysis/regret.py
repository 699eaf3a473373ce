"""Who has found the best values after so many evaluations."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import rests_on_repeats, units_of
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.verdicts import Duel, Standing
from gpu_walsh.data import Dataset, Source
from gpu_walsh.options.generations import generations_of
from gpu_walsh.stats import Estimate
from gpu_walsh.stats.units import instance_means

CONTROL = "random"
_PIECE = 2**15  # Runs at a time, so that the working arrays stay in the cache.
_RANGE = (0.0, 1.0)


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
        unknown = own.source == Source.BEST_FOUND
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
        mean = self.dataset.instances.mean
        return mean if np.isfinite(mean).all() else np.where(np.isfinite(mean), mean, starting_values(self.dataset))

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
            np.fmax.at(worst, table.instance, dataset.sign * table.best)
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


@dataclass(frozen=True)
class RegretPair:
    generations: int | None
    evaluations: int
    difference: Estimate
    """a − b."""
    duel: Inline[Duel]

    def seen_from(self, name: str) -> "RegretPair":
        if name == self.duel.a:
            return self
        return replace(self, difference=self.difference.negated(), duel=self.duel.seen_from(name))


class Scores:
    """Each algorithm's best values after so many evaluations."""

    def __init__(self, scale: Scale, evaluations: int) -> None:
        self.scale, self.dataset, self.evaluations = scale, scale.dataset, evaluations
        self._on_repeats = rests_on_repeats(self.dataset)
        self.instance = {label: table.instance for label, table in self.dataset.tables.items()}
        self.values = {label: self._best_of(label) for label in self.instance}
        self.regrets = {label: scale.regret(self.values[label], own) for label, own in self.instance.items()}
        self._by_unit = {
            label: units_of(self.dataset, self.regrets[label], own) for label, own in self.instance.items()
        }

    def _best_of(self, label: str) -> np.ndarray:
        runs = self.dataset.traces.get(label)
        if runs is None or runs.spent.max() <= self.evaluations:
            return self.dataset.tables[label].best
        return runs.best_at(self.evaluations)

    def mean_regret(self, label: str, runs: np.ndarray | slice = slice(None)) -> Estimate:
        return stats.mean_estimate(
            units_of(self.dataset, self.regrets[label][runs], self.instance[label][runs])[1], bounds=_RANGE
        )

    def row(self, label: str) -> Regret:
        values, instance, basis = self.values[label], self.instance[label], self.scale.basis
        best = gap = None
        if np.isfinite(values).all() and self.dataset.instances.alike:
            best = stats.mean_estimate(units_of(self.dataset, values, instance)[1], bounds=None)
            if basis is Basis.BOUND:
                gap = float(units_of(self.dataset, np.abs(values - self.scale.zero[instance]), instance)[1].mean())
        alone = basis is Basis.BEST_FOUND and len(self.values) == 1
        regret = None if alone else self.mean_regret(label)
        return Regret(label, generations_of(self.evaluations), self.evaluations, regret, basis, best, gap)

    def pair(self, a: str, b: str) -> RegretPair | None:
        (keys_a, first), (keys_b, second) = self._by_unit[a], self._by_unit[b]
        if not np.array_equal(keys_a, keys_b):
            keys_a, rows_a, rows_b = np.intersect1d(keys_a, keys_b, assume_unique=True, return_indices=True)
            first, second = first[rows_a], second[rows_b]
        if not len(first):
            return None
        (found,) = stats.compare_paired({"a": first, "b": second}, bounds=_RANGE)
        duel = Duel(
            a=a,
            b=b,
            instances=len(np.unique(keys_a >> 32)) if self._on_repeats else len(first),
            figure_a=float(first.mean()),
            figure_b=float(second.mean()),
            lead=-found.difference.value,
            p_value=found.p_value,
            usual_p_value=found.usual_p_value,
        )
        return RegretPair(generations_of(self.evaluations), self.evaluations, found.difference, duel)

    def pairs(self, chosen: Iterable[tuple[str, str]]) -> list[RegretPair]:
        return [pair for a, b in chosen if (pair := self.pair(a, b))]

    def checkpoint(self) -> "Checkpoint":
        labels = self.dataset.labels
        return Checkpoint([self.row(label) for label in labels], self.pairs(combinations(labels, 2)))


@dataclass(frozen=True)
class Checkpoint:
    rows: list[Regret]
    pairs: list[RegretPair]

    @property
    def duels(self) -> list[Duel]:
        return [pair.duel for pair in self.pairs]

    def judged(self, duels: list[Duel]) -> "Checkpoint":
        return replace(self, pairs=[replace(pair, duel=duel) for pair, duel in zip(self.pairs, duels, strict=True)])

    @cached_property
    def ranked(self) -> list[Regret]:
        """The lowest regret first. Where instances differ, means cannot be compared, so the duels set the order."""
        behind = dict.fromkeys((row.algorithm for row in self.rows), 0)
        for duel in self.duels:
            if duel.lead:
                behind[duel.b if duel.lead > 0 else duel.a] += 1
        return sorted(self.rows, key=lambda row: behind[row.algorithm])

    @property
    def standing(self) -> Standing | None:
        return Standing.of(self.duels, [row.algorithm for row in self.ranked])

    @property
    def against_control(self) -> Standing | None:
        """With random search in the leader's place."""
        names = [row.algorithm for row in self.ranked if row.algorithm != CONTROL]
        return Standing.of([duel for duel in self.duels if CONTROL in duel.pair], [CONTROL, *names])

    def between(self, a: str, b: str) -> RegretPair | None:
        return next((pair.seen_from(a) for pair in self.pairs if {a, b} == set(pair.duel.pair)), None)


def common_budget(dataset: Dataset) -> int:
    """The evaluations up to which every run's best value is known."""
    tables = dataset.tables.values()
    longest = max(int(table.evaluations.max()) for table in tables)
    return min(int(table.evaluations[table.cut_off].min(initial=longest)) for table in tables)
