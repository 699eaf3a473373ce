"""What runs leave behind: every improvement, with the evaluation at which it came."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import ragged
from gpu_walsh.errors import InputError
from gpu_walsh.genomes import widen

_PER_RUN = ("instance", "repeat", "spent", "converged")
_FLAT = (*_PER_RUN, "evaluation", "value")
ARRAYS = (*_PER_RUN, "genome", "start", "evaluation", "value")


def place_of(instance: np.ndarray, repeat: np.ndarray) -> np.ndarray:
    """A number for each run that sorts by instance and then repeat."""
    return (instance.astype(np.int64) << 32) + repeat


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """One algorithm's runs. Values are in the problem's own units."""

    label: str
    maximize: bool
    instance: np.ndarray
    repeat: np.ndarray
    spent: np.ndarray
    """Evaluations used: the budget, or fewer where the run reached its target or converged."""
    converged: np.ndarray
    """Where the algorithm ended the run itself, short of both target and budget."""
    genome: np.ndarray
    """Each run's best string, as uint64[runs, words]."""
    start: np.ndarray
    """Run i's improvements are evaluation[start[i]:start[i + 1]], and the same slice of `value`."""
    evaluation: np.ndarray
    value: np.ndarray

    def __len__(self) -> int:
        return len(self.instance)

    def __repr__(self) -> str:
        return f"<{len(self):,} runs of {self.label}>"

    @cached_property
    def best(self) -> np.ndarray:
        return self._value_after(np.diff(self.start))

    @property
    def first(self) -> tuple[np.ndarray, np.ndarray]:
        """The evaluation and the value of each run's first record."""
        return self.evaluation[self.start[:-1]], self.value[self.start[:-1]]

    @property
    def last_improvement(self) -> np.ndarray:
        return self.evaluation[self.start[1:] - 1]

    @property
    def first_on_instance(self) -> np.ndarray:
        """Which runs are the first repeats."""
        return np.diff(self.instance, prepend=-1) != 0

    @property
    def places(self) -> np.ndarray:
        """Each run's instance and repeat as one number."""
        return place_of(self.instance, self.repeat)

    def best_at(self, evaluations: ArrayLike) -> np.ndarray:
        """Each run's best value within so many evaluations: one number, or one per run or per instance."""
        return self._value_after(self._count(self.evaluation <= self._per_record(evaluations)))

    def first_hit(self, target: ArrayLike) -> np.ndarray:
        """The evaluation at which each run first reached the target (one, or one per run or per instance); else inf."""
        goal = self._per_run(target)
        hit = np.flatnonzero(self.best >= goal if self.maximize else self.best <= goal)
        hit = hit[self.start[hit + 1] > self.start[hit]]
        own, goal = self.take(hit), goal[hit] if goal.ndim else goal
        goal = own._per_record(goal)
        misses = own._count(own.value < goal if self.maximize else own.value > goal)
        first = np.full(len(self), np.inf)
        first[hit] = own.evaluation[own.start[:-1] + misses]
        return first

    def _per_run(self, given: ArrayLike) -> np.ndarray:
        values = np.asarray(given)
        if values.ndim and values.shape != (len(self),):
            instances, place = np.unique(self.instance, return_inverse=True)
            if values.shape != instances.shape:
                raise InputError(
                    f"Give one number, one for each of the {len(instances):,} instances, or one for each of the "
                    f"{len(self):,} runs, not {values.size:,}."
                )
            values = values[place]
        return values

    def _per_record(self, given: ArrayLike) -> np.ndarray:
        values = self._per_run(given)
        return np.repeat(values, np.diff(self.start)) if values.ndim else values

    def _count(self, flags: np.ndarray) -> np.ndarray:
        return ragged.reduce(np.add, flags, self.start, np.int32)

    def _value_after(self, improvements: np.ndarray) -> np.ndarray:
        if improvements.all():
            return self.value[self.start[:-1] + improvements - 1]
        values = np.full(len(self), -np.inf if self.maximize else np.inf)
        values[improvements > 0] = self.value[(self.start[:-1] + improvements - 1)[improvements > 0]]
        return values

    def take(self, rows: np.ndarray) -> Runs:
        """The runs at these positions, or where this mask is true."""
        if rows.dtype == bool:
            return self if rows.all() else self.take(np.flatnonzero(rows))
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(self))):
            return self
        start, records = ragged.take(self.start, rows)
        per_run = {name: vars(self)[name][rows] for name in (*_PER_RUN, "genome")}
        return replace(self, **per_run, start=start, evaluation=self.evaluation[records], value=self.value[records])

    @staticmethod
    def none(label: str) -> Runs:
        nothing = np.zeros(0, np.int64)
        per_run = nothing, nothing, nothing, nothing.astype(bool), np.zeros((0, 0), np.uint64)
        return Runs(label, False, *per_run, np.zeros(1, np.int64), nothing, np.zeros(0))

    @staticmethod
    def concatenate(parts: Sequence[Runs]) -> Runs:
        """All the runs, in order of instance and then repeat. If some lack their best strings, all do."""
        parts = sorted(
            [part for part in parts if len(part)] or parts, key=lambda part: (*part.instance[:1], *part.repeat[:1])
        )
        joined = parts[0]
        if len(parts) > 1:
            widths = [part.genome.shape[1] for part in parts]
            genomes = [widen(part.genome, max(widths)) if min(widths) else part.genome[:, :0] for part in parts]
            flat = {name: np.concatenate([vars(part)[name] for part in parts]) for name in _FLAT}
            start = ragged.join([part.start for part in parts])
            joined = Runs(joined.label, joined.maximize, genome=np.concatenate(genomes), start=start, **flat)
        return (
            joined if joined._are_ascending(np.greater_equal) else joined.take(np.argsort(joined.places, kind="stable"))
        )

    def _are_ascending(self, compare: np.ufunc) -> bool:
        later, earlier = self.instance[1:], self.instance[:-1]
        return bool(((later > earlier) | ((later == earlier) & compare(self.repeat[1:], self.repeat[:-1]))).all())

    def without_duplicates(self) -> Runs:
        """For runs in order."""
        if self._are_ascending(np.greater):
            return self
        return self.take(np.diff(self.places, prepend=np.iinfo(np.int32).min) != 0)
