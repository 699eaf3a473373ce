"""Runs that are under way, as plain arrays from which they can go on, on any device and in any batch."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

PER_RUN = ("instance", "repeat", "spent", "limit", "best", "champion", "held")


@dataclass(frozen=True, eq=False)
class Snapshot:
    label: str
    instance: np.ndarray
    repeat: np.ndarray
    spent: np.ndarray
    limit: np.ndarray
    best: np.ndarray
    champion: np.ndarray
    held: np.ndarray
    """Which runs have a row in the state. The others have ended."""
    log: np.ndarray
    """A row for each improvement: the run's position, the evaluation and the fitness."""
    stream: int
    layout: str
    """How the state's arrays are nested, as JSON."""
    state: list[np.ndarray]
    follows_budget: bool
    """Whether the algorithm has asked for its budget."""

    def take(self, rows: np.ndarray) -> Snapshot:
        """The runs at these positions, which ascend."""
        if len(rows) == len(self.held):
            return self
        position = np.full(len(self.held), -1)
        position[rows] = np.arange(len(rows))
        log = self.log[position[self.log[:, 0]] >= 0]
        log[:, 0] = position[log[:, 0]]
        kept = position[self.held] >= 0
        per_run = {name: vars(self)[name][rows] for name in PER_RUN}
        return replace(self, **per_run, log=log, state=[array[kept] for array in self.state])
