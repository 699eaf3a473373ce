"""The one rule by which tests become verdicts.

Each question is put to each pair of algorithms, with Holm's correction over the pairs. One question is the main one.
The others may name a winner only for a pair that has been shown to differ: by the main question at 5%, or by one of
themselves at their share of a further 1%. Equal algorithms so get any winner at all in at most 6% of datasets.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpu_walsh.analysis.fields import Internal
from gpu_walsh.stats import holm

LEVEL = 0.05
_SIDE_LEVEL = 0.01
Gate = dict[tuple[str, str], float]


@dataclass(frozen=True, kw_only=True)
class Duel:
    """One question put to one pair, on the instances that both ran."""

    a: str
    b: str
    instances: int
    figure_a: float | None
    figure_b: float | None
    lead: Internal[float]
    """Above 0 where a's figure is the better."""
    p_value: float
    usual_p_value: Internal[float] = 1.0
    """For the weaker claim that the leader is usually ahead."""
    adjusted_p_value: float = 1.0
    better: str | None = None
    usually_better: str | None = None
    """Where the runs are too few to rule out a rare failure that would turn the means round."""

    @property
    def pair(self) -> tuple[str, str]:
        return self.a, self.b

    @property
    def ahead(self) -> str | None:
        return self.better or self.usually_better

    def seen_from(self, name: str) -> "Duel":
        """With this algorithm as a."""
        if name == self.a:
            return self
        return replace(self, a=self.b, b=self.a, figure_a=self.figure_b, figure_b=self.figure_a, lead=-self.lead)


def _corrected(duels: Sequence[Duel], untested: int) -> list[tuple[float, float]]:
    """Each duel's two p-values after Holm's correction. A pair with no evidence either way is no test."""
    tested = [place for place, duel in enumerate(duels) if duel.lead or duel.p_value < 1]
    padding = [1.0] * untested
    firm = holm([duels[place].p_value for place in tested] + padding)
    usual = holm([min(duels[place].p_value, duels[place].usual_p_value) for place in tested] + padding)
    found = dict(zip(tested, zip(firm, usual, strict=True), strict=False))
    return [found.get(place, (1.0, 1.0)) for place in range(len(duels))]


def _judged(duel: Duel, firm: float, usual: float) -> Duel:
    leader = duel.a if duel.lead > 0 else duel.b
    if duel.lead and firm < LEVEL:
        return replace(duel, adjusted_p_value=firm, better=leader)
    return replace(duel, adjusted_p_value=firm, usually_better=leader if duel.lead and usual < LEVEL else None)


def decide(
    main: Sequence[Duel], *sides: Sequence[Duel], untested: int = 0, gate: Gate | None = None
) -> list[list[Duel]]:
    """The questions in the order given, with their verdicts.

    `untested` counts further pairs that could have been chosen, where these were chosen by looking at the data.
    Where the data decided when to stop, `gate` has each pair's p-value from a test that allows for that.
    """
    questions = [main, *sides]
    corrected = [_corrected(duels, untested) for duels in questions]
    penalties = [1.0] + [len(sides) * LEVEL / _SIDE_LEVEL] * len(sides)
    differs: dict[tuple[str, str], float] = {}
    for duels, p_values, penalty in zip(questions, corrected, penalties, strict=True):
        for duel, (_, usual) in zip(duels, p_values, strict=True):
            differs[duel.pair] = min(differs.get(duel.pair, 1.0), usual * penalty)
    differs |= {pair: max(differs.get(pair, 1.0), p_value) for pair, p_value in (gate or {}).items()}
    return [
        [
            _judged(duel, max(firm, differs[duel.pair]), max(usual, differs[duel.pair]))
            for duel, (firm, usual) in zip(duels, p_values, strict=True)
        ]
        for duels, p_values in zip(questions, corrected, strict=True)
    ]


@dataclass(frozen=True)
class Standing:
    """How the leader on one question stands against each of the others. In every duel the leader is a."""

    leader: str
    beats: list[Duel]
    usually_beats: list[Duel]
    undecided: list[Duel]
    loses: list[Duel]

    @staticmethod
    def of(duels: Sequence[Duel], order: Sequence[str] = ()) -> "Standing | None":
        """The leader is first in `order`, or else wins the most verdicts, and then is ahead most often."""
        if not duels:
            return None
        verdicts, leads = Counter[str](), Counter[str]()
        for duel in duels:
            for own in (duel, duel.seen_from(duel.b)):
                side = (own.lead > 0) - (own.lead < 0)
                verdicts[own.a] += side if own.ahead else 0
                leads[own.a] += side
        ranked = [name for name in order if name in leads]
        ranked = ranked or sorted(leads, key=lambda name: (-verdicts[name], -leads[name], name))
        leader, place = ranked[0], {name: number for number, name in enumerate(ranked)}
        own_duels = sorted((duel.seen_from(leader) for duel in duels if leader in duel.pair), key=lambda d: place[d.b])
        return Standing(
            leader,
            beats=[duel for duel in own_duels if duel.better == leader],
            usually_beats=[duel for duel in own_duels if duel.usually_better == leader],
            undecided=[duel for duel in own_duels if not duel.ahead],
            loses=[duel for duel in own_duels if duel.ahead == duel.b],
        )
