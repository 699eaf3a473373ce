"""The parameter-less population pyramid (Goldman and Punch)."""

from dataclasses import dataclass

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Array, Batch, Pyramid


@dataclass(frozen=True)
class P3(Algorithm):
    """Climb from a uniform string, then mix it with each level in turn. A strict gain earns it the next level."""

    most_bits = ops.MAX_MODEL_BITS

    def footprint(self, bits: int) -> int:
        return 4 * bits * bits  # The distances from which a tree is built.

    def start(self, batch: Batch) -> Pyramid:
        return Pyramid.empty(batch)

    def restart(self, batch: Batch, pyramid: Pyramid, due: Array) -> Pyramid:
        pyramid.forget(due)
        return pyramid

    def step(self, batch: Batch, pyramid: Pyramid) -> Pyramid:
        solution = ops.climb(batch, ops.evaluate(batch, ops.uniform(batch, 1)))
        pyramid.add(batch, 0, solution)
        for height, level in enumerate(pyramid.levels):  # New levels included.
            mixed = ops.mix(batch, solution, level)
            pyramid.add(batch, height + 1, mixed, where=mixed.fitness[:, 0] < solution.fitness[:, 0])
            solution = mixed
        return pyramid


@dataclass(frozen=True)
class FastP3(P3):
    """Fast-Efficient P3 makes the same evaluations as P3. Its own label gives it its own random numbers."""
