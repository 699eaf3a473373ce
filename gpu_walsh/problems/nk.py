"""NK landscapes with a step, and their optima."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_ORDER, MAX_TERMS, PoolArrays
from gpu_walsh.problems.builders import table_pool
from gpu_walsh.problems.generator import Generator, layouts, with_exact_optimum


def table_count(bits: int, k: int, step: int) -> int:
    tables = -(-bits // step)
    if tables << k + 1 > MAX_TERMS:
        raise InputError(f"{tables:,} tables with k = {k} hold over {MAX_TERMS:,} values. Lower k or the length.")
    return tables


def nk_pool(tables: np.ndarray, layout: np.ndarray, step: int) -> PoolArrays:
    """Landscapes from tables[function, table, 2^(k+1)], with their optima. Maximised.

    Table t reads bits layout[function, t·step], …, the first most significant. Windows do not wrap: the
    last ones are shorter, and use the first entries of their tables.
    """
    functions, count, entries = tables.shape
    bits = layout.shape[1]
    widths = np.minimum(entries.bit_length() - 1, bits - step * np.arange(count))
    window_start = ragged.starts(widths)
    places = ragged.owners(window_start) * step + ragged.places(window_start)
    pool = table_pool(
        np.full(functions, bits),
        np.arange(functions + 1) * count,
        ragged.starts(np.tile(widths, functions)),
        layout[:, places].ravel(),
        tables[:, np.arange(entries) < (1 << widths)[:, None]].ravel(),
        maximize=True,
    )
    return with_exact_optimum(pool, pool.in_units(_least_sum(pool.values.reshape(functions, -1), widths, step)))


def _least_sum(values: np.ndarray, widths: np.ndarray, step: int) -> np.ndarray:
    """A dynamic programme from the first window to the last, over the bits that each shares with the next."""
    functions = len(values)
    shared = np.zeros((functions, 1), np.int64)
    for table, width in zip(np.split(values, np.cumsum(1 << widths)[:-1], axis=1), widths.tolist(), strict=True):
        sums = shared[:, :, None] + table.reshape(functions, shared.shape[1], -1)
        shared = sums.reshape(functions, 1 << min(step, width), -1).min(axis=1)
    return shared[:, 0]


@dataclass
class NK(Generator):
    """⌈bits / step⌉ tables of uniform values over windows of k + 1 bits. The defaults are NK-S3."""

    bits: int = 100
    k: int = 4
    step: int = 3
    shuffle: bool = False
    """Scatter the bits, so that neighbours in the problem are not neighbours in the genome."""
    family = "nk"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)
        self.k = whole_number("problem.k", self.k, 0, MAX_ORDER - 1)
        self.step = whole_number("problem.step", self.step, 1, MAX_BITS)
        self._tables = table_count(self.bits, self.k, self.step)

    @property
    def size(self) -> int:
        return self._tables * (4 + (2 << self.k))

    def build(self, keys: np.ndarray) -> PoolArrays:
        draws = hashing.draw(keys[:, None], 1 + np.arange(self._tables << self.k + 1))
        tables = (hashing.below(draws, 10**9) / 10**9).reshape(len(keys), self._tables, -1)
        return nk_pool(tables, layouts(keys, self.bits, self.shuffle), self.step)
