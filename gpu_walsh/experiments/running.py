"""Makes the runs of an experiment that its store lacks, a block of instances at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from gpu_walsh.data import Dataset, Instances, Runs
from gpu_walsh.data.abridging import Abridger
from gpu_walsh.data.dataset import refuse_impossible_target
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.devices import Device
from gpu_walsh.engine.algorithm import check_length
from gpu_walsh.engine.conduct import Conducts
from gpu_walsh.engine.parameters import AUTO, least_population, population_of, with_parameters
from gpu_walsh.engine.repeating import run_again
from gpu_walsh.engine.schedule import run_batches, whole_task
from gpu_walsh.engine.task import Task
from gpu_walsh.experiments.blocks import Block, blocks, make_block, ranges_covering
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.experiments.intake import Intake
from gpu_walsh.experiments.machine import Machine, refuse_too_many
from gpu_walsh.experiments.verifying import verify
from gpu_walsh.reach import restoring
from gpu_walsh.store.memory import Store

_USUAL_FILES = ("sample", "survive", "vary", "select", "climb")
_SMALL_POPULATION = 8
_LEAST_RECORDS = 12  # What a run on Kuri-Morales's pool comes to.


class _Missing:
    """Which runs of one algorithm have still to be made."""

    def __init__(self, experiment: Experiment) -> None:
        self._extent = experiment.extent
        self.cells = np.ones((len(experiment.instances), len(experiment.repeats)), bool)

    def claim(self, runs: Runs | Snapshot, among: np.ndarray | bool = True) -> np.ndarray:
        """The positions of those of these runs that were missing. They no longer are."""
        extent = self._extent
        rows = np.flatnonzero(extent.holds(runs.instance, runs.repeat) & among)
        cells = runs.instance[rows] - extent.first_instance, runs.repeat[rows] - extent.first_repeat
        rows, self.cells[cells] = rows[self.cells[cells]], False
        return rows

    def tasks(self, label: str, algorithm: object, block: Block, snapshots: list[Snapshot]) -> Iterator[Task]:
        """The runs that were under way, and then those that have not begun."""
        first, count = int(block.instances.number[0]), len(block.instances)
        for saved in snapshots:
            if len(rows := self.claim(saved, (first <= saved.instance) & (saved.instance < first + count))):
                yield Task(label, algorithm, saved.instance[rows] - first, saved.repeat[rows], saved.take(rows))
        functions, repeats = np.nonzero(self.cells[first - self._extent.first_instance :][:count])
        yield Task(label, algorithm, functions, repeats + self._extent.first_repeat)


def _check(experiment: Experiment, block: Block, is_first: bool, is_abridged: bool) -> None:
    bits = block.instances.bits
    for label, algorithm in experiment.algorithms.items():
        check_length(algorithm, label, int(bits.max()))
    if is_abridged:  # Each run's best string is still held.
        refuse_too_many(experiment.size, 3 + block.pool.words // 4)
    elif len(block.pool.links):  # A problem with structure gives about one improvement for each bit.
        refuse_too_many(experiment.size, min(int(bits.mean()), experiment.budget))
    if is_first and experiment.target is not None and experiment.instances.start == 0:
        refuse_impossible_target(block.instances, experiment.target, -1 if block.pool.maximize else 1)


def _ranges_needed(
    experiment: Experiment, missing: Sequence[_Missing], known: Instances | None, device: Device
) -> list[range]:
    """Of the instances that lack runs, or a description."""
    first, needed = experiment.instances.start, np.ones(len(experiment.instances), bool)
    if known:
        needed[known.number - first] = False
    for each in missing:
        needed |= each.cells.any(axis=1)
    least = -(-device.least_batch // len(experiment.repeats))
    return ranges_covering(experiment.problem, np.flatnonzero(needed) + first, least)


def run_experiment(experiment: Experiment, store: Store, machine: Machine, checkpoints: Sequence[int] = ()) -> Dataset:
    """Gives all its runs, abridged to any `checkpoints`. Unknown optima stay open: see Dataset.settled."""
    refuse_too_many(experiment.size, 2 + len(checkpoints) if checkpoints else _LEAST_RECORDS)
    store.admit(experiment)
    stored = store.instances()
    if earlier := store.unverified():
        verify(experiment, earlier, stored, machine.device, machine.allowance)
    known = (stored and stored.within(experiment.instances)) or None

    intake = Intake(store, Abridger(checkpoints, experiment.instances.start) if checkpoints else None)
    missing = {label: _Missing(experiment) for label in experiment.algorithms}
    for label, own in missing.items():
        for runs in store.runs(label):
            intake.keep(runs.take(own.claim(runs)), known)
    snapshots = {label: store.snapshots(label) for label, own in missing.items() if own.cells.any()}
    machine.progress(experiment.size - float(sum(np.count_nonzero(own.cells) for own in missing.values())), 0)

    described, following = [known] if known else [], set[str]()
    if ranges := _ranges_needed(experiment, list(missing.values()), known, machine.device):
        machine.device.expect(_USUAL_FILES if len(experiment.algorithms) > 2 else _USUAL_FILES[:2])
    with intake.running():
        for block in blocks(experiment.problem, experiment.seed, experiment.target, ranges):
            _check(experiment, block, is_first=not (described or stored), is_abridged=bool(checkpoints))
            if not known or (known.rows_of(block.instances.number) < 0).any():
                described.append(block.instances)
                store.save_instances(block.instances)
            tasks = [
                task
                for label, own in snapshots.items()
                for task in missing[label].tasks(label, experiment.algorithms[label], block, own)
            ]
            save = store.save_snapshot if store.keeps_snapshots else None
            setting = replace(experiment.setting(block, machine.device), save=save, following=following)
            with closing(run_batches(tasks, setting, machine.batch, machine.progress)) as batches:
                for runs in batches:
                    intake.add(runs, block.instances, runs.label in following)
    store.finish()

    instances, described = Instances.union(described), []
    joined = {label: intake.joined(label) for label in experiment.algorithms}
    dataset = Dataset.of_runs(title_of(experiment.problem), instances, joined, experiment.target)
    following |= set(filter(store.follows_budget, joined))
    return replace(experiment.key.describing(dataset), follow_budget=frozenset(following))


def beginning(experiment: Experiment, label: str, device: Device) -> Runs:
    """The first evaluations of one run. A population that is still to be searched for is taken to be small."""
    algorithm = experiment.algorithms[label]
    if population_of(algorithm) == AUTO:
        algorithm = with_parameters(algorithm, population=max(_SMALL_POPULATION, least_population(algorithm)))
    setting = experiment.setting(make_block(experiment.problem, experiment.seed, experiment.target, range(1)), device)
    task = whole_task(label, algorithm, 1, range(1))
    with restoring(algorithm):
        conduct = Conducts().of(algorithm, task.bits(setting))
        return run_again(task, setting, conduct, math.inf, 100 if experiment.in_python else 2000)
