"""Random quadratic problems."""

import math
from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.errors import InputError, real_number, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_TERMS, PoolArrays
from gpu_walsh.problems.generator import Generator
from gpu_walsh.problems.quadratic import Entries, Form, quadratic_pool


def _integers(key: np.ndarray, count: int, below: int) -> np.ndarray:
    return hashing.below(hashing.draw(hashing.draw(key, 1), np.arange(count)), below)


def _pairs(key: np.ndarray, bits: int, density: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pair j < i with this probability. Only the gaps between those that are chosen are drawn."""
    pairs = bits * (bits - 1) // 2
    enough = int(pairs * density + 12 * math.sqrt(pairs * density)) + 50
    uniform = ((hashing.draw(hashing.draw(key, 0), np.arange(enough)) >> np.uint64(11)) + 1) * 2.0**-53
    gaps = np.log(uniform) / (math.log1p(-density) if density < 1 else -math.inf)
    chosen = np.cumsum(1 + np.minimum(gaps, pairs).astype(np.int64)) - 1
    chosen = chosen[chosen < pairs]
    i = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return i, chosen - i * (i - 1) // 2


@dataclass
class _RandomGraph(Generator):
    bits: int = 100
    density: float = 0.1

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 2, MAX_BITS)
        self.density = real_number("problem.density", self.density, 1e-9, min(1, 2 * MAX_TERMS / self.bits**2))

    @property
    def size(self) -> int:
        return int(2 * self.density * self.bits**2) + 4 * self.bits


@dataclass
class MaxCut(_RandomGraph):
    """Each pair of vertices is an edge with probability `density`, of weight 1 or, if `signed`, ±1."""

    signed: bool = False
    family = "maxcut"

    def build(self, keys: np.ndarray) -> PoolArrays:
        if not isinstance(self.signed, bool):
            raise InputError(f"problem.signed must be true or false, not {self.signed!r}.")
        graphs = []
        for key in keys[:, None]:
            i, j = _pairs(key, self.bits, self.density)
            graphs.append(Entries(self.bits, i, j, 1.0 - 2 * self.signed * _integers(key, len(i), 2)))
        return quadratic_pool(graphs, Form.CUT, maximize=True)


@dataclass
class QUBO(_RandomGraph):
    """As in Beasley's bqp sets: x'Qx, maximised, where Q is symmetric with a share `density` of integers in ±100."""

    family = "qubo"

    def build(self, keys: np.ndarray) -> PoolArrays:
        matrices = []
        for key in keys[:, None]:
            i, j = _pairs(key, self.bits + 1, self.density)  # With j < i, (i − 1, j) covers the diagonal too.
            weights = (_integers(key, len(i), 201) - 100.0) * np.where(i - 1 == j, 1, 2)
            matrices.append(Entries(self.bits, i - 1, j, weights))
        return quadratic_pool(matrices, Form.QUBO, maximize=True)


@dataclass
class Ising(Generator):
    """Σ J·s·s over the neighbours on a square torus, with each J uniform in ±1. Maximised."""

    bits: int = 100
    family = "ising"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 9, MAX_BITS)
        if math.isqrt(self.bits) ** 2 != self.bits:
            raise InputError(f"problem.bits must be a square: try {math.isqrt(self.bits) ** 2}.")

    @property
    def size(self) -> int:
        return 8 * self.bits

    def build(self, keys: np.ndarray) -> PoolArrays:
        grid = np.arange(self.bits).reshape(math.isqrt(self.bits), -1)
        i, j = np.tile(grid.ravel(), 2), np.concatenate([np.roll(grid, -1, axis).ravel() for axis in (0, 1)])
        glasses = [Entries(self.bits, i, j, 1.0 - 2 * _integers(key, len(i), 2)) for key in keys[:, None]]
        return quadratic_pool(glasses, Form.ISING, maximize=True)
