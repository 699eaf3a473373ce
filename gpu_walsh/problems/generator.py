"""What the generators share: instance i depends on the seed and on i alone."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.limits import MAX_FUNCTIONS
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Problem

MOST_NUMBERS = 500_000_000


class Generator(Problem):
    """A family of problems. Subclasses are dataclasses of its parameters."""

    step_numbers = 2**18
    """How much `build` is asked for at a time. Small steps keep its working arrays in the cache."""

    @abstractmethod
    def build(self, keys: np.ndarray) -> PoolArrays:
        """One instance for each key."""

    def keys(self, seed: int, instances: np.ndarray) -> np.ndarray:
        return hashing.draw(hashing.root_key(seed, f"problem/{self.family}"), instances)

    def pool(self, functions: int, seed: int = 0, first: int = 0) -> Pool:
        """Instances `first` to `first + functions − 1`."""
        functions = whole_number("functions", functions, 1, MAX_FUNCTIONS)
        if functions * self.size > MOST_NUMBERS:
            raise InputError(
                f"{functions:,} such functions are too many for one pool. "
                f"Make up to {MOST_NUMBERS // self.size:,} at a time, with first= for the later ones."
            )
        instances = np.arange(functions) + whole_number("first", first, 0, MAX_FUNCTIONS)
        keys = self.keys(seed, instances)
        step = max(1, self.step_numbers // self.size)
        parts = [self.build(keys[at : at + step]) for at in range(0, functions, step)]
        return replace(Pool.concatenate(parts) if len(parts) > 1 else Pool.of(parts[0]), instances=instances)


def with_exact_optimum(pool: PoolArrays, optimum: np.ndarray) -> PoolArrays:
    return replace(pool, given=optimum, proven=np.ones(len(pool), bool))


def layouts(keys: np.ndarray, bits: int, shuffle: bool) -> np.ndarray:
    """For each instance, where its variables lie in the genome."""
    if not isinstance(shuffle, bool):
        raise InputError(f"problem.shuffle must be true or false, not {shuffle!r}.")
    if shuffle:
        return np.argsort(hashing.draw(hashing.draw(keys, 0)[:, None], np.arange(bits)), axis=1, kind="stable")
    return np.tile(np.arange(bits), (len(keys), 1))
