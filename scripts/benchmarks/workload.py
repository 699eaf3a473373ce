"""The job that every peer gets: one run of 50 individuals for 150 generations on each function of the pool."""

from dataclasses import dataclass

import numpy as np

import gpu_walsh as gw
from gpu_walsh import ragged

BITS, SIZE, GENERATIONS, CROSSOVER, MUTATION = 48, 50, 150, 0.9, 0.005
EVALUATIONS = SIZE * (GENERATIONS + 1)


@dataclass(frozen=True)
class Workload:
    """The pool as rectangular arrays, padded with terms of weight 0."""

    pool: gw.Pool
    counts: np.ndarray
    masks: np.ndarray
    weights: np.ndarray

    @staticmethod
    def of(functions: int) -> "Workload":
        pool = gw.random_pool(functions, seed=1)
        masks, weights = np.zeros((functions, BITS), np.uint64), np.zeros((functions, BITS))
        place = ragged.owners(pool.term_start), ragged.places(pool.term_start)
        masks[place], weights[place] = pool.masks[:, 0], pool.weights / 2**24
        return Workload(pool, np.diff(pool.term_start), masks, weights)

    def check(self, peer: str, genomes: np.ndarray, values: np.ndarray) -> None:
        """A peer's timing counts only if its answers are right, to single precision."""
        true = gw.evaluate(self.pool, np.asarray(genomes, np.uint64).reshape(len(self.pool), -1))
        if not np.abs(true - np.reshape(values, true.shape)).max() < 256:
            raise SystemExit(f"{peer} reports values that its genomes do not have.")
