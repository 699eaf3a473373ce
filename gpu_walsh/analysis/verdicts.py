"""The one rule by which tests become verdicts.

Each question is put to each pair of algorithms, with Holm's correction over the pairs. One question gives the verdict.
The others may name a winner only for a pair that has been shown to differ: by the verdict at 5%, or by one of
themselves at their share of a further 1%. Equal algorithms so get any winner at all in at most 6% of datasets.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self, TypeVar

from gpu_walsh.analysis.fields import Internal
from gpu_walsh.stats import Estimate, Permutation, holm
from gpu_walsh.stats.permutation import Deviate

LEVEL = 0.05
_SIDE_LEVEL = 0.01
SEARCH_ERROR = 0.15
"""Another search would find a population, and so an ERT, that differs by about this share."""
HANDICAP = 1 + 3 * SEARCH_ERROR
Gate = dict[tuple[str, str], float]
"""For each pair, the p-value of its differing at all."""


class Measure(StrEnum):
    REGRET = "mean regret"
    GAP = "mean gap"
    VALUE = "mean best value"
    TIME = "evaluations to the target, then best value"
    VALUE_THEN_TIME = "best value, then evaluations"
    WIN_RATE = "win rate"
    PROBLEMS = "problems won"


@dataclass(frozen=True, kw_only=True)
class Duel:
    """One question put to one pair, on the instances that both ran."""

    a: str
    b: str
    instances: int
    figure_a: float | None = None
    figure_b: float | None = None
    lead: Internal[float]
    """Above 0 where a is ahead."""
    p_value: float
    adjusted_p_value: float = 1.0
    better: str | None = None

    @property
    def pair(self) -> tuple[str, str]:
        return self.a, self.b

    def seen_from(self, name: str) -> Self:
        """With this algorithm as a."""
        return self if name == self.a else self._turned()

    def _turned(self) -> Self:
        return replace(self, a=self.b, b=self.a, figure_a=self.figure_b, figure_b=self.figure_a, lead=-self.lead)


@dataclass(frozen=True, kw_only=True)
class Match(Duel):
    """A duel on the verdict's question. The counts are of instances, of pairs of runs, or of a suite's problems."""

    wins: int = 0
    ties: int = 0
    losses: int = 0
    shuffled: Internal[bool] = False
    """Whether those are pairs of runs."""
    difference: Estimate | None = None
    """a's mean less b's, where the measure is one."""
    deviate: Internal[Deviate] = Deviate(0, 0)  # noqa: RUF009

    @staticmethod
    def of(a: str, b: str, test: Permutation) -> "Match":
        counts = {name: own for name, own in vars(test).items() if name != "difference"}
        return Match(a=a, b=b, lead=-test.difference.value if test.deviate.z else 0, **counts)

    @property
    def share(self) -> float:
        """That of a, with ties counted half. Over pairs of runs it is Vargha and Delaney's A12."""
        return (self.wins + self.ties / 2) / (self.wins + self.ties + self.losses)

    def _turned(self) -> Self:
        difference, deviate = self.difference and self.difference.negated(), self.deviate._replace(z=-self.deviate.z)
        return replace(super()._turned(), wins=self.losses, losses=self.wins, difference=difference, deviate=deviate)


def allowing_for_search(
    test: Callable[[str, str, str | None], Match | None], a: str, b: str, searched: Collection[str]
) -> Match | None:
    """One that may only have been unlucky in its search must lose even if the other's evaluations count for more.

    The test's last argument names the algorithm that has that handicap.
    """
    if not (found := test(a, b, None)):
        return None
    winner, loser = (a, b) if found.lead > 0 else (b, a)
    if loser in searched and (fair := test(a, b, winner)):
        is_kept = fair.lead * found.lead > 0
        deviate = fair.deviate if is_kept else Deviate(0, fair.deviate.step)
        return replace(found, p_value=max(found.p_value, fair.p_value) if is_kept else 1.0, deviate=deviate)
    return found


_Duel = TypeVar("_Duel", bound=Duel)


def _corrected(duels: Sequence[Duel], untested: int = 0) -> Gate:
    """A pair with no evidence either way is no test."""
    tested = {duel.pair: duel.p_value for duel in duels if duel.lead or duel.p_value < 1}
    return dict(zip(tested, holm([*tested.values(), *[1.0] * untested]), strict=False))


def decide(duels: Sequence[_Duel], gate: Gate | None = None, untested: int = 0) -> list[_Duel]:
    """`untested` counts further pairs that could have been chosen, where these were chosen by looking at the data."""
    corrected, judged = _corrected(duels, untested), []
    for duel in duels:
        p_value = corrected.get(duel.pair, 1.0)
        is_shown = duel.lead and max(p_value, (gate or {}).get(duel.pair, 0.0)) < LEVEL
        better = (duel.a if duel.lead > 0 else duel.b) if is_shown else None
        judged.append(replace(duel, adjusted_p_value=p_value, better=better))
    return judged


def gate_for(main: Sequence[Duel], sides: Sequence[Sequence[Duel]], searched: Collection[str]) -> Gate:
    """That of the side questions, once the main one is decided. Only that allows for a search."""
    gate = {duel.pair: 1.0 for side in sides for duel in side} | {duel.pair: duel.adjusted_p_value for duel in main}
    for pair, p_value in (item for side in sides for item in _corrected(side).items()):
        if not set(pair) & set(searched):
            gate[pair] = min(gate[pair], p_value * len(sides) * LEVEL / _SIDE_LEVEL)
    return gate


def in_order(duels: Sequence[Duel], names: Sequence[str]) -> list[str]:
    """The unbeaten first, and of those any that beats some other. Then by how many they trail, and then as given."""
    winners = {duel.better for duel in duels}
    beaten = Counter(duel.b if duel.better == duel.a else duel.a for duel in duels if duel.better)
    trailing = Counter(duel.b if duel.lead > 0 else duel.a for duel in duels if duel.lead)
    order = sorted(names, key=lambda name: (beaten[name] > 0, trailing[name], beaten[name]))
    leader = next((name for name in order if name in winners and not beaten[name]), order[0])
    return sorted(order, key=lambda name: name != leader)


@dataclass(frozen=True)
class Verdict:
    measure: Measure
    evaluations: int | None
    """None where no recorded run was cut off, or where pairs or problems have budgets of their own."""
    leader: str
    level: list[str]
    """Those that cannot be told from the leader."""
    behind: list[str]
    beaten_by: list[str]
    """Only where every algorithm loses to some other."""
    pairs: list[Match]
    order: Internal[list[str]]

    @staticmethod
    def of(measure: Measure, evaluations: int | None, pairs: list[Match], order: list[str]) -> "Verdict":
        leader, *others = order
        winners = {pair.seen_from(leader).b: pair.better for pair in pairs if leader in pair.pair}
        level, behind = ([name for name in others if winners.get(name) == winner] for winner in (None, leader))
        beaten_by = [name for name in others if winners.get(name) == name]
        return Verdict(measure, evaluations, leader, level, behind, beaten_by, pairs, order)

    @cached_property
    def of_leader(self) -> dict[str, Match]:
        return self.against(self.leader)

    def against(self, name: str) -> dict[str, Match]:
        """One algorithm's matches, from its side, by rival."""
        return {own.b: own for own in (pair.seen_from(name) for pair in self.pairs if name in pair.pair)}
