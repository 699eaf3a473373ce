"""The eclectic GA, as reconstructed in docs/reference/algorithms.md."""

from dataclasses import dataclass
from typing import Annotated

from gpu_walsh import operators as ops
from gpu_walsh.engine.parameters import Check
from gpu_walsh.errors import real_number
from gpu_walsh.operators import Algorithm, Batch, Elite, InputError, Population, Size

GENES = 24  # A byte each for crossover, mutation and offspring.
MARK = (0, 255)  # The next byte is 1 in the climber's strings, so its mean is their share.


def _range(algorithm: object, name: str, value: object) -> tuple[float, ...]:
    """One number fixes the probability."""
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2:
        raise InputError(f"{name} must be one probability or a range [low, high], not {value!r}.")
    return tuple(real_number(f"{name} is a probability, so it", end, 0, 1) for end in ends)


Range = Annotated[tuple[float, float], Check(_range)]


@dataclass(frozen=True)
class EGA(Algorithm):
    """VGA whose parameters are genes, bred with the rest, and which sometimes calls on a hill climber."""

    population: Size = 50
    crossover: Range = (0.5, 1.0)
    mutation: Range = (0.001, 0.05)
    elite: Elite | None = None

    def start(self, batch: Batch) -> Population:
        genomes = ops.uniform(batch, self.population, bits=batch.bits + GENES, spare_bits=8)
        return ops.best(batch, self.population, ops.evaluate(batch, genomes))

    @ops.fused
    def step(self, batch: Batch, ranked: Population) -> Population:
        size, bits = self.population, batch.bits + GENES
        means = ops.byte_means(batch, ranked.genomes, batch.bits, [self.crossover, self.mutation, (2, 2 * size), MARK])
        crossover, mutation, offspring, marked = (means[:, gene] for gene in range(4))
        count = ops.rounded(batch, offspring)
        children = ops.cross_annular(batch, ranked.genomes, crossover, rows=2 * size, count=count, bits=bits)
        children = ops.mutate(batch, children, mutation, count=count, bits=bits)
        ranked = ops.best(batch, size, ranked.first(self.elite), ops.evaluate(batch, children, count))

        trials = ops.sometimes(batch, size, ops.clip(batch, marked, 0.05, 0.5))
        climbed = ops.walk(batch, ranked.first(1), trials)
        return ops.best(batch, size, ranked, ops.mark(batch, climbed, bits, count=trials))

    def described(self) -> dict[str, object]:
        return super().described() | {"elite": self.population if self.elite is None else self.elite}
