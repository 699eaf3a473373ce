"""P3's pyramid: levels of distinct strings, each with a linkage tree. Its memory grows with use."""

from dataclasses import dataclass, field

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import dense, plain_rows
from gpu_walsh.operators.climbing import improve
from gpu_walsh.operators.linkage import grow_tree
from gpu_walsh.operators.population import Population


@dataclass
class _Stack:
    """Rows that kernels append one at a time: run r has items[r, :size[r]]."""

    items: Array
    size: Array
    free: int = 0
    """Every run has at least this much room. Counting it down spares most reads from the device."""

    @staticmethod
    def empty(batch: Batch, *row_shape: int) -> "_Stack":
        return _Stack(batch.xp.zeros((batch.runs, 64, *row_shape), np.uint64), batch.xp.zeros(batch.runs, np.int64))

    def reserve(self, batch: Batch) -> None:
        if not self.free:
            used = int(self.size.max())
            if used > self.items.shape[1] * 3 // 4:
                self.items = batch.xp.concatenate([self.items, batch.xp.zeros_like(self.items)], axis=1)
            self.free = self.items.shape[1] - used
        self.free -= 1


@dataclass
class Level:
    members: _Stack
    clusters: Array
    cluster_count: Array


@dataclass
class Pyramid:
    """A level exists once any run of the batch has reached it. For the other runs it is empty."""

    seen: _Stack
    levels: list[Level] = field(default_factory=list)

    @staticmethod
    def empty(batch: Batch) -> "Pyramid":
        return Pyramid(_Stack.empty(batch))

    def add(self, batch: Batch, height: int, solution: Population, where: Array | bool = True) -> None:
        """Add each run's string to a level, unless it is anywhere in the pyramid, and rebuild that level's tree."""
        plain_rows(batch, solution.genomes)
        xp, wanted = batch.xp, batch.per_run(where, bool)
        if height == len(self.levels):
            if not wanted.any():
                return
            clusters = xp.zeros((batch.runs, 2 * batch.bits, batch.words), np.uint64)
            self.levels.append(Level(_Stack.empty(batch, batch.words), clusters, xp.zeros(batch.runs, np.int64)))
        level, added = self.levels[height], xp.empty(batch.runs, bool)
        self.seen.reserve(batch)
        level.members.reserve(batch)
        members, size = level.members.items, level.members.size
        batch.device.launch(
            "linkage",
            "remember",
            ledger=batch.ledger,
            wanted=wanted,
            genome=dense(batch, solution.genomes),
            seen=self.seen.items,
            seen_count=self.seen.size,
            members=members,
            size=size,
            added=added,
        )
        grow_tree(batch, added, members, size, level.clusters, level.cluster_count, plain=False)

    def forget(self, where: Array) -> None:
        """Empty the pyramids of these runs."""
        self.seen.size *= ~where
        for level in self.levels:
            level.members.size *= ~where
            level.cluster_count *= ~where


def mix(batch: Batch, solution: Population, level: Level) -> Population:
    """For each of the level's clusters, copy it from a member that differs there, unless that is worse."""
    return improve(
        "mixing",
        "mix",
        batch,
        solution,
        size=level.members.size,
        members=level.members.items,
        cluster_count=level.cluster_count,
        clusters=level.clusters,
    )
