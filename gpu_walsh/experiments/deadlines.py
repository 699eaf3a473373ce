"""The third use case on a study's runs: the user's requirement, or the presets."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.engine.records import Runs
from gpu_walsh.experiments.plan import Questions
from gpu_walsh.experiments.summary import Summary, estimate, outcomes_of, pair_verdicts
from gpu_walsh.stats.outcomes import shuffled_places
from gpu_walsh.study import EXACT, RunTable, Study


@dataclass(frozen=True)
class Trials:
    """One algorithm's runs, where success is reaching a baseline."""

    outcomes: stats.Outcomes
    horizon: float = np.inf
    """Where a run first stopped at its target short of the baseline. Such runs are the good ones, so the
    others cannot stand in for them, and nothing is known from there on."""


def reaching(study: Study, label: str, baseline: np.ndarray) -> Trials:
    runs, own = study.traces[label], study.instances
    at_optimum = (own.source[runs.instance] == EXACT) & (runs.best == own.optimum[runs.instance])
    outcomes = outcomes_of(RunTable.of(replace(runs, converged=runs.converged | at_optimum), baseline))
    return Trials(outcomes, outcomes.evaluations[outcomes.censored & study.tables[label].solved].min(initial=np.inf))


def _budgets(study: Study) -> np.ndarray:
    """For each instance, how far all of its runs were followed."""
    budgets = np.full(len(study.instances), np.inf)
    for table in study.tables.values():
        np.minimum.at(budgets, table.instance[table.cut_off], table.evaluations[table.cut_off])
    return np.minimum(budgets, budgets[np.isfinite(budgets)].max()) if np.isfinite(budgets).any() else budgets


def _presets(study: Study, pilots: list[Runs]) -> dict[str, stats.Requirement]:
    """A requirement for each of the study's instances."""
    instance, budgets = np.concatenate([runs.instance for runs in pilots]), _budgets(study)
    efforts = np.concatenate([runs.evaluation[runs.start[1:] - 1] for runs in pilots])
    longest = np.zeros(len(budgets), np.int64)
    np.maximum.at(longest, instance, efforts)
    # A pilot that converged early must not shorten the deadlines in its own favour.
    efforts = np.where(np.concatenate([runs.converged for runs in pilots]), longest[instance], efforts)
    typical = np.minimum(stats.typical_effort(efforts, instance), budgets)
    values = np.concatenate(
        [runs.best_at(np.maximum(typical[runs.instance], runs.evaluation[runs.start[:-1]])) for runs in pilots]
    )
    # Runs stop at the target, so no baseline may lie beyond it.
    values = study.sign * np.maximum(study.sign * values, study.sign * study.instances.target[instance])
    return stats.preset_requirements(efforts, values, instance, maximize=bool(study.maximize), budget=budgets)


def _score(
    found: Summary, name: str, trials: dict[str, Trials], deadlines: dict[str, np.ndarray], baseline: float | None
) -> None:
    typical = float(np.median(np.concatenate(list(deadlines.values()))))
    for label, own in trials.items():
        known = baseline is None or typical <= own.horizon
        chance = stats.attainment(own.outcomes, deadlines[label]) if known else None
        entry = {"algorithm": label, "requirement": name, "deadline": typical, "baseline": baseline}
        found["deadline"].append(entry | estimate("probability", chance))
    pairs = list(combinations(trials, 2))
    tests = {
        (a, b): t
        for a, b in pairs
        if (t := stats.attainment_test(trials[a].outcomes, deadlines[a], trials[b].outcomes, deadlines[b]))
    }
    found["deadline_pairs"] += [{"requirement": name} | each for each in pair_verdicts(tests)]
    if len(tests) < len(pairs):
        reason = "runs were cut off before the deadline, or share no instance"
        found["skipped"].append(
            {"use_case": f"{len(pairs) - len(tests)} of the tests at the {name} deadline", "reason": reason}
        )


def _add_presets(found: Summary, study: Study) -> str | None:
    """No run helps to set its own requirement: without pilots, each half of the repeats serves the other."""
    half = {label: np.zeros(len(study.traces[label]), int) for label in study.labels}
    if study.pilots:
        pilots = [list(study.pilots.values())]
    else:
        for seed, label in enumerate(study.labels):
            runs = study.traces[label]
            half[label] = (
                shuffled_places(runs.instance, runs.evaluation[runs.start[1:] - 1], runs.best, runs.spent, rng=seed) % 2
            )
        pilots = [[runs.take(half[label] != own) for label, runs in study.traces.items()] for own in (0, 1)]
    if any(len(np.unique(np.concatenate([runs.instance for runs in each]))) < len(study.instances) for each in pilots):
        return "the presets need pilot runs, or two repeats on every instance. Give deadline=N and baseline=VALUE"
    requirements = [_presets(study, each) for each in pilots]
    places = {label: (half[label], study.traces[label].instance) for label in study.labels}
    for name in stats.REQUIREMENTS:
        deadlines, baselines = (
            np.stack([getattr(each[name], key) for each in requirements]) for key in ("deadline", "baseline")
        )
        trials = {label: reaching(study, label, baselines[place]) for label, place in places.items()}
        _score(found, name, trials, {label: deadlines[place] for label, place in places.items()}, None)
    return None


def _add_requirement(found: Summary, study: Study, deadline: int, baseline: float | None) -> str | None:
    if baseline is None:
        trials = {label: Trials(outcomes_of(table)) for label, table in study.tables.items()}
    elif study.traces:
        trials = {label: reaching(study, label, np.array(baseline)) for label in study.labels}
    else:
        return "a table does not say when a baseline was reached. Leave baseline out to get the chance of solving"
    _score(
        found, "user", trials, {label: np.full(len(own.outcomes), deadline) for label, own in trials.items()}, baseline
    )
    return None


def add_deadlines(found: Summary, study: Study, questions: Questions) -> None:
    if questions.deadline is not None:
        obstacle = _add_requirement(found, study, questions.deadline, questions.baseline)
    elif study.traces:
        obstacle = _add_presets(found, study)
    else:
        obstacle = "a table has no values along the way. With deadline=N you get the chance of solving by then"
    if obstacle:
        found["skipped"].append({"use_case": "deadline and baseline", "reason": obstacle})
