"""The compact GA (Harik, Lobo and Goldberg)."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Array, Batch, Size


@dataclass(frozen=True)
class CompactGA(Algorithm):
    """Draw two strings, and move the frequencies of the bits that differ a step of 1/K towards the winner."""

    population: Size = 50
    """K: the size of the population that the frequencies stand for."""

    def footprint(self, bits: int) -> int:
        return 8 * bits

    def start(self, batch: Batch) -> Array:
        return batch.xp.full((batch.runs, batch.bits), 0.5)

    @ops.fused
    def step(self, batch: Batch, shares: Array) -> Array:
        pair = ops.evaluate(batch, ops.sample(batch, shares, 2))
        step = batch.xp.where(pair.fitness[:, :1] <= pair.fitness[:, 1:], 1.0, -1.0) / self.population
        bits, margin = ops.bits_of(batch, pair.genomes), min(1 / batch.bits, 0.5)
        return ops.clip(batch, shares + step * (bits[:, 0] - bits[:, 1]), margin, 1 - margin)
