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
        goal = self._per_record(target)
        misses = self._count(~(self.value >= goal if self.maximize else self.value <= goal))
        hit = misses < np.diff(self.start)
        first = np.full(len(self), np.inf)
        first[hit] = self.evaluation[(self.start[:-1] + misses)[hit]]
        return first

    def _per_record(self, given: ArrayLike) -> np.ndarray:
        values = np.asarray(given)
        if not values.ndim:
            return values
        if values.shape != (len(self),):
            instances, place = np.unique(self.instance, return_inverse=True)
            if values.shape != instances.shape:
                raise InputError(
                    f"Give one number, one for each of the {len(instances):,} instances, or one for each of the "
                    f"{len(self):,} runs, not {values.size:,}."
                )
            values = values[place]
        return np.repeat(values, np.diff(self.start))

    def _count(self, flags: np.ndarray) -> np.ndarray:
        return ragged.reduce(np.add, flags, self.start, np.int32)

    def _value_after(self, improvements: np.ndarray) -> np.ndarray:
        values = np.full(len(self), -np.inf if self.maximize else np.inf)
        values[improvements > 0] = self.value[(self.start[:-1] + improvements - 1)[improvements > 0]]
        return values

    def take(self, rows: np.ndarray) -> Runs:
        """The runs at these positions, or where this mask is true."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(self))):
            return self
        start, records = ragged.take(self.start, rows)
        per_run = {name: getattr(self, name)[rows] for name in (*_PER_RUN, "genome")}
        return replace(self, **per_run, start=start, evaluation=self.evaluation[records], value=self.value[records])

    @staticmethod
    def concatenate(parts: Sequence[Runs]) -> Runs:
        """All the runs, in order of instance and then repeat."""
        parts = sorted(parts, key=lambda part: (*part.instance[:1], *part.repeat[:1]))
        words = max(part.genome.shape[1] for part in parts)
        names = (*_PER_RUN, "evaluation", "value")
        joined = (
            parts[0]
            if len(parts) == 1
            else replace(
                parts[0],
                **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names},  # type: ignore[arg-type]
                genome=np.concatenate([widen(part.genome, words) for part in parts]),
                start=ragged.join([part.start for part in parts]),
            )
        )
        places = joined.places
        return joined if (places[1:] >= places[:-1]).all() else joined.take(np.argsort(places, kind="stable"))

    def without_duplicates(self) -> Runs:
        """For runs in order."""
        return self.take(np.diff(self.places, prepend=np.iinfo(np.int32).min) != 0)
