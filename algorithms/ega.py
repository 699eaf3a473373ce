"""The eclectic GA, as reconstructed in docs/algorithms.md."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, InputError, Population

GENES = 24  # A byte each for crossover, mutation and offspring. The next bit marks the climber's strings.


@dataclass(frozen=True)
class EGA(Algorithm):
    """VGA whose parameters are genes, bred with the rest, and which sometimes calls on a hill climber."""

    population: int = 50
    crossover: tuple[float, float] = (0.5, 1.0)
    mutation: tuple[float, float] = (0.001, 0.05)
    elite: int | None = None

    def _checked(self, name: str, value: object) -> object:
        """The two probabilities are ranges; one number fixes them."""
        if name not in ("crossover", "mutation"):
            return super()._checked(name, value)
        ends = value if isinstance(value, list | tuple) else (value, value)
        if len(ends) != 2:
            raise InputError(f"{name} must be one probability or a range [low, high], not {value!r}.")
        return super()._checked(name, ends[0]), super()._checked(name, ends[1])

    def start(self, batch: Batch) -> Population:
        genomes = ops.uniform(batch, self.population, bits=batch.bits + GENES, spare_bits=8)
        return ops.best(batch, self.population, ops.evaluate(batch, genomes))

    def step(self, batch: Batch, ranked: Population) -> Population:
        xp, size, bits = batch.xp, self.population, batch.bits + GENES
        means = ops.byte_means(batch, ranked.genomes, first=batch.bits, fields=4)
        crossover, mutation, offspring = (
            low + means[:, gene] * ((high - low) / 255)
            for gene, (low, high) in enumerate([self.crossover, self.mutation, (2, 2 * size)])
        )
        count = xp.rint(offspring).astype(np.int64)
        children = ops.cross_annular(batch, ranked.genomes, crossover, rows=2 * size, count=count, bits=bits)
        children = ops.mutate(batch, children, mutation, count=count, bits=bits)
        ranked = ops.best(batch, size, ranked.first(self.elite), ops.evaluate(batch, children, count))

        climbs = ops.random(batch)[:, 0] < xp.clip(means[:, 3], 0.05, 0.5)
        climbed = ops.walk(batch, ranked.first(1), trials=climbs * size)
        climbed.genomes[:, 0, bits // 64] |= np.uint64(1 << bits % 64)
        fitness = xp.where(climbs[:, None], climbed.fitness, ops.WORST)
        return ops.best(batch, size, ranked, Population(climbed.genomes, fitness))
