"""The 25 functions of IOHprofiler's PBO suite (Doerr, Ye, Horesh, Wang, Shir and Bäck 2020)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.benchmarks import LABS, Code, coded, of_ones, of_prefix
from gpu_walsh.problems.copies import Benchmark, Copies
from gpu_walsh.problems.generator import with_exact_optimum

_CHANGES = ("Dummy1", "Dummy2", "Neutrality", "Epistasis", "Ruggedness1", "Ruggedness2", "Ruggedness3")
NAMES = (
    *("OneMax", "LeadingOnes", "Linear"),
    *(base + change for base in ("OneMax", "LeadingOnes") for change in _CHANGES),
    *("LABS", "IsingRing", "IsingTorus", "IsingTriangular", "MIS", "NQueens", "ConcatenatedTrap", "NKLandscapes"),
)
_ON_A_SQUARE = (20, 21, 23)
_MODULUS = 2**31 - 1


def _uniform(count: int, seed: int) -> list[float]:
    """The suite's own random numbers: Park and Miller's generator, through a shuffling table of 32."""
    states = [seed := seed * 16807 % _MODULUS for _ in range(40)]
    table, numbers = states[:7:-1], []
    for _ in range(count):
        slot = seed // 67108865
        seed, table[slot] = table[slot], seed * 16807 % _MODULUS
        numbers.append(seed / _MODULUS)
    return numbers


def _some_places(bits: int, share: float) -> list[int]:
    places, count = list(range(bits)), int(bits * share)
    for i, number in enumerate(_uniform(count, 10_000)):
        j = int(number * bits)
        places[i], places[j] = places[j], places[i]
    return sorted(places[:count])


def _rugged(bits: int, kind: int) -> np.ndarray:
    """What each count from 0 to `bits` becomes."""
    y, rest = np.arange(bits + 1), bits % 5
    if kind == 1:
        return (y + bits % 2) // 2 + 1
    swapped = np.where(y % 2 == bits % 2, y + 1, np.maximum(y - 1, 0))
    reversed_in_fives = np.where(y < rest, rest - 1 - y, y + 4 - 2 * ((y - rest) % 5))
    return np.where(y == bits, bits, swapped if kind == 2 else reversed_in_fives)


def _epistasis(size: int) -> np.ndarray:
    """[row, i]: a block's i-th output, which is the parity of all its bits but the next. Bit j of a row is x_j."""
    rows = np.arange(2**size)[:, None]
    return np.bitwise_count(rows & ~(1 << np.arange(1, size + 1))).astype(int) % 2


def _blocks(bits: int, size: int) -> list[range]:
    return [range(first, min(first + size, bits)) for first in range(0, bits, size)]


def _ones(size: int) -> np.ndarray:
    return np.bitwise_count(np.arange(2**size)).astype(int)


def _linear(copies: Copies, weights: Iterable[tuple[int, int]]) -> PoolArrays:
    return copies.terms([term for i, weight in weights for term in ((weight / 2, ()), (-weight / 2, (i,)))])


def _agreements(copies: Copies, pairs: Iterable[tuple[int, int]]) -> PoolArrays:
    return copies.terms([term for pair in pairs for term in ((0.5, ()), (0.5, pair))])


def _torus(copies: Copies, side: int, steps: list[tuple[int, int]]) -> PoolArrays:
    cells = [(r, c) for r in range(side) for c in range(side)]
    return _agreements(
        copies, ((r * side + c, (r + a) % side * side + (c + b) % side) for r, c in cells for a, b in steps)
    )


def _independent_set(copies: Copies, bits: int) -> PoolArrays:
    half = bits // 2
    edges = {(i, i + 1) for i in range(2 * half - 1) if i != half - 1}
    edges |= {(i, i + half + 1) for i in range(half - 1)} | {(i, i + half - 1) for i in range(1, half)}
    terms: list[tuple[float, tuple[int, ...]]] = [(half, ()), *((-0.5, (i,)) for i in range(2 * half))]
    for i, j in sorted(edges):
        terms += (-half / 2, ()), (half / 2, (i,)), (half / 2, (j,)), (-half / 2, (i, j))
    return with_exact_optimum(copies.terms(terms), np.full(len(copies.order), half + half % 2, float))


