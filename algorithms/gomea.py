"""Black-box GOMEA with a linkage tree (Thierens and Bosman), as in the gomea package."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_walsh import operators as ops
from gpu_walsh.operators import Algorithm, Array, Batch, InputError, Population

MOST_POPULATIONS = 16


@dataclass
class Island:
    members: Population
    stalls: Array
    alive: Array
    generations: int = 0


class State(NamedTuple):
    islands: list[Island]
    """Of 2, 4, 8, … members."""
    agenda: list[tuple[str, int]]
    """What is left of this round, last first."""


@dataclass(frozen=True)
class GOMEA(Algorithm):
    """Populations that double in size take turns, each having four generations to one of the next."""

    most_bits = ops.MAX_MODEL_BITS

    def footprint(self, bits: int) -> int:
        return 4 * bits * bits  # The distances from which a tree is built.

    def start(self, batch: Batch) -> State:
        return State([], [])

    def restart(self, batch: Batch, state: State, due: Array) -> State:
        raise InputError("gomea restarts by itself, with ever larger populations. Leave the wrapper out.")

    def step(self, batch: Batch, state: State) -> State:
        islands, agenda = state
        if not agenda:
            if len(islands) < MOST_POPULATIONS:
                batch.use_stream(len(islands) + 1)
                members = ops.evaluate(batch, ops.uniform(batch, 2 << len(islands)))
                stalls = batch.xp.zeros(members.fitness.shape, np.int64)
                islands.append(Island(members, stalls, batch.xp.ones(batch.runs, bool)))
            else:
                batch.retire(~batch.xp.stack([island.alive for island in islands]).any(axis=0))
            agenda.append(("round", len(islands) - 1))
        while agenda:
            task, level = agenda.pop()
            levels = range(level + 1) if task == "round" else [level]
            if not any((islands[each].alive & batch.running).any() for each in levels):
                continue
            if task == "generation":
                self._generation(batch, islands, level)
                break
            turn = [*(("generation", each) for each in levels), *(("round", each) for each in range(level))]
            agenda += turn[::-1] * 3
        return state

    def _generation(self, batch: Batch, islands: list[Island], level: int) -> None:
        own = islands[level]
        own.generations += 1
        batch.use_stream(own.generations * MOST_POPULATIONS + level + 1)  # Other runs decide which steps are skipped.
        own.alive &= (own.members.genomes != own.members.genomes[:, :1]).any(axis=(1, 2))
        for larger in islands[level + 1 :]:
            overtaken = own.alive & (ops.mean_cost(batch, larger.members) < ops.mean_cost(batch, own.members))
            for smaller in islands[: level + 1]:
                smaller.alive = smaller.alive & ~overtaken
        with batch.only(own.alive):
            own.members, own.stalls = ops.gene_pool_mixing(batch, own.members, own.stalls)
