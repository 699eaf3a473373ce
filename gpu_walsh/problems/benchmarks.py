"""OneMax, LeadingOnes, Jump and LABS."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gpu_walsh.errors import whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import Formula, PoolArrays
from gpu_walsh.problems.copies import Benchmark, Copies
from gpu_walsh.problems.generator import with_exact_optimum

_LEAST_ENERGIES = (  # From 2 bits to 66, by Packebusch and Mertens's exhaustive search (2016).
    *(1, 1, 2, 2, 7, 3, 8, 12, 13, 5, 10, 6, 19, 15, 24, 32, 25, 29, 26, 26, 39, 47, 36, 36, 45, 37, 50, 62, 59, 67),
    *(64, 64, 65, 73, 82, 86, 87, 99, 108, 108, 101, 109, 122, 118, 131, 135, 140, 136, 153, 153, 166, 170, 175, 171),
    *(192, 188, 197, 205, 218, 226, 235, 207, 208, 240, 257),
)


class Code(IntEnum):
    """As in kernels/benchmarks.cuh."""

    ONES, PREFIX, PREFIX_OF_SOME, PREFIX_OF_MAJORITIES, PREFIX_AFTER_EPISTASIS, LABS, QUEENS = range(7)


def coded(copies: Copies, code: Code, data: Iterable[int], optimum: float, mean: float | None = None) -> PoolArrays:
    numbers = tuple(map(int, (code, *data)))
    formula = Formula(copies.order.shape[1], data=numbers, mean=mean, bound=optimum)
    pool = copies.formula(formula, symmetric=code == Code.ONES)
    return pool if math.isnan(optimum) else with_exact_optimum(pool, pool.bound)


def of_ones(copies: Copies, values: np.ndarray) -> PoolArrays:
    """A string with u ones scores values[u]."""
    bits = len(values) - 1
    logs = np.concatenate([[0], np.cumsum(np.log(np.arange(bits, 0, -1) / np.arange(1, bits + 1)))])
    mean = np.average(values, weights=np.exp(logs - logs.max()))
    return coded(copies, Code.ONES, values, float(values.max()), round(float(mean), 9))


def of_prefix(copies: Copies, values: np.ndarray) -> PoolArrays:
    """A string with u leading ones scores values[u]."""
    chances = 0.5 ** np.minimum(np.arange(1, len(values) + 1), len(values) - 1).clip(max=1000)
    return coded(copies, Code.PREFIX, values, float(values.max()), math.fsum(values * chances))


@dataclass
class OneMax(Benchmark):
    bits: int = 100
    family = "onemax"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)

    def build(self, keys: np.ndarray) -> PoolArrays:
        return of_ones(Copies.of(keys, self.bits), np.arange(self.bits + 1))


@dataclass
class LeadingOnes(OneMax):
    family = "leadingones"

    def build(self, keys: np.ndarray) -> PoolArrays:
        return of_prefix(Copies.of(keys, self.bits), np.arange(self.bits + 1))


@dataclass
class Jump(Benchmark):
    """With u ones: k + u, but n − u in the gap of k − 1 counts below the optimum."""

    bits: int = 20
    k: int = 3
    family = "jump"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)
        self.k = whole_number("problem.k", self.k, 1, self.bits)

    def build(self, keys: np.ndarray) -> PoolArrays:
        ones = np.arange(self.bits + 1)
        in_gap = (self.bits - self.k < ones) & (ones < self.bits)
        return of_ones(Copies.of(keys, self.bits), np.where(in_gap, self.bits - ones, self.k + ones))


@dataclass
class LABS(Benchmark):
    """The merit factor n²/2E, where E sums the squared aperiodic autocorrelations."""

    bits: int = 32
    family = "labs"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 2, MAX_BITS)

    def build(self, keys: np.ndarray) -> PoolArrays:
        pool = coded(Copies.of(keys, self.bits), Code.LABS, (), math.nan)
        known = self.bits - 2 < len(_LEAST_ENERGIES)
        return pool.with_optimum(self.bits**2 / (2 * _LEAST_ENERGIES[self.bits - 2])) if known else pool
