"""Who reaches a baseline by a deadline: the user's requirement, or the presets."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import Skipped, as_evidence, functions_of, outcomes_of
from gpu_walsh.analysis.duels import in_time
from gpu_walsh.analysis.presets import Pilots
from gpu_walsh.analysis.verdicts import Duel
from gpu_walsh.data import Dataset, Runs, RunTable, Source
from gpu_walsh.options import Questions

USER = "user"


@dataclass(frozen=True)
class Chance:
    algorithm: str
    requirement: str
    deadline: float
    baseline: float | None
    varies: bool
    """Whether a preset differs between instances, or between halves of the repeats. Then those two are medians."""
    probability: stats.Estimate | None


@dataclass(frozen=True)
class Deadlines:
    chances: list[Chance] = field(default_factory=list)
    duels: dict[str, list[Duel]] = field(default_factory=dict)
    """For each requirement."""
    set_by: tuple[str, ...] = ()
    """Whose pilots set the presets."""
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Trials:
    """One algorithm's runs, where success is reaching a baseline."""

    outcomes: stats.Outcomes
    horizon: float = np.inf
    """Where a run first stopped at its target short of the baseline. Such runs are the good ones, so the
    others cannot stand in for them, and nothing is known from there on."""


def reaching(dataset: Dataset, runs: Runs, baseline: np.ndarray) -> Trials:
    own = dataset.instances
    at_optimum = (own.source[runs.instance] == Source.EXACT) & (runs.best == own.optimum[runs.instance])
    outcomes = outcomes_of(RunTable.of(replace(runs, converged=runs.converged | at_optimum), baseline))
    at_target = dataset.sign * runs.best <= dataset.sign * own.target[runs.instance]
    return Trials(outcomes, outcomes.evaluations[outcomes.censored & at_target].min(initial=np.inf))


class _Exam(NamedTuple):
    """One algorithm's runs against one requirement, with a deadline and a baseline for each run."""

    trials: Trials
    deadline: np.ndarray
    baseline: np.ndarray


def _graded(dataset: Dataset, requirements: dict[str, dict[str, _Exam]]) -> Deadlines:
    found = Deadlines()
    for name, exams in requirements.items():
        times, values = (np.concatenate([exam[part] for exam in exams.values()]) for part in (1, 2))
        deadline, baseline = (float(np.quantile(each, 0.5, method="lower")) for each in (times, values))
        varies = bool(np.ptp(times) or np.ptp(values) > 0)
        requirement = name, deadline, None if np.isnan(baseline) else baseline, varies
        outcomes, due = {}, {label: exam.deadline for label, exam in exams.items()}
        for label, (trials, own_deadline, _) in exams.items():
            own = trials.outcomes
            chance = stats.attainment(as_evidence(dataset, own), own_deadline)
            found.chances.append(Chance(label, *requirement, chance if own_deadline.max() <= trials.horizon else None))
            functions = functions_of(dataset, own.instance)
            outcomes[label] = stats.Outcomes(own.evaluations, own.solved, functions, own.converged)
        found.duels[name] = [duel for pair in combinations(exams, 2) if (duel := in_time(outcomes, due, *pair))]
    return found


def _skipped(reason: str) -> Deadlines:
    return Deadlines(skipped=[Skipped("deadline and baseline", reason)])


def _on_presets(dataset: Dataset, budget: int) -> Deadlines:
    pilots = Pilots(dataset)
    if not (presets := pilots.presets(budget)):
        return _skipped(
            "the presets need pilot runs, or two repeats on an instance. Give deadline=N and baseline=VALUE"
        )
    exams: dict[str, dict[str, _Exam]] = {name: {} for name in presets}
    for (name, preset), label in product(presets.items(), dataset.labels):
        runs = dataset.traces[label]
        deadline, baseline = preset[:, pilots.served_by[label], functions_of(dataset, runs.instance)]
        if (covered := ~np.isnan(deadline)).any():
            trials = Trials(reaching(dataset, runs.take(covered), baseline[covered]).outcomes)
            exams[name][label] = _Exam(trials, deadline[covered], baseline[covered])
    return replace(_graded(dataset, {name: own for name, own in exams.items() if own}), set_by=pilots.leaders)


def _on_requirement(dataset: Dataset, deadline: int, baseline: float | None) -> Deadlines:
    if baseline is not None and not dataset.traces:
        return _skipped(
            "a table does not say when a baseline was reached. Leave baseline out to get the chance of solving"
        )
    exams = {}
    for label, table in dataset.tables.items():
        goal = np.full(len(table.solved), baseline, float)
        trials = Trials(outcomes_of(table)) if baseline is None else reaching(dataset, dataset.traces[label], goal)
        exams[label] = _Exam(trials, np.full(len(goal), deadline), goal)
    return _graded(dataset, {USER: exams})


def deadlines(dataset: Dataset, asked: Questions, budget: int) -> Deadlines:
    if asked.deadline is not None:
        found = _on_requirement(dataset, asked.deadline, asked.baseline)
    elif dataset.traces:
        found = _on_presets(dataset, budget)
    else:
        return _skipped("a table has no values along the way. With deadline=N you get the chance of solving by then")
    pairs = len(dataset.labels) * (len(dataset.labels) - 1) // 2
    reason = "runs were cut off before the deadline, or share no instance"
    untested = [
        Skipped(f"{pairs - len(duels)} of the tests at the {name} deadline", reason)
        for name, duels in found.duels.items()
        if len(duels) < pairs
    ]
    return replace(found, skipped=found.skipped + untested)
