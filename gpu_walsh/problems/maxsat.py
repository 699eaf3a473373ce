"""Planted MAX-SAT."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.errors import real_number, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.builders import clause_pool
from gpu_walsh.problems.generator import Generator, with_exact_optimum

# How many of a clause's literals the hidden string satisfies, by the throw of a die. With these odds a
# literal is as often false as true, so counting literals says nothing about the hidden string.
_SATISFIED = np.array([1, 1, 1, 1, 2, 3])


@dataclass
class MaxSat(Generator):
    """⌊ratio · bits⌋ clauses of three variables, all satisfied by a hidden string. Maximised."""

    bits: int = 50
    ratio: float = 4.27
    family = "maxsat"

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 3, MAX_BITS)
        self.ratio = real_number("problem.ratio", self.ratio, 1 / self.bits, 100)
        self._clauses = int(round(self.ratio * self.bits, 6))

    @property
    def size(self) -> int:
        return 5 * self._clauses

    def build(self, keys: np.ndarray) -> PoolArrays:
        clause_keys = hashing.draw(keys[:, None], 1 + np.arange(self._clauses))
        variables = hashing.distinct(hashing.draw(clause_keys, 0), 3, self.bits)
        hidden = hashing.below(hashing.draw(hashing.draw(keys, 0)[:, None, None], variables), 2)
        satisfied = np.arange(3) < _SATISFIED[hashing.below(hashing.draw(clause_keys, 1), 6)][..., None]
        count = clause_keys.size
        pool = clause_pool(
            np.full(len(keys), self.bits),
            np.arange(len(keys) + 1) * self._clauses,
            np.arange(count + 1) * 3,
            (2 * variables + (hidden ^ satisfied)).ravel(),
            np.ones(count),
        )
        return with_exact_optimum(pool, pool.bound)
