"""The self-adjusting (1+(λ,λ)) GA (Doerr, Doerr and Ebel)."""

from dataclasses import dataclass
from typing import NamedTuple

from gpu_walsh import operators as ops
from gpu_walsh.errors import real_number, whole_number
from gpu_walsh.operators import Algorithm, Array, Batch, Population


class State(NamedTuple):
    parent: Population
    size: Array
    """λ."""


@dataclass(frozen=True)
class OnePlusLambdaLambda(Algorithm):
    """Make λ mutants at rate λ/n, then cross the best of them back into the parent λ times. λ follows the 1/5 rule."""

    factor: float = 1.5
    """A gain divides λ by this. Four failures multiply it by this."""
    most_offspring: int = 1024
    """λ stays within this and the length."""

    revision = 2

    def __post_init__(self) -> None:
        real_number("factor", self.factor, 1, 100)
        object.__setattr__(self, "most_offspring", whole_number("most_offspring", self.most_offspring, 1, 65_536))

    def start(self, batch: Batch) -> State:
        return State(ops.evaluate(batch, ops.uniform(batch, 1)), batch.xp.ones(batch.runs))

    @ops.fused
    def step(self, batch: Batch, state: State) -> State:
        (parent, size), rows = state, min(batch.bits, self.most_offspring)
        count = ops.rounded(batch, size)
        flips = ops.binomial(batch, batch.bits, size / batch.bits, positive=True)
        mutants = ops.flip(batch, parent.genomes, flips, rows=rows, count=count, clear_rest=False)
        mutant = ops.best(batch, 1, ops.evaluate(batch, mutants, count, near=parent))

        crossed = ops.cross_uniform(
            batch, parent.genomes, mutant.genomes, 1 / size, rows=rows, count=count, clear_rest=False
        )
        children = ops.evaluate(batch, crossed, count, near=ops.join(batch, parent, mutant), drop_copies=True)
        child = ops.best(batch, 1, children, mutant)  # Ties go to a new string, which is how it crosses plateaus.

        gained = child.fitness[:, 0] < parent.fitness[:, 0]
        size = batch.xp.where(gained, size / self.factor, size * self.factor**0.25)
        return State(ops.best(batch, 1, child, parent), ops.clip(batch, size, 1, rows))
