"""One verdict on each group of a sweep's jobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import Description, as_evidence, describe, outcomes_of
from gpu_walsh.analysis.fields import Inline, Internal
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.ranking import Ranks
from gpu_walsh.analysis.regret import Regret, Scale, Scores
from gpu_walsh.analysis.verdicts import Measure, Verdict, decide, in_order
from gpu_walsh.data.arena import Arena, Entrant
from gpu_walsh.stats import Estimate

_MOST_FULLY_PAIRED = 24  # With more settings, only the leader meets the others.


@dataclass(frozen=True)
class ByRegret:
    regret: Estimate


@dataclass(frozen=True)
class ByEffort:
    success_rate: Estimate
    ert: Estimate | None


@dataclass(frozen=True)
class Place:
    verdict: str
    adjusted_p_value: float | None
    win_rate_against_best: float | None

    @staticmethod
    def all_in(verdict: Verdict) -> dict[str, "Place"]:
        matches, tied = verdict.of_leader, "cannot be told from the best"
        is_level = len(verdict.order) > 1 and not any(match.lead for match in matches.values())
        places = dict.fromkeys(verdict.order, Place(tied, 1.0, None))
        for name, match in matches.items():
            places[name] = Place("worse" if name in verdict.behind else tied, match.adjusted_p_value, 1 - match.share)
        return places | {verdict.leader: Place(tied if is_level else "best", None, None)}


@dataclass(frozen=True)
class Setting:
    name: Internal[str]
    group: str
    entrant: Inline[Entrant]
    headline: Inline[ByRegret | ByEffort]
    place: Inline[Place]
    verdict_within_algorithm: str | None


@dataclass(frozen=True)
class JobResult:
    job: str
    swept: dict[str, str]
    headline: ByRegret | ByEffort
    setting: Setting


@dataclass(frozen=True)
class Ranking:
    """One arena's settings, the leader first."""

    group: str
    description: Description
    verdict: Verdict
    values: dict[str, Regret]
    value_measure: Measure
    efforts: dict[str, stats.Effort]
    settings: list[Setting]
    jobs: list[JobResult]


@dataclass(frozen=True)
class Failure:
    job: int | None
    overrides: dict[str, str]
    cause: str


@dataclass(frozen=True)
class Sweep:
    rankings: list[Ranking]
    failures: list[Failure]
    devices: list[str]
    methods: list[Method]


def rank(arena: Arena) -> Ranking:
    """Among all the arena's settings, and within each algorithm that has several."""
    dataset, scores = arena.dataset, Scores(Scale(arena.dataset), arena.budget, arena.searched)
    contest = scores if arena.by_regret else Ranks(dataset, arena.budget, arena.searched)
    match, values = cache(contest.match), {name: scores.row(name) for name in dataset.labels}

    @cache
    def effort(name: str, job: int | None = None) -> stats.Effort:
        table = dataset.tables[name].take(slice(None) if job is None else arena.entries[job].runs)
        return stats.effort(as_evidence(dataset, outcomes_of(table)))

    def headline(name: str, job: int | None = None) -> ByRegret | ByEffort:
        if arena.by_regret:
            return ByRegret(scores.mean_regret(name, slice(None) if job is None else arena.entries[job].runs))
        return ByEffort(effort(name, job).success_rate, effort(name, job).ert)

    def cost(name: str) -> tuple[float, float]:
        return np.mean(scores.regrets[name]), 0 if arena.by_regret else dataset.tables[name].evaluations.mean()

    def ahead(holder: str, rival: str) -> str:
        found = match(*sorted((holder, rival)))
        return rival if found and found.seen_from(rival).lead > 0 else holder

    def judge(names: Sequence[str]) -> Verdict:
        """The leader is picked from the data, so the correction is for all the pairs."""
        order = sorted(names, key=cost)
        if len(names) <= _MOST_FULLY_PAIRED:
            matches = decide([found for pair in combinations(names, 2) if (found := match(*pair))])
            return Verdict.of(contest.measure, arena.budget, matches, in_order(matches, order))
        leader = reduce(ahead, order)
        tested = {name: found for name in order if name != leader and (found := match(*sorted((leader, name))))}
        matches = decide([*tested.values()], untested=math.comb(len(names), 2) - len(tested))
        return Verdict.of(contest.measure, arena.budget, matches, sorted(order, key=lambda name: name != leader))

    verdict, within = judge(dataset.labels), dict[str, str]()
    for algorithm in {entrant.algorithm for entrant in arena.entrants.values()}:
        family = [name for name in dataset.labels if arena.entrants[name].algorithm == algorithm]
        if 1 < len(family) < len(dataset.labels):
            within |= {name: place.verdict for name, place in Place.all_in(judge(family)).items()}
    settings = {
        name: Setting(name, arena.group, arena.entrants[name], headline(name), place, within.get(name))
        for name, place in Place.all_in(verdict).items()
    }
    jobs = [
        JobResult(entry.job, entry.swept, headline(entry.setting, job), settings[entry.setting])
        for job, entry in enumerate(arena.entries)
    ]
    efforts = {} if arena.by_regret else {name: effort(name) for name in dataset.labels}
    listed = list(settings.values())
    return Ranking(arena.group, describe(dataset), verdict, values, scores.measure, efforts, listed, jobs)
