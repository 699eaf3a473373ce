"""The two papers' experiments."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gpu_walsh.analysis.analysis import Analysis, examine
from gpu_walsh.experiments.blocks import ranges_covering
from gpu_walsh.experiments.experiment import CHARACTERIZE, COMPARE, Experiment
from gpu_walsh.formats.terms_file import write_terms
from gpu_walsh.jobs.plan import DEFAULT_GENERATIONS, Algorithms, Plan, plan
from gpu_walsh.jobs.workplace import Folder, Workplace
from gpu_walsh.problems import Walsh
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reports.publish import publish
from gpu_walsh.reports.report import Report


def _write_terms(experiment: Experiment, folder: Path) -> None:
    """Each function as a list of terms, in a file named by its number."""
    for numbers in ranges_covering(experiment.problem, np.array(experiment.instances)):
        pool = experiment.problem.pool(len(numbers), experiment.seed, numbers.start)
        for function, number in enumerate(numbers):
            write_terms(pool, function, folder / f"{number}.txt")


def carry_out(plan: Plan, place: Workplace) -> Report:
    experiment = plan.experiment
    place = replace(
        place, choice=place.choice.suited_to(len(experiment.instances) * len(experiment.repeats), experiment.in_python)
    )
    with place.store(plan) as store:
        with place.machine(experiment.size) as machine:
            study = experiment.run(store, machine)
        left_out = list(getattr(experiment.problem, "left_out", ()))
        analysis = Analysis([examine(study.settled(), plan.questions)], left_out=left_out)
        report = Report(analysis, experiment.kind, write_terms=partial(_write_terms, experiment), folder=place.folder)
        if place.folder and plan.request.shards == 1:
            publish(place.folder, report, place.outputs)
    return report


def characterize(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    functions: float | None = None,
    repeats: int = 1,
    generations: int | Sequence[int] | None = DEFAULT_GENERATIONS,
    budget: float | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    batch: int | None = None,
    shard: int = 0,
    shards: int = 1,
    folder: Folder = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Run each algorithm for a fixed time, and compare the best values. The keywords are the command's keys.

    The problem is a generator or a Pool, and by default Kuri-Morales's. A `folder` stores the runs, and a later
    call on it makes only those that are missing.
    """
    checked = plan(
        CHARACTERIZE,
        algorithms,
        Walsh() if problem is None else problem,
        functions=functions,
        repeats=repeats,
        generations=generations,
        budget=budget,
        seed=seed,
        shard=shard,
        shards=shards,
    )
    return carry_out(checked, Workplace.of(device, threads, batch, folder, export, figures))


def compare(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    functions: float | None = None,
    repeats: int = 1,
    budget: float | None = None,
    generations: int | Sequence[int] | None = None,
    seed: int = 0,
    target: float | None = None,
    deadline: float | None = None,
    baseline: float | None = None,
    total_budget: float | None = None,
    pilots: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    batch: int | None = None,
    shard: int = 0,
    shards: int = 1,
    folder: Folder = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Run each algorithm until it reaches the target or the budget, and compare the evaluations.

    The arguments are as for `characterize`.
    """
    checked = plan(
        COMPARE,
        algorithms,
        Walsh() if problem is None else problem,
        functions=functions,
        repeats=repeats,
        generations=generations,
        budget=budget,
        seed=seed,
        target=target,
        deadline=deadline,
        baseline=baseline,
        total_budget=total_budget,
        pilots=pilots,
        shard=shard,
        shards=shards,
    )
    return carry_out(checked, Workplace.of(device, threads, batch, folder, export, figures))
