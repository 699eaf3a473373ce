"""Random Walsh polynomials whose terms have few bits each."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.errors import whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_TERMS, PoolArrays
from gpu_walsh.problems.builders import term_pool
from gpu_walsh.problems.generator import Generator

_MOST_ORDER = 64
_MOST_DRAWS = 100_000_000  # Terms times order. These take about 3 GB to make.


@dataclass
class Bounded(Generator):
    """Terms of uniform order 1..`order` over uniform variables, with weights uniform in ±1. Minimised."""

    bits: int = 48
    order: int = 3
    terms: int | None = None
    """By default as many as bits. Terms that happen to have the same variables are merged."""
    family = "bounded"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)
        self.order = whole_number("problem.order", self.order, 1, min(self.bits, _MOST_ORDER))
        most = min(MAX_TERMS, _MOST_DRAWS // self.order)
        self._terms = self.bits if self.terms is None else whole_number("problem.terms", self.terms, 1, most)

    @property
    def size(self) -> int:
        return self._terms * (3 + self.order // 2)

    def build(self, keys: np.ndarray) -> PoolArrays:
        term_keys = hashing.draw(keys[:, None], np.arange(self._terms)).ravel()
        orders = 1 + hashing.below(hashing.draw(term_keys, 0), self.order)
        weights = (hashing.below(hashing.draw(term_keys, 1), 2 * 10**9 + 1) - 10**9) / 10**9
        variables = hashing.distinct(hashing.draw(term_keys, 2), self.order, self.bits)
        return term_pool(
            np.full(len(keys), self.bits),
            np.arange(len(keys) + 1) * self._terms,
            ragged.starts(orders),
            variables[np.arange(self.order) < orders[:, None]],
            weights,
            maximize=False,
        )
