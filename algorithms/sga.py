"""The statistical GA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Elite, InputError, Population, Probability, Size


@dataclass(frozen=True)
class SGA(Algorithm):
    """The elite stays. The rest are drawn bit by bit from the population's fitness-weighted frequencies."""

    population: Size = 50
    mutation: Probability = 0.005
    elite: Elite = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elite == self.population:
            raise InputError(f"elite ({self.elite}) leaves no room for new strings. Make it less than population.")

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, self.population))

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        shares = ops.frequencies(batch, state.genomes, ops.proportional_weights(batch, state))
        children = ops.mutate(batch, ops.sample(batch, shares, self.population - self.elite), self.mutation)
        return ops.keep_elite(batch, self.elite, state, ops.evaluate(batch, children))
