"""Who reaches a baseline by a deadline: the user's requirement, or the presets."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import Skipped, as_evidence, outcomes_of
from gpu_walsh.analysis.duels import in_time
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.presets import Pilots, Preset
from gpu_walsh.analysis.verdicts import Duel
from gpu_walsh.data import Dataset, Runs, RunTable, Source
from gpu_walsh.options import Questions

USER = "user"
_MOST_WITH_OWN_PRESETS = 16  # With more algorithms, every pair is tested on the leaders' presets.


@dataclass(frozen=True)
class Chance:
    algorithm: str
    requirement: str
    deadline: float
    """For a preset, the median over the instances."""
    baseline: float | None
    probability: stats.Estimate | None


@dataclass(frozen=True)
class DeadlinePair:
    requirement: str
    duel: Inline[Duel]


@dataclass(frozen=True)
class Deadlines:
    chances: list[Chance] = field(default_factory=list)
    duels: dict[str, list[Duel]] = field(default_factory=dict)
    """For each requirement."""
    set_by: tuple[str, ...] = ()
    """Whose pilots set the presets of `chances`."""
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def pairs(self) -> list[DeadlinePair]:
        return [DeadlinePair(name, duel) for name, duels in self.duels.items() for duel in duels]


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


@dataclass(frozen=True, eq=False)
class _Exam:
    """Some algorithms' runs against one requirement."""

    outcomes: dict[str, stats.Outcomes]
    deadlines: dict[str, np.ndarray]

    @staticmethod
    def on_preset(pilots: Pilots, preset: Preset, labels: Iterable[str]) -> "_Exam":
        exam, dataset = _Exam({}, {}), pilots.dataset
        for label in labels:
            runs = dataset.traces[label]
            place = pilots.served_by[label], runs.instance
            if (covered := ~np.isnan(preset.deadline[place])).any():
                exam.outcomes[label] = reaching(dataset, runs.take(covered), preset.baseline[place][covered]).outcomes
                exam.deadlines[label] = preset.deadline[place][covered]
        return exam

    def chances(self, dataset: Dataset, name: str, baseline: float | None = None) -> list[Chance]:
        typical = float(np.median(np.concatenate(list(self.deadlines.values()))))
        return [
            Chance(label, name, typical, baseline, stats.attainment(as_evidence(dataset, own), self.deadlines[label]))
            for label, own in self.outcomes.items()
        ]

    def duel(self, a: str, b: str) -> Duel | None:
        return in_time(self.outcomes, self.deadlines, a, b) if {a, b} <= self.outcomes.keys() else None


def _skipped(reason: str) -> Deadlines:
    return Deadlines(skipped=[Skipped("deadline and baseline", reason)])


def _on_presets(dataset: Dataset) -> Deadlines:
    pilots = Pilots(dataset)
    shared = pilots.presets(pilots.leaders)
    if shared is None:
        return _skipped(
            "the presets need pilot runs, or two repeats on an instance. Give deadline=N and baseline=VALUE"
        )
    exams = {name: _Exam.on_preset(pilots, preset, dataset.labels) for name, preset in shared.items()}
    chances = [chance for name, exam in exams.items() for chance in exam.chances(dataset, name)]
    duels: dict[str, list[Duel]] = {name: [] for name in exams}
    for pair in combinations(dataset.labels, 2):
        own = exams
        if pair != pilots.leaders and len(dataset.labels) <= _MOST_WITH_OWN_PRESETS:
            own = {name: _Exam.on_preset(pilots, each, pair) for name, each in (pilots.presets(pair) or {}).items()}
        for name, exam in own.items():
            if duel := exam.duel(*pair):
                duels[name].append(duel)
    return Deadlines(chances, duels, pilots.leaders)


def _on_requirement(dataset: Dataset, deadline: int, baseline: float | None) -> Deadlines:
    if baseline is None:
        trials = {label: Trials(outcomes_of(table)) for label, table in dataset.tables.items()}
    elif dataset.traces:
        trials = {label: reaching(dataset, dataset.traces[label], np.array(baseline)) for label in dataset.labels}
    else:
        return _skipped(
            "a table does not say when a baseline was reached. Leave baseline out to get the chance of solving"
        )
    exam = _Exam(
        {label: own.outcomes for label, own in trials.items()},
        {label: np.full(len(own.outcomes), deadline) for label, own in trials.items()},
    )
    chances = [
        chance if deadline <= trials[chance.algorithm].horizon else replace(chance, probability=None)
        for chance in exam.chances(dataset, USER, baseline)
    ]
    return Deadlines(chances, {USER: [duel for pair in combinations(dataset.labels, 2) if (duel := exam.duel(*pair))]})


def deadlines(dataset: Dataset, asked: Questions) -> Deadlines:
    if asked.deadline is not None:
        found = _on_requirement(dataset, asked.deadline, asked.baseline)
    elif dataset.traces:
        found = _on_presets(dataset)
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
