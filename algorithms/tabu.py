"""Tabu search over single flips."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_walsh import operators as ops
from gpu_walsh.errors import whole_number
from gpu_walsh.operators import Algorithm, Array, Batch, Population


class State(NamedTuple):
    current: Population
    free_from: Array


@dataclass(frozen=True)
class Tabu(Algorithm):
    """Move to the best neighbour whose bit has not flipped lately. A move costs an evaluation for each neighbour."""

    tenure: int | None = None
    """By default 20 moves or a fifteenth of the length, whichever is more, but at most a quarter of the length."""

    def __post_init__(self) -> None:
        whole_number("tenure", self.tenure or 0, 0, 65_536)

    def footprint(self, bits: int) -> int:
        return max(4096, 24 * bits)

    def start(self, batch: Batch) -> State:
        return State(ops.evaluate(batch, ops.uniform(batch, 1)), batch.xp.zeros((batch.runs, batch.bits), np.int64))

    @ops.fused
    def step(self, batch: Batch, state: State) -> State:
        tenure = min(max(20, batch.bits // 15), batch.bits // 4) if self.tenure is None else self.tenure
        return State(*ops.tabu_moves(batch, state.current, state.free_from, tenure, moves=64))
