"""DSMGA-II (Hsu and Yu) and its two-edge form (Chen, Peng, Lu and Yu)."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Array, Batch, Population, Size

# A population can stay uneven for ever. A run is taken to be stuck after 100 generations in which no member
# gains. One in which no member even changes counts for ten.
PATIENCE, FROZEN = 100, 10


class State(NamedTuple):
    population: Population
    idle: Array


@dataclass(frozen=True)
class DSMGA2(Algorithm):
    """Learn pairwise linkage from tournament winners, then improve each member along it."""

    population: Size | str | None = "auto"
    """An experiment that has a target searches for it. Elsewhere, or with None, it is 4 per bit and at least 64."""

    two_edge: ClassVar[bool] = False
    most_bits = ops.MAX_MODEL_BITS

    def footprint(self, bits: int) -> int:
        return max(8 * bits * bits, super().footprint(bits))  # The edges.

    def start(self, batch: Batch) -> State:
        size = self.population if isinstance(self.population, int) else max(4 * batch.bits, 64)
        strings = ops.evaluate(batch, ops.uniform(batch, size))
        return State(ops.climb(batch, strings, passes=1), batch.xp.zeros(batch.runs, np.int64))

    def step(self, batch: Batch, state: State) -> State:
        population = state.population
        converged = population.fitness.min(axis=1) == population.fitness.max(axis=1)  # The mean is the best.
        batch.retire(converged | (state.idle >= PATIENCE))
        edges = ops.mutual_information(batch, ops.tournament(batch, population))
        for _ in range(max(1, batch.bits // 50)):
            population = ops.mixing_round(batch, population, edges, self.two_edge)
        stalled = (population.fitness == state.population.fitness).all(axis=1)
        frozen = (population.genomes == state.population.genomes).all(axis=(1, 2))
        return State(population, (state.idle + 1 + (FROZEN - 1) * frozen) * stalled)


@dataclass(frozen=True)
class DSMGA2TwoEdge(DSMGA2):
    """The order of bits is built for each receiver, from the edges that match its own pattern."""

    two_edge: ClassVar[bool] = True
