"""Concatenated deceptive traps."""

from dataclasses import dataclass, replace

import numpy as np

from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.builders import table_pool
from gpu_walsh.problems.generator import Generator, layouts, with_exact_optimum


@dataclass
class Trap(Generator):
    """A block of k bits with u ones scores 1 if u = k, else (k − 1 − u) / k. Maximised.

    Without `shuffle` all instances are the same function, and differ only in their runs' random numbers.
    """

    bits: int = 100
    k: int = 5
    shuffle: bool = False
    family = "trap"

    def __post_init__(self) -> None:
        self.k = whole_number("problem.k", self.k, 1, 10)
        self.bits = whole_number("problem.bits", self.bits, self.k, MAX_BITS)
        if self.bits % self.k:
            raise InputError(
                f"problem.bits must be a multiple of the block size {self.k}: try {self.bits // self.k * self.k}."
            )

    @property
    def size(self) -> int:
        return self.bits // self.k * (4 + 2**self.k)

    def build(self, keys: np.ndarray) -> PoolArrays:
        ones = np.bitwise_count(np.arange(2**self.k)).astype(float)
        blocks = self.bits // self.k
        pool = table_pool(
            np.full(len(keys), self.bits),
            np.arange(len(keys) + 1) * blocks,
            np.arange(len(keys) * blocks + 1) * self.k,
            layouts(keys, self.bits, self.shuffle).ravel(),
            np.tile(np.where(ones == self.k, self.k, self.k - 1 - ones), len(keys) * blocks),
            maximize=True,
        )
        pool = replace(pool, scale=pool.scale * self.k)  # Whole numbers of k-ths, so that equal sums stay equal.
        return with_exact_optimum(pool, pool.bound)
