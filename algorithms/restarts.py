"""Restarts, for any algorithm."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from gpu_walsh import operators as ops
from gpu_walsh.algorithms.dsmga2 import DSMGA2
from gpu_walsh.algorithms.rhc import RHC
from gpu_walsh.engine.algorithm import check_algorithm
from gpu_walsh.errors import real_number, whole_number
from gpu_walsh.limits import MAX_BUDGET
from gpu_walsh.operators import Algorithm, Array, Batch
from gpu_walsh.operators.states import restarted, started


class State(NamedTuple):
    inner: Any
    length: Array
    """The evaluations that this attempt gets."""
    until: Array


@dataclass(frozen=True)
class Restarts(Algorithm):
    """Start afresh when the algorithm retires, or when its attempt's evaluations are spent."""

    algorithm: Any = field(default_factory=RHC)
    after: int | None = None
    """The evaluations of the first attempt. By default there is no such limit."""
    growth: float = 1.0
    """Each attempt gets so many times those of the one before."""

    def __post_init__(self) -> None:
        check_algorithm(self.algorithm, "What is restarted", steps_only=True)
        whole_number("after", 1 if self.after is None else self.after, 1, MAX_BUDGET)
        real_number("growth", self.growth, 1, 1000)
        object.__setattr__(self, "most_bits", getattr(self.algorithm, "most_bits", self.most_bits))
        own = 2 if isinstance(self.algorithm, DSMGA2) else 1  # It alone retires in the middle of a step.
        object.__setattr__(self, "revision", own + getattr(self.algorithm, "revision", 1) - 1)

    def footprint(self, bits: int) -> int:
        return int(getattr(type(self.algorithm), "footprint", Algorithm.footprint)(self.algorithm, bits))

    def start(self, batch: Batch) -> State:
        length = batch.xp.full(batch.runs, float(self.after or MAX_BUDGET))
        return State(started(batch, self.algorithm), length, ops.rounded(batch, length))

    @ops.fused
    def step(self, batch: Batch, state: State) -> State:
        with batch.up_to(state.until), batch.collecting_retirements() as retired:
            inner = self.algorithm.step(batch, state.inner)
        due, spent = reduce(or_, retired, batch.spent >= state.until), batch.spent
        inner = restarted(batch, self.algorithm, due, inner)
        length = batch.xp.where(due, batch.xp.minimum(state.length * self.growth, MAX_BUDGET), state.length)
        return State(inner, length, batch.xp.where(due, spent + ops.rounded(batch, length), state.until))
