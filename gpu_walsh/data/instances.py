"""What is known of each instance of a problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property

import numpy as np


class Source(IntEnum):
    """How an optimum is known."""

    UNKNOWN = 0
    BEST_FOUND = 1
    STATED = 2
    EXACT = 3

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Instances:
    """One entry per instance. A number that is not known is NaN."""

    number: np.ndarray
    """Its place among the problem's instances."""
    name: np.ndarray
    bits: np.ndarray
    optimum: np.ndarray
    source: np.ndarray
    tolerance: np.ndarray
    """A value this close to a stated optimum counts as equal to it."""
    target: np.ndarray
    """The value that counts as solving the instance."""
    mean: np.ndarray
    bound: np.ndarray
    fingerprint: np.ndarray
    """Equal for copies of one function; 0 where the function was not seen."""
    feasible: np.ndarray
    """The worst value that breaks no hard constraint."""

    @staticmethod
    def named(names: np.ndarray, **known: np.ndarray) -> Instances:
        count = len(names)
        unknown = {
            "number": np.arange(count),
            "tolerance": np.zeros(count),
            "fingerprint": np.zeros(count, np.uint64),
            **dict.fromkeys(("bits", "source"), np.zeros(count, int)),
            **dict.fromkeys(("optimum", "target", "mean", "bound", "feasible"), np.full(count, np.nan)),
        }
        return Instances(name=names, **unknown | known)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: vars(self)[name] for name in COLUMNS}

    def compact(self) -> Instances:
        """The same in less memory: a constant column holds one value, and equal columns are one array."""
        found = {name: _constant(own) if _is_constant(own) else own for name, own in self.columns.items()}
        for name, like in (("name", "number"), ("target", "optimum")):
            if found[name].dtype == found[like].dtype and np.array_equal(found[name], found[like]):
                found[name] = found[like]
        return Instances(**found)

    @staticmethod
    def concatenate(parts: Sequence[Instances]) -> Instances:
        """It keeps what the parts have of compactness."""
        if len(parts) == 1:
            return parts[0]
        found, joined, count = {}, dict[tuple[int, ...], np.ndarray](), sum(map(len, parts))
        for name in COLUMNS:
            own = [part.columns[name] for part in parts]
            if (arrays := tuple(map(id, own))) not in joined:
                firsts = np.concatenate([column[:1] for column in own])
                is_constant = all(column.strides == (0,) for column in own) and _is_constant(firsts)
                joined[arrays] = _constant(firsts, count) if is_constant else np.concatenate(own)
            found[name] = joined[arrays]
        return Instances(**found)

    @staticmethod
    def union(parts: Sequence[Instances]) -> Instances:
        """Each number once, in order. The first part that has it describes it."""
        joined = Instances.concatenate(parts)
        if (joined.number[1:] > joined.number[:-1]).all():
            return joined
        return joined.take(np.unique(joined.number, return_index=True)[1])

    def take(self, rows: np.ndarray | slice) -> Instances:
        taken = {id(column): column[rows] for column in self.columns.values()}
        return Instances(**{name: taken[id(column)] for name, column in self.columns.items()})

    def within(self, numbers: range) -> Instances:
        return self.take(slice(*np.searchsorted(self.number, [numbers.start, numbers.stop])))

    def rows_of(self, numbers: np.ndarray) -> np.ndarray:
        """Where these instances are; −1 for one that is not here. The result may be `numbers` itself."""
        first, last = int(self.number[0]), int(self.number[-1])
        if last - first == len(self) - 1 and first <= numbers.min(initial=first) and numbers.max(initial=last) <= last:
            return numbers - first if first else numbers
        rows = np.searchsorted(self.number, numbers).clip(max=len(self) - 1)
        return np.where(self.number[rows] == numbers, rows, -1)

    def __len__(self) -> int:
        return len(self.name)

    @property
    def alike(self) -> bool:
        """Whether a mean of their values means anything."""
        return bool(self.bits.min() == self.bits.max())

    @cached_property
    def distinct(self) -> int:
        """How many different functions they are, as far as is known."""
        seen = self.fingerprint[self.fingerprint != 0]
        seen.sort()
        return len(self) - int(np.count_nonzero(seen[1:] == seen[:-1]))

    @cached_property
    def function(self) -> np.ndarray:
        """For each, a number from 0 that it shares with its copies."""
        keys = np.where(self.fingerprint != 0, self.fingerprint, np.arange(len(self), dtype=np.uint64))
        return np.unique(keys, return_inverse=True)[1]


COLUMNS = tuple(field.name for field in fields(Instances))


def _is_constant(column: np.ndarray) -> bool:
    return bool((column == column[0]).all() if column[0] == column[0] else (column != column).all())


def _constant(column: np.ndarray, count: int | None = None) -> np.ndarray:
    return np.broadcast_to(column[:1].copy(), count or len(column))
