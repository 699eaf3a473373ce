"""The fast GA (Doerr, Le, Makhmara and Nguyen), in IOHprofiler's form."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.errors import real_number
from gpu_walsh.operators import Algorithm, Batch, Population


@dataclass(frozen=True)
class FastGA(Algorithm):
    """Flip k bits, where k follows a power law up to half the length, and keep the child unless it is worse."""

    exponent: float = 1.5

    def __post_init__(self) -> None:
        real_number("exponent", self.exponent, 0, 50)

    def footprint(self, bits: int) -> int:
        return 4096  # A step is many trials.

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, 1))

    @ops.fused
    def step(self, batch: Batch, parent: Population) -> Population:
        return ops.walk(batch, parent, trials=2048, flips=ops.power_weights(batch.bits // 2, self.exponent))
