"""The (1+λ) EA with two self-adjusting rates (Doerr, Gießen, Witt and Yang)."""

from dataclasses import dataclass
from typing import NamedTuple

from gpu_walsh import operators as ops
from gpu_walsh.errors import whole_number
from gpu_walsh.operators import Algorithm, Array, Batch, Population


class State(NamedTuple):
    parent: Population
    strength: Array
    """r."""


@dataclass(frozen=True)
class TwoRate(Algorithm):
    """Half of the children mutate at r/2n and half at 2r/n. Three times in four, r moves to the winner's side."""

    offspring: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "offspring", whole_number("offspring", self.offspring, 2, 65_536))

    def start(self, batch: Batch) -> State:
        return State(ops.evaluate(batch, ops.uniform(batch, 1)), batch.xp.full(batch.runs, 2.0))

    @ops.fused
    def step(self, batch: Batch, state: State) -> State:
        (parent, strength), xp, coins = state, batch.xp, ops.random(batch, 2)
        # Ties go to the earlier child, so a coin says which rate comes first.
        factors = xp.where((xp.arange(self.offspring) % 2 == 0) == (coins[:, :1] < 0.5), 0.5, 2.0)
        rates = factors * strength[:, None] / batch.bits
        flips = ops.binomial(batch, batch.bits, rates, self.offspring, positive=True)
        children = ops.evaluate(batch, ops.flip(batch, parent.genomes, flips), near=parent)

        winner = xp.take_along_axis(factors, children.fitness.argmin(axis=1)[:, None], axis=1)[:, 0]
        strength = strength * xp.where(coins[:, 1] < 0.75, winner, 1 / winner)
        return State(ops.best(batch, 1, children, parent), ops.clip(batch, strength, 2, max(batch.bits / 4, 2)))
