"""What gets analysed, wherever it came from: several algorithms' runs on the instances of one problem."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gpu_walsh.data.instances import Instances, Source
from gpu_walsh.data.runs import Runs
from gpu_walsh.errors import InputError


@dataclass(frozen=True, eq=False)
class RunTable:
    """One algorithm's runs, a row each. `instance` is a position in the dataset's instances."""

    instance: np.ndarray
    repeat: np.ndarray
    evaluations: np.ndarray
    """The first hit where solved, else the number spent."""
    solved: np.ndarray
    converged: np.ndarray
    best: np.ndarray

    @property
    def cut_off(self) -> np.ndarray:
        """The runs that were stopped while they could still have succeeded."""
        return ~self.solved & ~self.converged

    def take(self, rows: np.ndarray | slice) -> RunTable:
        return RunTable(**{name: column[rows] for name, column in vars(self).items()})

    @staticmethod
    def of(runs: Runs, target: np.ndarray) -> RunTable:
        """With one target per run."""
        hit = runs.first_hit(target)
        solved = np.isfinite(hit)
        evaluations = runs.spent.astype(np.int64)
        evaluations[solved] = hit[solved]
        return RunTable(runs.instance, runs.repeat, evaluations, solved, runs.converged & ~solved, runs.best)


@dataclass(frozen=True, eq=False)
class Dataset:
    title: str
    maximize: bool | None
    instances: Instances
    traces: dict[str, Runs] = field(default_factory=dict)
    """Each algorithm's improvements, where the source has them."""
    pilots: dict[str, Runs] = field(default_factory=dict)
    """Further runs, which only set the preset deadlines and baselines."""
    rows: dict[str, RunTable] = field(default_factory=dict)
    """In place of traces, from a source that has a row per run."""
    target: float | None = None
    """The value that the user asked runs to reach, in place of the optimum."""
    family: str | None = None
    """That of the problem, where we ran it."""
    function: str | None = None
    """The same for the problems that differ only in their size, where that is known."""
    size: str = ""
    """The dimension that a table states."""
    follow_budget: frozenset[str] = frozenset()
    """The algorithms that have asked for their budget, as a schedule does."""

    @staticmethod
    def of_runs(
        title: str,
        instances: Instances,
        runs: Mapping[str, Runs],
        target: float | None = None,
    ) -> Dataset:
        """From runs that name their instances by number, and in which pilots have negative repeats."""
        traces, pilots = {}, {}
        for label in sorted(runs):
            own = replace(runs[label], label=label, instance=instances.rows_of(runs[label].instance))
            traces[label] = own.take(own.repeat >= 0)
            if len(traces[label]) < len(own):
                pilots[label] = own.take(own.repeat < 0)
        return Dataset(title, own.maximize, instances, traces, pilots, target=target)

    @property
    def labels(self) -> list[str]:
        return sorted(self.traces or self.rows)

    @property
    def sign(self) -> int:
        """Multiplying values by this makes lower better."""
        return -1 if self.maximize else 1

    @cached_property
    def tables(self) -> dict[str, RunTable]:
        made = {label: RunTable.of(runs, self.instances.target[runs.instance]) for label, runs in self.traces.items()}
        return {label: (made or self.rows)[label] for label in self.labels}

    @cached_property
    def best_found(self) -> np.ndarray:
        """By the scored runs, on the instance or on any copy of it."""
        least = np.full(len(self.instances), np.inf)
        for runs in (*self.traces.values(), *self.rows.values()):
            costs = self.sign * runs.best  # type: ignore[attr-defined]
            costs[np.isnan(costs)] = np.inf
            np.minimum.at(least, runs.instance, costs)  # type: ignore[attr-defined]
        if self.instances.distinct < len(self.instances):
            np.minimum.at(shared := np.full(len(least), np.inf), self.instances.function, least)
            least = shared[self.instances.function]
        least[np.isinf(least)] = np.nan
        return np.multiply(least, self.sign, out=least)

    @property
    def beaten(self) -> np.ndarray:
        """The instances on which a run did better than the stated optimum."""
        own = self.instances
        if not (stated := own.source == Source.STATED).any():
            return stated
        return stated & (self.sign * (own.optimum - self.best_found) > own.tolerance)

    @property
    def best_known(self) -> np.ndarray:
        better = np.fmax if self.maximize else np.fmin
        return better(self.instances.optimum, self.best_found)

    @property
    def target_known(self) -> bool:
        """False where the best value found stands in for an optimum. Reaching that is not solving anything."""
        return self.target is not None or not (self.instances.source == Source.BEST_FOUND).any()

    def _proves_optima(self) -> bool:
        """Whether a run has reached a stated optimum that is also a bound."""
        own = self.instances
        bounded = (own.optimum == own.bound) & (own.source != Source.EXACT)
        return bool(bounded.any() and (bounded & (self.best_found == own.bound)).any())

    def settled(self, target: float | None = None) -> Dataset:
        """With every optimum and target filled in: the best value found stands in for an unknown optimum."""
        own = self.instances
        if target is not None:
            refuse_impossible_target(own, target, self.sign)
            stopped_short = np.abs(own.target - own.optimum) > 2 * own.tolerance
            stopped_short |= np.isnan(own.optimum) & ~np.isnan(own.target)
            if (stopped_short & (self.sign * target < self.sign * own.target)).any():
                raise InputError(
                    f"These runs were stopped at an easier target than {target:g}. Run them again with that one."
                )
        unknown = own.source == Source.UNKNOWN
        if target is None and not unknown.any() and not np.isnan(own.target).any() and not self._proves_optima():
            return self
        optimum = np.where(unknown, self.best_found, own.optimum)
        proven = (optimum == own.bound) & (self.best_found == own.bound)
        source = np.where(proven, Source.EXACT, np.where(unknown, Source.BEST_FOUND, own.source))
        targets = np.where(np.isnan(own.target), optimum, own.target) if target is None else np.full(len(own), target)
        instances = replace(own, optimum=optimum, source=source, target=targets)
        return replace(self, instances=instances, target=self.target if target is None else target)


def best_possible(instances: Instances) -> np.ndarray:
    """For each instance, a value that no string passes; NaN where none is known."""
    return np.where(instances.source == Source.EXACT, instances.optimum, instances.bound)


def refuse_impossible_target(instances: Instances, target: float, sign: int) -> None:
    limits = best_possible(instances)
    if (sign * target < sign * limits).all():
        raise InputError(
            f"The target {target:.15g} cannot be reached: no string passes {sign * (sign * limits).min():.15g} on "
            f"these instances. The problem is {'maximised' if sign < 0 else 'minimised'}: set an easier target."
        )
