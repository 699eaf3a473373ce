"""The steady-state (μ+1) EA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Population, Probability, Size


@dataclass(frozen=True)
class MuPlusOne(Algorithm):
    """Mutate a uniform parent. The child joins, and the oldest of the worst leaves."""

    population: Size = 10
    mutation: Probability | None = None
    """By default 1 / length."""
    crossover: Probability = 0.0
    """The chance of a uniform crossover with a second parent first, which makes it the (μ+1) GA."""

    def start(self, batch: Batch) -> Population:
        return ops.best(batch, self.population, ops.evaluate(batch, ops.uniform(batch, self.population)))

    @ops.fused
    def step(self, batch: Batch, population: Population) -> Population:
        parent = ops.take(batch, population, ops.integers(batch, self.population))
        child = parent.genomes
        if self.crossover:
            bias = 0.5 * ops.sometimes(batch, 1, self.crossover)
            child = ops.cross_uniform(batch, child, ops.random_parents(batch, population, 1), bias)
        flips = ops.binomial(batch, batch.bits, 1 / batch.bits if self.mutation is None else self.mutation)
        newcomer = ops.evaluate(batch, ops.flip(batch, child, flips), near=parent)
        return ops.best(batch, self.population, newcomer, population)
