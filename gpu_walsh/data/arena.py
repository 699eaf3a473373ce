"""The jobs of a sweep that differ only in their algorithms and seeds, pooled so that they can be compared."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gpu_walsh.data.dataset import Dataset

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"


@dataclass(frozen=True)
class Entrant:
    """One setting of one algorithm."""

    algorithm: str
    parameters: dict[str, Json]
    """Those in which the algorithm's settings differ."""
    seeds: list[int]


@dataclass(frozen=True, eq=False)
class Entry:
    """One job's runs of one setting."""

    job: str
    swept: dict[str, str]
    setting: str
    runs: np.ndarray
    """Their positions among the setting's runs."""


@dataclass(frozen=True, eq=False)
class Arena:
    group: str
    """The keys that set it apart from the sweep's other arenas."""
    dataset: Dataset
    """Its labels name the settings."""
    budget: int
    by_regret: bool
    entrants: dict[str, Entrant]
    entries: list[Entry]
    searched: frozenset[str] = frozenset()
    """The settings whose population came from a search."""
