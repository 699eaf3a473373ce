"""The random mutation hill climber."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Elite, InputError, Population, Size


@dataclass(frozen=True)
class RHC(Algorithm):
    """Flip one uniform bit, and keep the change unless it is worse. No restarts."""

    population: Size = 1
    elite: Elite = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.population, self.elite) != (1, 1):
            raise InputError("population and elite must be 1, since RHC keeps one string. Use repeats for more runs.")

    def footprint(self, bits: int) -> int:
        return 4096  # A step is many trials.

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, 1))

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        return ops.walk(batch, state, trials=2048)
