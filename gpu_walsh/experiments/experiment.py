"""Algorithms on the instances of one problem."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gpu_walsh.devices import Device
from gpu_walsh.engine.algorithm import is_black_box
from gpu_walsh.engine.task import Setting
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.blocks import Block
from gpu_walsh.experiments.identity import (
    algorithm_identity,
    code_of,
    functions_in,
    made_from,
    problem_identity,
    target_of,
)
from gpu_walsh.options import Kind
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reach import FilesRead
from gpu_walsh.store.claiming import refusal, stale_runs
from gpu_walsh.store.key import Code, Identity, Key, changed_parameters
from gpu_walsh.store.manifest import Extent


@dataclass(frozen=True, eq=False)
class Experiment:
    problem: Problem
    algorithms: Mapping[str, object]
    instances: range
    repeats: range
    """Negative ones are pilots."""
    budget: int
    seed: int = 0
    kind: Kind = Kind.COMPARE
    """A comparison ends a run at its target. A characterization runs on past a stated optimum, which may be wrong."""
    target: float | None = None
    searched: tuple[str, ...] = ()
    """The algorithms whose population was found by a search."""

    @property
    def size(self) -> int:
        return self.extent.size * len(self.algorithms)

    @property
    def extent(self) -> Extent:
        return Extent.of(self.budget, self.instances, self.repeats)

    @property
    def in_python(self) -> bool:
        """Whether every evaluation goes through Python."""
        return self.problem.in_python or all(map(is_black_box, self.algorithms.values()))

    @cached_property
    def key(self) -> Key:
        return Key(self.kind.value, problem_identity(self.problem), self.seed, self.budget, self.target)

    @cached_property
    def identities(self) -> dict[str, Identity]:
        return {label: algorithm_identity(algorithm) for label, algorithm in self.algorithms.items()}

    def setting(self, block: Block, device: Device) -> Setting:
        aimed = ~np.isnan(block.instances.target) & (self.kind is Kind.COMPARE)
        targets = np.where(aimed, block.instances.target, block.pool.best_possible)
        return Setting(block.pool, device, self.seed, self.budget, targets, block.instances.number)

    # What follows is for its store: see store.memory.Applicant.

    def _part(self, label: str | None) -> object:
        return self.problem if label is None else self.algorithms[label]

    def changes_to(self, label: str, stored: Identity) -> list[str]:
        present = self.identities[label]
        if "_target_" in stored:
            same = made_from(self.algorithms[label], stored) and "revision" not in present
            return [] if same else [f"algorithms.{label}"]
        return changed_parameters(stored, present, f"algorithms.{label}.")

    def present_code(self, label: str | None) -> Code:
        return code_of(self._part(label))

    @cached_property
    def _files(self) -> dict[str | None, FilesRead]:
        return {label: FilesRead(functions_in(self._part(label))) for label in (None, *self.algorithms)}

    def files_read(self, label: str | None) -> dict[str, str | None]:
        return self._files[label].digests()

    def stale(self, folder: Path, label: str | None, evidence: str) -> InputError:
        if label is None:
            return refusal(folder, [f"the problem: {evidence}"])
        return stale_runs(folder, label, evidence, target_of(self.algorithms[label]))