def _traps(copies: Copies, bits: int) -> PoolArrays:
    def sixtieths(size: int) -> np.ndarray:
        return np.where(_ones(size) == size, size, size - 1 - _ones(size)) * 60 // size

    pool = copies.tables([(block, sixtieths(len(block))) for block in _blocks(bits, 5)])
    return replace(pool, scale=pool.scale * 60)


def _nk(copies: Copies, bits: int) -> PoolArrays:
    tables = []
    for i in range(bits):
        other, entries = int(_uniform(1, i + 1)[0] * bits), -np.array(_uniform(4, 2 * i + 2)) / bits
        tables.append(([i], entries[::3]) if other == i else ([other, i], entries))
    return copies.tables(tables)


@dataclass
class PBO(Benchmark):
    """The first instance equals ioh's."""

    function: int = 1
    bits: int = 100
    family = "pbo"

    def __post_init__(self) -> None:
        self.function = whole_number("problem.function", self.function, 1, len(NAMES))
        self.bits = whole_number("problem.bits", self.bits, 4, 64**2 if self.function == 23 else MAX_BITS)
        if self.function in _ON_A_SQUARE and math.isqrt(self.bits) ** 2 != self.bits:
            raise InputError(f"F{self.function} needs problem.bits to be a square: try {math.isqrt(self.bits) ** 2}.")

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"F{self.function} {NAMES[self.function - 1]} bits={self.bits}"

    def build(self, keys: np.ndarray) -> PoolArrays:
        if self.function == 18:
            return LABS(self.bits).build(keys)
        pool = self._copies(Copies.of(keys, self.bits))
        return pool if self.function in (22, 25) else with_exact_optimum(pool, pool.bound)

    def _copies(self, copies: Copies) -> PoolArrays:
        n, side = self.bits, math.isqrt(self.bits)
        match number := self.function:
            case 1 | 2:
                return (of_ones if number == 1 else of_prefix)(copies, np.arange(n + 1))
            case 3:
                return _linear(copies, ((i, i + 1) for i in range(n)))
            case 4 | 5:
                return _linear(copies, ((i, 1) for i in _some_places(n, 0.5 if number == 4 else 0.9)))
            case 6:
                return copies.tables([(block, _ones(3) // 2) for block in _blocks(n - n % 3, 3)])
            case 7:
                return copies.tables([(block[::-1], _epistasis(len(block)).sum(axis=1)) for block in _blocks(n, 4)])
            case 8 | 9 | 10:
                return of_ones(copies, _rugged(n, number - 7))
            case 11 | 12:
                places = _some_places(n, 0.5 if number == 11 else 0.9)
                return coded(copies, Code.PREFIX_OF_SOME, (len(places), *places), len(places), 1 - 0.5 ** len(places))
            case 13:
                return coded(copies, Code.PREFIX_OF_MAJORITIES, (), n // 3, 1 - 0.5 ** (n // 3))
            case 14:
                gains = [gain for size in (4, n % 4) for gain in _epistasis(size).cumprod(axis=1).sum(axis=1)]
                return coded(copies, Code.PREFIX_AFTER_EPISTASIS, gains, n, 1 - 0.5**n)
            case 15 | 16 | 17:
                return of_prefix(copies, _rugged(n, number - 14))
            case 19:
                return _agreements(copies, ((i, (i + 1) % n) for i in range(n)))
            case 20 | 21:
                return _torus(copies, side, [(1, 0), (0, 1), (1, 1)][: number - 18])
            case 22:
                return _independent_set(copies, n)
            case 23:
                return coded(copies, Code.QUEENS, [side], side if side > 3 else side - 1)
            case _:
                return (_traps if number == 24 else _nk)(copies, n)
