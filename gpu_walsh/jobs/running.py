"""Characterizing and comparing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.analysis.analysis import Analysis
from gpu_walsh.analysis.questions import MARGIN
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.blocks import ranges_covering
from gpu_walsh.experiments.experiment import CHARACTERIZE, COMPARE, Experiment
from gpu_walsh.formats.terms_file import write_terms
from gpu_walsh.jobs.findings import findings_of
from gpu_walsh.jobs.plan import CAP, DEFAULT_GENERATIONS, Algorithms, Plan, plan
from gpu_walsh.jobs.studies import run_suite
from gpu_walsh.jobs.suites import problems_of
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
    place = place.suited_to([experiment])
    if "terms" in place.outputs.exports and experiment.problem.pool(1, experiment.seed, 0).formula:
        raise InputError("This function is given as code, and has no list of terms. Leave terms out of export.")
    with place.held():
        with place.machine(0 if plan.request.grown else experiment.size) as machine:
            findings = findings_of(plan, place, machine)
        analysis = Analysis([findings], left_out=list(getattr(experiment.problem, "left_out", ())))
        terms = partial(
            _write_terms, replace(experiment, instances=experiment.instances[: len(findings.dataset.instances)])
        )
        report = Report(analysis, experiment.kind, write_terms=terms, command=place.command, folder=place.folder)
        if place.folder and plan.request.shards == 1:
            publish(place.folder, report, place.outputs)
    return report


def _run(
    kind: str, algorithms: Algorithms, problem: Any, suite: Any, sizes: Any, place: Workplace, **keys: Any
) -> Report:
    if suite is None and sizes is None:
        return carry_out(plan(kind, algorithms, Walsh() if problem is None else problem, **keys), place)
    if problem is not None or suite is None:
        raise InputError(
            "Give a problem, or a suite and perhaps its sizes. For one problem at several sizes, use scale."
        )
    return run_suite(kind, algorithms, problems_of(suite, sizes), place, **keys)


def characterize(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    suite: Any = None,
    sizes: Sequence[int] | None = None,
    functions: float | str | None = None,
    margin: float = MARGIN,
    cap: float = CAP,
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
    return _run(
        CHARACTERIZE,
        algorithms,
        problem,
        suite,
        sizes,
        Workplace.of(device, threads, batch, folder, export, figures),
        functions=functions,
        margin=margin,
        cap=cap,
        repeats=repeats,
        generations=generations,
        budget=budget,
        seed=seed,
        shard=shard,
        shards=shards,
    )


def compare(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    suite: Any = None,
    sizes: Sequence[int] | None = None,
    functions: float | str | None = None,
    margin: float = MARGIN,
    cap: float = CAP,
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
    return _run(
        COMPARE,
        algorithms,
        problem,
        suite,
        sizes,
        Workplace.of(device, threads, batch, folder, export, figures),
        functions=functions,
        margin=margin,
        cap=cap,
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
