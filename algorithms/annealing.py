"""Simulated annealing."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_walsh import operators as ops
from gpu_walsh.errors import real_number
from gpu_walsh.operators import Algorithm, Array, Batch, Population

PROBES = 64
WARMTH = 0.35  # Times a flip's typical effect. Spin glasses and cuts begin to freeze a little above this.


class State(NamedTuple):
    current: Population
    first_temperature: Array


@dataclass(frozen=True)
class Annealing(Algorithm):
    """Metropolis sweeps, cooling geometrically over the whole budget. Each proposed flip is one evaluation."""

    temperature: float | None = None
    """At the start, in the problem's own units. By default it is set from 64 trial flips, which count."""
    cooling: float = 0.17
    """The last temperature as a share of the first."""

    def __post_init__(self) -> None:
        real_number("temperature", self.temperature or 0, 0, 1e300)
        real_number("cooling", self.cooling, 1e-300, 1)

    def footprint(self, bits: int) -> int:
        return 4096  # A step is many trials.

    def start(self, batch: Batch) -> State:
        xp, current = batch.xp, ops.evaluate(batch, ops.uniform(batch, 1))
        if self.temperature is not None:
            return State(current, xp.full(batch.runs, float(self.temperature)))
        neighbours = ops.evaluate(batch, ops.flip(batch, current.genomes, 1, rows=PROBES), near=current)
        after, before = ops.costs(batch, neighbours), ops.costs(batch, current)
        feasible = (after < np.inf) & (before < np.inf)
        changes = xp.where(feasible, after, 0.0) - xp.where(feasible, before, 0.0)
        squares = sum(changes[:, probe] ** 2 for probe in range(PROBES))  # In this order on every device.
        return State(current, WARMTH * xp.sqrt(squares / PROBES))

    @ops.fused
    def step(self, batch: Batch, state: State) -> State:
        temperature = state.first_temperature * batch.xp.exp(batch.spent * (math.log(self.cooling) / batch.budget))
        return State(ops.sweep(batch, state.current, temperature), state.first_temperature)
