"""The canonical GA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Elite, InputError, Population, Probability, Size


@dataclass(frozen=True)
class CGA(Algorithm):
    """Roulette, one-point crossover, mutation, full replacement."""

    population: Size = 50
    crossover: Probability = 0.9
    mutation: Probability = 0.005
    elite: Elite = 1
    """The best string is only recorded, by the driver. It takes no part in breeding."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elite != 1:
            raise InputError("elite must be 1, since CGA only records its best string. Use tga to keep an elite.")

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, self.population))

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        parents = ops.roulette(batch, state.genomes, ops.proportional_weights(batch, state))
        children = ops.cross_one_point(batch, parents, self.crossover)
        return ops.evaluate(batch, ops.mutate(batch, children, self.mutation))
