"""Algorithms on the instances of one problem."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpu_walsh.data import Dataset, Instances, Runs
from gpu_walsh.data.dataset import refuse_impossible_target
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.devices import Device
from gpu_walsh.devices.cpu import host_memory
from gpu_walsh.engine.algorithm import check_length, is_black_box
from gpu_walsh.engine.conduct import Conducts
from gpu_walsh.engine.parameters import AUTO
from gpu_walsh.engine.repeating import run_again
from gpu_walsh.engine.schedule import Progress, run_batches, whole_task
from gpu_walsh.engine.task import Setting, Task
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.blocks import Block, blocks, make_block, ranges_covering
from gpu_walsh.experiments.identity import algorithm_identity, code_of, made_from, problem_identity, title_of
from gpu_walsh.experiments.verifying import Allowance, Stale, Verifier
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reach import restoring
from gpu_walsh.store.key import Code, Identity, Key, changed_parameters
from gpu_walsh.store.manifest import refusal, stale_runs
from gpu_walsh.store.memory import Earlier, Store

CHARACTERIZE, COMPARE = "characterize", "compare"
_USUAL_FILES = ("sample", "survive", "vary", "select", "climb")
_SMALL_POPULATION = 8
_LEAST_MEMORY = 16 * 2**30
_BYTES_PER_RECORD = 68  # At the peak, with the copies that joining and analysis make, and room to spare.
_LEAST_RECORDS = 12  # What a run on Kuri-Morales's pool comes to.


def refuse_too_many(runs: int, records: int = _LEAST_RECORDS) -> None:
    """All of an experiment's improvements are held in memory. `records` is about how many one run has."""
    most = max(host_memory(), _LEAST_MEMORY) // _BYTES_PER_RECORD // max(records, _LEAST_RECORDS)
    if runs > most:
        raise InputError(
            f"This machine's memory holds about {float(f'{most:.2g}'):,.0f} such runs, not {runs:,}. "
            "Lower functions or repeats."
        )


@dataclass(frozen=True)
class Machine:
    """How runs are made. None of it changes a result."""

    device: Device
    batch: int | None = None
    progress: Progress = lambda runs, evaluations: None
    allowance: Allowance = field(default_factory=Allowance)

    @property
    def uncounted(self) -> "Machine":
        """For runs whose number is not known beforehand. Only their evaluations show as progress."""
        return replace(self, progress=lambda runs, evaluations: self.progress(0, evaluations))


