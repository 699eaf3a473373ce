"""One answer from a sweep's jobs: each setting's headline figure, and which cannot be told from the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, reduce
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis import duels
from gpu_walsh.analysis.description import Description, as_evidence, describe, outcomes_of, rests_on_repeats
from gpu_walsh.analysis.fields import Inline, Internal
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.regret import Basis, Scale, Scores
from gpu_walsh.analysis.verdicts import Duel, Standing, decide
from gpu_walsh.data.arena import Arena, Entrant
from gpu_walsh.stats import Estimate

_MOST_FULLY_PAIRED = 24  # With more settings, only the best meets the others.
Question = Callable[[str, str], Duel | None]


class Verdict(StrEnum):
    BEST = "best"
    TIED = "cannot be told from the best"
    USUALLY_WORSE = "usually worse"
    WORSE = "worse"


@dataclass(frozen=True)
class ByRegret:
    regret: Estimate


@dataclass(frozen=True)
class ByEffort:
    success_rate: Estimate
    ert: Estimate | None


@dataclass(frozen=True)
class Place:
    verdict: Verdict
    adjusted_p_value: float | None
    win_rate_against_best: float | None


@dataclass(frozen=True)
class Setting:
    name: Internal[str]
    group: str
    entrant: Inline[Entrant]
    headline: Inline[ByRegret | ByEffort]
    place: Inline[Place]
    verdict_within_algorithm: Verdict | None


@dataclass(frozen=True)
class JobResult:
    job: str
    swept: dict[str, str]
    headline: ByRegret | ByEffort
    setting: Setting


@dataclass(frozen=True)
class Ranking:
    """One arena's settings, the best first."""

    group: str
    description: Description
    basis: Basis | None
    """Of the regret by which they are ranked; None where they are ranked by who reaches the target first."""
    settings: list[Setting]
    reliable: Standing | None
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


class _Judge:
    def __init__(self, arena: Arena) -> None:
        self.dataset, self.on_repeats = arena.dataset, rests_on_repeats(arena.dataset)
        self.scores = Scores(Scale(self.dataset), arena.budget) if arena.by_regret else None
        self.outcomes = {} if self.scores else {name: outcomes_of(own) for name, own in self.dataset.tables.items()}
        self.main: Question = cache(self._main)
        self.headlines = {name: self.headline(name) for name in self.dataset.labels}

    def headline(self, name: str, runs: np.ndarray | slice = slice(None)) -> ByRegret | ByEffort:
        if self.scores:
            return ByRegret(self.scores.mean_regret(name, runs))
        table = self.dataset.tables[name].take(runs)
        figures = stats.effort(as_evidence(self.dataset, outcomes_of(table)))
        return ByEffort(figures.success_rate, figures.ert)

    def _main(self, a: str, b: str) -> Duel | None:
        """By regret, or by who is first, which unlike ERT gives nothing for quitting early."""
        if self.scores:
            pair = self.scores.pair(a, b)
            return pair.duel if pair else None
        if self.on_repeats:
            return duels.first_by_run(self.outcomes, a, b)
        return duels.first_by_instance(stats.win_rates({a: self.outcomes[a], b: self.outcomes[b]})[0])

    def _cost(self, name: str) -> float:
        headline = self.headlines[name]
        if isinstance(headline, ByRegret):
            return headline.regret.value
        return headline.ert.value if headline.ert else np.inf

    def _ahead(self, holder: str, rival: str) -> str:
        duel = self.main(*sorted((holder, rival)))
        return rival if duel and duel.seen_from(rival).lead > 0 else holder

    def places(self, names: Sequence[str]) -> tuple[dict[str, Place], Standing | None]:
        """The best first. It was picked from the data, so the correction is for all the pairs."""
        order = sorted(names, key=lambda name: (self._cost(name), name))
        best = reduce(self._ahead, order)
        every = len(names) * (len(names) - 1) // 2
        if len(names) <= _MOST_FULLY_PAIRED:
            pairs = list(combinations(sorted(names), 2))
        else:
            pairs = [(min(best, name), max(best, name)) for name in order if name != best]
        main, reliable = decide(
            [duel for pair in pairs if (duel := self.main(*pair))],
            [duel for pair in pairs if self.outcomes and (duel := duels.reliable(self.outcomes, *pair))],
            untested=every - len(pairs),
        )
        against = {duel.seen_from(best).b: duel.seen_from(best) for duel in main if best in duel.pair}
        level = len(names) > 1 and not any(duel.lead for duel in against.values())
        places = {best: Place(Verdict.TIED if level else Verdict.BEST, None, None)}
        places |= {name: self._place(against.get(name)) for name in order if name != best}
        return places, Standing.of(reliable)

    def _place(self, duel: Duel | None) -> Place:
        if duel is None:
            return Place(Verdict.TIED, 1.0, None)
        verdict = Verdict.TIED
        if duel.ahead == duel.a:
            verdict = Verdict.WORSE if duel.better else Verdict.USUALLY_WORSE
        decided = (duel.figure_a or 0) + (duel.figure_b or 0)
        rate = (duel.figure_b or 0) / decided if decided and not self.scores else None
        return Place(verdict, duel.adjusted_p_value if duel.lead > 0 else 1.0, rate)


def rank(arena: Arena) -> Ranking:
    """Among all the arena's settings, and within each algorithm that has several."""
    judge = _Judge(arena)
    places, reliable = judge.places(arena.dataset.labels)
    within: dict[str, Verdict] = {}
    for algorithm in {entrant.algorithm for entrant in arena.entrants.values()}:
        family = [name for name, entrant in arena.entrants.items() if entrant.algorithm == algorithm]
        if 1 < len(family) < len(places):
            within |= {name: place.verdict for name, place in judge.places(family)[0].items()}
    settings = {
        name: Setting(name, arena.group, arena.entrants[name], judge.headlines[name], place, within.get(name))
        for name, place in places.items()
    }
    jobs = [
        JobResult(entry.job, entry.swept, judge.headline(entry.setting, entry.runs), settings[entry.setting])
        for entry in arena.entries
    ]
    basis = judge.scores.scale.basis if judge.scores else None
    return Ranking(arena.group, describe(arena.dataset), basis, list(settings.values()), reliable, jobs)
