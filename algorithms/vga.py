"""The Vasconcelos GA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Elite, Population, Probability, Size


@dataclass(frozen=True)
class VGA(Algorithm):
    """The best mates with the worst, the second with the last but one, and so on. The best N of 2N survive."""

    population: Size = 50
    crossover: Probability = 0.9
    mutation: Probability = 0.005
    elite: Elite | None = None
    """How many of the best parents compete with the children. By default, all."""

    def start(self, batch: Batch) -> Population:
        return ops.best(batch, self.population, ops.evaluate(batch, ops.uniform(batch, self.population)))

    @ops.fused
    def step(self, batch: Batch, ranked: Population) -> Population:
        children = ops.cross_annular(batch, ranked.genomes, self.crossover)  # Row i with row N−1−i.
        children = ops.mutate(batch, children, self.mutation)
        return ops.best(batch, self.population, ranked.first(self.elite), ops.evaluate(batch, children))

    def described(self) -> dict[str, object]:
        return super().described() | {"elite": self.population if self.elite is None else self.elite}
