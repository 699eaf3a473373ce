"""What gets analysed, wherever it came from: several algorithms' runs on the instances of one problem."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from gpu_walsh.engine.records import Runs
from gpu_walsh.errors import InputError

MAX_ALGORITHMS = 200
SOURCES = ("unknown", "best found", "stated", "exact")
UNKNOWN, BEST_FOUND, STATED, EXACT = range(len(SOURCES))
STATED_TOLERANCE = 1e-9
"""A stated optimum has been through decimal text, so a value within this share of it counts as equal."""


@dataclass(frozen=True, eq=False)
class Instances:
    """One entry per instance. A number that is not known is NaN."""

    name: np.ndarray
    bits: np.ndarray
    optimum: np.ndarray
    source: np.ndarray
    """How the optimum is known, as an index into SOURCES."""
    target: np.ndarray
    """The value that counts as solving the instance."""
    mean: np.ndarray
    bound: np.ndarray

    @staticmethod
    def named(names: np.ndarray, **known: np.ndarray) -> Instances:
        unknown = dict.fromkeys(("optimum", "target", "mean", "bound"), np.full(len(names), np.nan))
        return Instances(name=names, **unknown | dict.fromkeys(("bits", "source"), np.zeros(len(names), int)) | known)

    @staticmethod
    def concatenate(parts: list[Instances]) -> Instances:
        return Instances(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Instances)))

    def __len__(self) -> int:
        return len(self.name)


@dataclass(frozen=True, eq=False)
class RunTable:
    """One algorithm's runs, a row each. `instance` is a position in the study's instances."""

    instance: np.ndarray
    repeat: np.ndarray
    evaluations: np.ndarray
    """The first hit where solved, else the number spent."""
    solved: np.ndarray
    converged: np.ndarray
    best: np.ndarray

    @property
    def cut_off(self) -> np.ndarray:
        """The runs that were stopped while they could still have succeeded."""
        return ~self.solved & ~self.converged

    @staticmethod
    def of(runs: Runs, target: np.ndarray) -> RunTable:
        """With one target per run."""
        hit = runs.first_hit(target)
        solved = np.isfinite(hit)
        evaluations = np.where(solved, hit, runs.spent).astype(np.int64)
        return RunTable(runs.instance, runs.repeat, evaluations, solved, runs.converged & ~solved, runs.best)


@dataclass(frozen=True, eq=False)
class Study:
    title: str
    maximize: bool | None
    instances: Instances
    traces: dict[str, Runs] = field(default_factory=dict)
    """Each algorithm's improvements, where the source has them."""
    pilots: dict[str, Runs] = field(default_factory=dict)
    """Further runs, which only set the preset deadlines and baselines."""
    rows: dict[str, RunTable] = field(default_factory=dict)
    """In place of traces, from a source that has a row per run."""

    @property
    def labels(self) -> list[str]:
        return sorted(self.traces or self.rows)

    @property
    def sign(self) -> int:
        """Multiplying values by this makes lower better."""
        return -1 if self.maximize else 1

    @cached_property
    def tables(self) -> dict[str, RunTable]:
        made = {label: RunTable.of(runs, self.instances.target[runs.instance]) for label, runs in self.traces.items()}
        return {label: (made or self.rows)[label] for label in self.labels}

    @cached_property
    def best_found(self) -> np.ndarray:
        least = np.full(len(self.instances), np.inf)
        for runs in (*self.traces.values(), *self.pilots.values(), *self.rows.values()):
            np.fmin.at(least, runs.instance, self.sign * runs.best)  # type: ignore[attr-defined]
        return np.where(np.isfinite(least), self.sign * least, np.nan)

    @property
    def beaten(self) -> np.ndarray:
        """The instances on which a run did better than the stated optimum."""
        optimum = self.instances.optimum
        margin = self.sign * (optimum - self.best_found)
        return (self.instances.source == STATED) & (margin > STATED_TOLERANCE * np.abs(optimum))

    @property
    def best_known(self) -> np.ndarray:
        return self.sign * np.fmin(self.sign * self.instances.optimum, self.sign * self.best_found)

    def settled(self, target: float | None = None) -> Study:
        """With every optimum and target filled in: the best value found stands in for an unknown optimum."""
        own = self.instances
        stopped_short = ~np.isclose(own.target, own.optimum, rtol=2 * STATED_TOLERANCE, atol=0)
        if target is not None and (stopped_short & (self.sign * target < self.sign * own.target)).any():
            raise InputError(
                f"These runs were stopped at an easier target than {target:g}. Run them again with that one."
            )
        unknown = own.source == UNKNOWN
        optimum = np.where(unknown, self.best_found, own.optimum)
        proven = (optimum == own.bound) & (self.best_found == own.bound)
        source = np.where(proven, EXACT, np.where(unknown, BEST_FOUND, own.source))
        targets = np.where(np.isnan(own.target), optimum, own.target) if target is None else np.full(len(own), target)
        return replace(self, instances=replace(own, optimum=optimum, source=source, target=targets))
