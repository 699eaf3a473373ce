"""The (1+1) EA and the (1+λ) EA."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.errors import whole_number
from gpu_walsh.operators import Algorithm, Batch, InputError, Population, Probability


@dataclass(frozen=True)
class OnePlusOne(Algorithm):
    """Flip each bit independently, and keep the best child unless it is worse."""

    mutation: Probability | None = None
    """By default 1 / length."""
    offspring: int = 1
    """λ."""
    always_flip: bool = False
    """Draw again when no bit flips, as the EA>0 does. Otherwise an unchanged child counts as an evaluation."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.always_flip, bool):
            raise InputError(f"always_flip must be true or false, not {self.always_flip!r}.")
        object.__setattr__(self, "offspring", whole_number("offspring", self.offspring, 1, 65_536))

    def footprint(self, bits: int) -> int:
        return 4096  # A step is many trials.

    def start(self, batch: Batch) -> Population:
        return ops.evaluate(batch, ops.uniform(batch, 1))

    @ops.fused
    def step(self, batch: Batch, parent: Population) -> Population:
        rate = 1 / batch.bits if self.mutation is None else self.mutation
        if self.offspring == 1:
            return ops.walk(batch, parent, trials=2048, mutation=rate, positive=self.always_flip)
        flips = ops.binomial(batch, batch.bits, rate, self.offspring, positive=self.always_flip)
        children = ops.evaluate(batch, ops.flip(batch, parent.genomes, flips), near=parent)
        return ops.best(batch, 1, children, parent)
