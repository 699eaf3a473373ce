"""The elitist GA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.algorithms.cga import CGA
from gpu_walsh.operators import Algorithm, Batch, Elite, Population


@dataclass(frozen=True)
class TGA(CGA):
    """A generation of CGA, after which the previous best replace the worst children."""

    elite: Elite = 1

    def __post_init__(self) -> None:
        Algorithm.__post_init__(self)  # Unlike CGA's, this elite may have any size.

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        return ops.keep_elite(batch, self.elite, state, super().step(batch, state))
