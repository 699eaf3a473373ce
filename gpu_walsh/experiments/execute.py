"""Carries out a plan in a results folder, leaving out the runs that are there already."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gpu_walsh.devices import Device
from gpu_walsh.engine.driver import Setting
from gpu_walsh.engine.records import Runs
from gpu_walsh.engine.schedule import Progress, certain_optimum, run_batches, whole_task
from gpu_walsh.experiments.plan import Plan
from gpu_walsh.formats.results import Records
from gpu_walsh.formats.terms_file import write_terms
from gpu_walsh.problems.pool import Pool
from gpu_walsh.study import EXACT, STATED, STATED_TOLERANCE, UNKNOWN, Instances

_BLOCK_NUMBERS = 2**23  # The pool is made a block at a time, so that its size does not limit an experiment's.


def _describe(pool: Pool, target: float | None) -> Instances:
    slack = np.where(pool.exact, 0, STATED_TOLERANCE * np.abs(pool.optimum)) * np.sign(pool.scale)
    return Instances(
        name=pool.names if pool.names[0] else pool.instances,
        bits=pool.bits,
        optimum=pool.optimum,
        source=np.select([pool.exact, np.isnan(pool.optimum)], [EXACT, UNKNOWN], STATED).astype(np.uint8),
        target=pool.optimum + slack if target is None else np.full(len(pool), target),
        mean=pool.mean,
        bound=pool.bound,
    )


def _blocks(plan: Plan) -> Iterator[tuple[Pool, Instances]]:
    """While one block runs, the next is made."""

    def make(block: range) -> tuple[Pool, Instances]:
        pool = plan.problem.pool(len(block), plan.seed, block.start)
        return pool, _describe(pool, plan.questions.target)

    own, size = plan.own_functions, max(1, _BLOCK_NUMBERS // plan.problem.size)
    with ThreadPoolExecutor(1) as helper:
        ready = make(own[:size])
        for first in range(size, len(own), size):
            coming = helper.submit(make, own[first : first + size])
            yield ready
            ready = coming.result()
        yield ready


def execute(plan: Plan, folder: Path, device: Device, batch: int | None, progress: Progress) -> None:
    records, repeats = Records(folder, plan.algorithms), range(-plan.pilots, plan.repeats)
    done = {}
    for label in plan.algorithms:
        done[label] = np.zeros((len(plan.own_functions), len(repeats)), bool)
        for runs in records.load(label, repair=True):
            done[label][runs.instance - plan.own_functions.start, runs.repeat + plan.pilots] = True
        progress(float(done[label].sum()), 0)

    described = []
    for pool, instances in _blocks(plan):
        described.append(instances)
        # A characterization runs on past a stated optimum, which may be wrong. A comparison ends at its target.
        aimed = ~np.isnan(instances.target) & (plan.experiment == "compare")
        setting = Setting(
            pool, device, plan.seed, plan.budget, np.where(aimed, instances.target, certain_optimum(pool))
        )
        rows = pool.instances - plan.own_functions.start
        tasks = [
            whole_task(label, each, len(pool), repeats)[~done[label][rows].ravel()]
            for label, each in plan.algorithms.items()
        ]
        for runs in run_batches(tasks, setting, batch, progress):
            records.save_batch(runs)
    for label in plan.algorithms:
        records.save_joined(Runs.concatenate(records.load(label)))
    records.save_instances(Instances.concatenate(described))


def export_terms(plan: Plan, folder: Path) -> None:
    """Each function as a list of terms, in a file named by its number."""
    for pool, _ in _blocks(plan):
        for function, number in enumerate(pool.instances.tolist()):
            write_terms(pool, function, folder / f"{number}.txt")
