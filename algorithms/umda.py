"""The univariate marginal distribution algorithm."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Elite, InputError, Population, Size


@dataclass(frozen=True)
class UMDA(Algorithm):
    """Draw each generation bit by bit from the frequencies among the last one's best, kept off 0 and 1."""

    population: Size = 50
    elite: Elite | None = None
    """How many of the best set the frequencies. By default, half."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elite == 0:
            raise InputError("elite must be at least 1: UMDA learns its frequencies from those strings.")

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, self.population))

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        selected = ops.best(batch, self.elite or (self.population + 1) // 2, state)
        margin = min(1 / batch.bits, 0.5)
        shares = ops.clip(batch, ops.frequencies(batch, selected.genomes), margin, 1 - margin)
        return ops.evaluate(batch, ops.sample(batch, shares, self.population))