@dataclass(frozen=True, eq=False)
class Experiment:
    problem: Problem
    algorithms: Mapping[str, Any]
    instances: range
    repeats: range
    """Negative ones are pilots."""
    budget: int
    seed: int = 0
    kind: str = COMPARE
    """A comparison ends a run at its target. A characterization runs on past a stated optimum, which may be wrong."""
    target: float | None = None

    @property
    def size(self) -> int:
        return len(self.instances) * len(self.repeats) * len(self.algorithms)

    @property
    def in_python(self) -> bool:
        """Whether every evaluation goes through Python."""
        black_boxes = all(is_black_box(algorithm) for algorithm in self.algorithms.values())
        return black_boxes or getattr(self.problem, "in_python", False)

    @cached_property
    def key(self) -> Key:
        return Key(self.kind, problem_identity(self.problem), self.seed, self.budget, self.target)

    @cached_property
    def identities(self) -> dict[str, Identity]:
        return {label: algorithm_identity(algorithm) for label, algorithm in self.algorithms.items()}

    def changes_to(self, label: str, stored: Identity) -> list[str]:
        present = self.identities[label]
        if "_target_" in stored:
            same = made_from(self.algorithms[label], stored) and "revision" not in present
            return [] if same else [f"algorithms.{label}"]
        return changed_parameters(stored, present, f"algorithms.{label}.")

    def present_code(self, label: str | None) -> Code:
        return code_of(self.problem if label is None else self.algorithms[label])

    def _verify(self, earlier: Earlier, store: Store, parts: Mapping[str, list[Runs]], machine: Machine) -> None:
        """The problem is checked on any stored runs, and each of these algorithms on its own."""
        known, stored = store.instances(), dict[str, list[Runs | Snapshot]]()
        for label in sorted(earlier.algorithms, key=lambda label: label not in parts):
            if label in parts or not stored:
                own: list[Runs | Snapshot] = [
                    *(parts[label] if label in parts else store.runs(label)),
                    *store.snapshots(label),
                ]
                stored |= {label: own} if own else {}
        if not stored:
            return

        def setting_for(numbers: range) -> Setting:
            return self._setting(make_block(self.problem, self.seed, self.target, numbers, known), machine.device, None)

        verifier = Verifier(self.problem, setting_for, stored, known, machine.allowance)
        try:
            verifier.check_problem(earlier.problem, self.key.problem)
            for label in sorted(stored.keys() & self.algorithms.keys()):
                verifier.check_algorithm(
                    label, self.algorithms[label], earlier.algorithms[label], self.identities[label]
                )
        except Stale as stale:
            if stale.label is None:
                raise refusal(earlier.folder, [f"the problem: {stale.evidence}"]) from None
            raise stale_runs(earlier.folder, stale.label, stale.evidence) from None

    def run(self, store: Store, machine: Machine) -> Dataset:
        """Make the runs that the store lacks. Optima that are not known stay open: see Dataset.settled."""
        store.admit(self)
        known = store.instances()
        parts = {label: store.runs(label) for label in self.algorithms}
        if earlier := store.unverified():
            self._verify(earlier, store, parts, machine)
        missing = {label: self._missing(own) for label, own in parts.items()}
        snapshots = {label: store.snapshots(label) for label in self.algorithms if missing[label].any()}
        machine.progress(self.size - float(sum(each.sum() for each in missing.values())), 0)

        numbers, described = np.arange(self.instances.start, self.instances.stop), [known] if known else []
        needed = np.any([each.any(axis=1) for each in missing.values()], axis=0)
        needed |= ~np.isin(numbers, known.number if known else [])
        if needed.any():
            machine.device.expect(_USUAL_FILES if len(self.algorithms) > 2 else _USUAL_FILES[:2])
        ranges = ranges_covering(self.problem, numbers[needed], -(-machine.device.least_batch // len(self.repeats)))
        for block in blocks(self.problem, self.seed, self.target, ranges):
            self._check(block, first=not described)
            described.append(block.instances)
            tasks = [
                task for label, own in snapshots.items() for task in self._tasks(label, block, missing[label], own)
            ]
            setting = self._setting(block, machine.device, store.save_snapshot if store.keeps_snapshots else None)
            with closing(run_batches(tasks, setting, machine.batch, machine.progress)) as batches:
                for runs in batches:
                    store.save_batch(runs)
                    parts[runs.label].append(runs)

        instances = Instances.union(described)
        joined = {label: Runs.concatenate(parts.pop(label)).without_duplicates() for label in self.algorithms}
        store.finish(instances, joined)
        asked = {label: runs.take(self._holds(runs)) for label, runs in joined.items()}
        own = instances.take(np.searchsorted(instances.number, numbers))
        return Dataset.of_runs(title_of(self.problem), own, asked, self.target)

    def beginning(self, label: str, device: Device) -> Runs:
        """The first evaluations of one run. A population that is still to be searched for is taken to be small."""
        algorithm = self.algorithms[label]
        if getattr(algorithm, "population", None) == AUTO:
            algorithm = replace(algorithm, population=max(_SMALL_POPULATION, getattr(algorithm, "elite", None) or 0))
        setting = self._setting(make_block(self.problem, self.seed, self.target, range(1)), device, None)
        task = whole_task(label, algorithm, 1, range(1))
        with restoring(algorithm):
            conduct = Conducts().of(algorithm, task.bits(setting))
            return run_again(task, setting, conduct, math.inf, 100 if self.in_python else 2000)

    def _holds(self, runs: Runs | Snapshot) -> np.ndarray:
        """Which of these runs belong to this experiment."""
        on_instances = (self.instances.start <= runs.instance) & (runs.instance < self.instances.stop)
        return on_instances & (self.repeats.start <= runs.repeat) & (runs.repeat < self.repeats.stop)

    def _cells(self, runs: Runs | Snapshot, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return runs.instance[rows] - self.instances.start, runs.repeat[rows] - self.repeats.start

    def _missing(self, stored: list[Runs]) -> np.ndarray:
        """bool[instances, repeats]."""
        missing = np.ones((len(self.instances), len(self.repeats)), bool)
        for runs in stored:
            missing[self._cells(runs, self._holds(runs))] = False
        return missing

    def _check(self, block: Block, first: bool) -> None:
        bits = block.instances.bits
        for label, algorithm in self.algorithms.items():
            check_length(algorithm, label, int(bits.max()))
        if len(block.pool.links):  # A problem with structure gives about one improvement for each bit.
            refuse_too_many(self.size, min(int(bits.mean()), self.budget))
        if first and self.target is not None and self.instances.start == 0:
            refuse_impossible_target(block.instances, self.target, -1 if block.pool.maximize else 1)

    def _setting(self, block: Block, device: Device, save: Callable[[Snapshot], None] | None) -> Setting:
        aimed = ~np.isnan(block.instances.target) & (self.kind == COMPARE)
        targets = np.where(aimed, block.instances.target, block.pool.best_possible)
        return Setting(block.pool, device, self.seed, self.budget, targets, block.instances.number, save)

    def _tasks(self, label: str, block: Block, missing: np.ndarray, snapshots: list[Snapshot]) -> Iterator[Task]:
        """The runs that were under way, and then those that have not begun. They are struck from `missing`."""
        algorithm, first, count = self.algorithms[label], int(block.instances.number[0]), len(block.instances)
        for saved in snapshots:
            rows = np.flatnonzero(self._holds(saved) & (first <= saved.instance) & (saved.instance < first + count))
            rows = rows[missing[self._cells(saved, rows)]]
            if len(rows):
                missing[self._cells(saved, rows)] = False
                yield Task(label, algorithm, saved.instance[rows] - first, saved.repeat[rows], saved.take(rows))
        functions, repeats = np.nonzero(missing[first - self.instances.start :][:count])
        yield Task(label, algorithm, functions, repeats + self.repeats.start)
