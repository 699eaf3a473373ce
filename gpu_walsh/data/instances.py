"""What is known of each instance of a problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum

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

    @staticmethod
    def concatenate(parts: Sequence[Instances]) -> Instances:
        return Instances(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Instances)))

    @staticmethod
    def union(parts: Sequence[Instances]) -> Instances:
        """Each number once, in order. The first part that has it describes it."""
        joined = Instances.concatenate(parts)
        if (np.diff(joined.number) > 0).all():
            return joined
        return joined.take(np.unique(joined.number, return_index=True)[1])

    def take(self, rows: np.ndarray) -> Instances:
        return Instances(*(getattr(self, f.name)[rows] for f in fields(Instances)))

    def __len__(self) -> int:
        return len(self.name)

    @property
    def alike(self) -> bool:
        """Whether a mean of their values means anything."""
        return bool(self.bits.min() == self.bits.max())

    @property
    def distinct(self) -> int:
        """How many different functions they are, as far as is known."""
        seen = np.sort(self.fingerprint[self.fingerprint != 0])
        return len(self) - int(np.count_nonzero(seen[1:] == seen[:-1]))
