"""The public functions for whole jobs, and which class of job an order calls for. The command comes here too."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from gpu_walsh.jobs.job import Job, Order, run
from gpu_walsh.jobs.reading import Analysis
from gpu_walsh.jobs.scaling import Scaling
from gpu_walsh.jobs.single import Single
from gpu_walsh.jobs.suite import Suite
from gpu_walsh.jobs.tuning import Tuning
from gpu_walsh.options import Execution, Kind, Questions, Sampling
from gpu_walsh.options.keys import GENERATIONS
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reports.report import Report

Algorithms: TypeAlias = object
"""A list of algorithms, a dict of them by label, or just one."""
AnyPath: TypeAlias = str | os.PathLike[str]

_JOBS: dict[Kind, Callable[[Order], Job]] = {
    Kind.CHARACTERIZE: Single,
    Kind.COMPARE: Single,
    Kind.SCALE: Scaling,
    Kind.TUNE: Tuning,
    Kind.ANALYZE: Analysis,
}


def job_for(kind: Kind, keys: Mapping[str, object]) -> Job:
    order = Order.of(kind, keys)
    return _JOBS[kind](order) if order.sampling.suite is None else Suite(order)


def _perform(kind: Kind, keys: Mapping[str, object]) -> Report:
    """`keys` are a public function's arguments."""
    execution = Execution.of(kind, keys)
    return run(job_for(kind, keys), execution)


def characterize(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    suite: object = None,
    sizes: Sequence[int] | None = None,
    functions: float | str | None = None,
    margin: float = Questions.margin,
    cap: float = Sampling.cap,
    repeats: int = 1,
    generations: int | Sequence[int] | None = GENERATIONS,
    budget: float | None = None,
    seed: int = Sampling.seed,
    device: str = Execution.device,
    threads: int | None = None,
    batch: int | None = None,
    shard: int = Sampling.shard,
    shards: int = Sampling.shards,
    folder: AnyPath | None = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Run each algorithm for a fixed time, and compare the best values. The keywords are the command's keys.

    The problem is a generator or a Pool, and by default Kuri-Morales's. A `folder` stores the runs, and a later
    call on it makes only those that are missing.
    """
    return _perform(Kind.CHARACTERIZE, locals())


def compare(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    suite: object = None,
    sizes: Sequence[int] | None = None,
    functions: float | str | None = None,
    margin: float = Questions.margin,
    cap: float = Sampling.cap,
    repeats: int = 1,
    budget: float | None = None,
    generations: int | Sequence[int] | None = None,
    seed: int = Sampling.seed,
    target: float | None = None,
    deadline: float | None = None,
    baseline: float | None = None,
    total_budget: float | None = None,
    pilots: int | None = None,
    device: str = Execution.device,
    threads: int | None = None,
    batch: int | None = None,
    shard: int = Sampling.shard,
    shards: int = Sampling.shards,
    folder: AnyPath | None = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Run each algorithm until it reaches the target or the budget, and compare the evaluations.

    The arguments are as for `characterize`.
    """
    return _perform(Kind.COMPARE, locals())


def scale(
    algorithms: Algorithms,
    problem: Problem | Callable[[int], Problem | Pool],
    *,
    sizes: Sequence[int],
    functions: float | None = None,
    repeats: int = 1,
    budget: float | None = None,
    seed: int = Sampling.seed,
    target: float | None = None,
    device: str = Execution.device,
    threads: int | None = None,
    batch: int | None = None,
    folder: AnyPath | None = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """How the evaluations to the optimum grow. The problem is a generator, or a function from a length to a problem."""
    return _perform(Kind.SCALE, locals())


def tune(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    space: Mapping[str, object],
    settings: int = Sampling.settings,
    functions: float | None = None,
    repeats: int | None = None,
    budget: float | None = None,
    generations: int | None = None,
    seed: int = Sampling.seed,
    device: str = Execution.device,
    threads: int | None = None,
    batch: int | None = None,
    folder: AnyPath | None = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Race settings of one algorithm, and score the winner against its defaults on `functions` unseen instances."""
    return _perform(Kind.TUNE, locals())


def analyze(
    input: AnyPath | Sequence[AnyPath],
    *,
    target: float | None = None,
    deadline: float | None = None,
    baseline: float | None = None,
    total_budget: float | None = None,
    columns: Mapping[str, str] | None = None,
    maximize: bool | None = None,
    folder: AnyPath | None = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Report on results folders, a sweep, a CSV table or IOHprofiler logs. The keywords are the command's keys."""
    return _perform(Kind.ANALYZE, locals())
