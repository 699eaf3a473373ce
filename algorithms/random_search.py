"""Random search: the control."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Batch


@dataclass(frozen=True)
class Random(Algorithm):
    """Uniform strings. An algorithm that cannot beat this has found nothing to exploit."""

    def start(self, batch: Batch) -> None:
        self.step(batch, None)

    @ops.fused
    def step(self, batch: Batch, state: None) -> None:
        ops.evaluate(batch, ops.uniform(batch, 64))
