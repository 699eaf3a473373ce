"""Benchmarks that are one function. Its later instances are copies whose bits are flipped and shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.genomes import pack
from gpu_walsh.problems.arrays import Formula, PoolArrays
from gpu_walsh.problems.builders import table_pool, term_pool
from gpu_walsh.problems.formulas import formula_pool
from gpu_walsh.problems.generator import Generator, layouts

BENCHMARK_FAMILIES = ("jump", "labs", "leadingones", "onemax", "pbo")
"""For results folders, which name a problem by its family."""


class Benchmark(Generator):
    """Maximised."""

    bits: int
    one_function = True

    @property
    def size(self) -> int:
        return 8 * self.bits

    def keys(self, seed: int, instances: np.ndarray) -> np.ndarray:
        return super().keys(seed, instances) * (instances > 0)


@dataclass(frozen=True)
class Copies:
    """Makes one copy of a function for each key. The key 0 leaves it as it is."""

    order: np.ndarray
    """[copies, bits]: where each variable lies."""
    flips: np.ndarray
    """[copies, bits], by place in the genome."""

    @staticmethod
    def of(keys: np.ndarray, bits: int) -> "Copies":
        changed, places = keys[:, None] != 0, np.arange(bits)
        flips = hashing.below(hashing.draw(hashing.draw(keys, 1)[:, None], places), 2)
        return Copies(np.where(changed, layouts(keys, bits, shuffle=True), places), flips * changed)

    def formula(self, formula: Formula, symmetric: bool = False) -> PoolArrays:
        ordered = symmetric or (self.order == np.arange(formula.bits)).all()
        return formula_pool(formula, True, pack(self.flips), None if ordered else self.order)

    def _placed(self, scopes: Sequence[Sequence[int]]) -> tuple[np.ndarray, ...]:
        """The first four arguments of the builders, and which of the variables are flipped."""
        count, bits = self.order.shape
        variables = self.order[:, np.array([v for scope in scopes for v in scope], int)]
        link_start = ragged.starts(np.tile([len(scope) for scope in scopes], count))
        flipped = np.take_along_axis(self.flips, variables, axis=1).ravel()
        return np.full(count, bits), np.arange(count + 1) * len(scopes), link_start, variables.ravel(), flipped

    def terms(self, terms: Sequence[tuple[float, Sequence[int]]]) -> PoolArrays:
        """Each is a weight and the variables of a Walsh function."""
        bits, start, link_start, variables, flipped = self._placed([scope for _, scope in terms])
        signs = 1 - 2 * ragged.reduce(np.bitwise_xor, flipped, link_start)
        weights = signs * np.tile([float(weight) for weight, _ in terms], len(bits))
        return term_pool(bits, start, link_start, variables, weights, maximize=True)

    def tables(self, tables: Sequence[tuple[Sequence[int], np.ndarray]]) -> PoolArrays:
        """Each is its variables, the first most significant, and its entries."""
        bits, start, link_start, variables, flipped = self._placed([scope for scope, _ in tables])
        orders = np.diff(link_start)
        masks = ragged.reduce(np.add, flipped << np.repeat(orders - 1, orders) - ragged.places(link_start), link_start)
        entry_start = ragged.starts(1 << orders)
        rows = np.repeat(entry_start[:-1], 1 << orders) + (ragged.places(entry_start) ^ np.repeat(masks, 1 << orders))
        entries = np.tile(np.concatenate([table for _, table in tables]), len(bits))[rows]
        return table_pool(bits, start, link_start, variables, entries.astype(float), maximize=True)
