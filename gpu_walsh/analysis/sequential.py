"""The verdict of a study that went on until each pair was settled. It holds whenever the study stopped."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.ranking import Ranks
from gpu_walsh.analysis.regret import Scale, Scores
from gpu_walsh.analysis.verdicts import LEVEL, Match
from gpu_walsh.data import Dataset
from gpu_walsh.options import Questions


@dataclass(frozen=True)
class Settled:
    a: str
    b: str
    unit: str
    margin: float
    figures: Inline[stats.Settlement]
    better: str | None
    by_luck: bool = False
    """Whether the lead is no more than the luck of a population search could give."""

    @property
    def is_open(self) -> bool:
        return not (self.figures.differs or self.figures.within_margin or self.by_luck)

    def match(self, pairs: int) -> Match:
        own, p = self.figures, self.figures.p_value
        found = Match(a=self.a, b=self.b, instances=own.units, lead=own.wins - own.losses, p_value=p)
        ties, adjusted = own.units - own.wins - own.losses, min(1.0, p * pairs)
        return replace(
            found, wins=own.wins, ties=ties, losses=own.losses, adjusted_p_value=adjusted, better=self.better
        )


def settle_pairs(dataset: Dataset, questions: Questions, budget: int, searched: Collection[str]) -> list[Settled]:
    """A unit goes to the side that wins more of its runs. Each pair has an equal share of the level."""
    if not questions.grown:
        return []
    contest = Ranks(dataset, budget) if questions.efforts else Scores(Scale(dataset), budget)

    pairs, found = list(combinations(dataset.labels, 2)), []

    def settled(a: str, b: str, handicapped: str | None = None) -> Settled:
        first, second = dataset.traces[a], dataset.traces[b]
        _, own, other = np.intersect1d(first.places, second.places, assume_unique=True, return_indices=True)
        ours, theirs = np.atleast_2d(contest.costs(a, b, a == handicapped), contest.costs(b, a, b == handicapped))
        units = (first.repeat if questions.grown == "repeat" else first.instance)[own]
        scores = (np.sign(np.bincount(units, np.sign(theirs[0, other] - ours[0, own]))) + 1) / 2
        figures = stats.settle(scores, margin=questions.margin, confidence_level=1 - LEVEL / len(pairs))
        better = (a if figures.wins > figures.losses else b) if figures.differs else None
        return Settled(a, b, str(questions.grown), questions.margin, figures, better)

    for pair in pairs:
        own = settled(*pair)
        fair = settled(*pair, own.better) if own.better and set(pair) - {own.better} <= set(searched) else own
        if fair.better != own.better:
            figures = replace(own.figures, differs=False, p_value=1.0)
            own = replace(own, figures=figures, better=None, by_luck=not fair.is_open)
        found.append(own)
    return found
