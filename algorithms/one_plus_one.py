"""The (1+1) EA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch, Population


@dataclass(frozen=True)
class OnePlusOne(Algorithm):
    """Flip each bit independently, and keep the child unless it is worse. An unchanged child counts too."""

    mutation: float | None = None
    """By default 1 / length."""

    def footprint(self, bits: int) -> int:
        return 4096  # A step is many trials.

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, 1))

    @ops.fused
    def step(self, batch: Batch, state: Population) -> Population:
        return ops.walk(batch, state, trials=2048, mutation=1 / batch.bits if self.mutation is None else self.mutation)
