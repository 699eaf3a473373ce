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

    @property
    def is_open(self) -> bool:
        return not (self.figures.differs or self.figures.within_margin)

    def match(self, pairs: int) -> Match:
        units, wins, losses, p = self.figures.units, self.figures.wins, self.figures.losses, self.figures.p_value
        counts = {"instances": units, "wins": wins, "ties": units - wins - losses, "losses": losses}
        found = Match(a=self.a, b=self.b, lead=wins - losses, p_value=p, **counts)  # type: ignore[arg-type]
        return replace(found, adjusted_p_value=min(1.0, p * pairs), better=self.better)


def settle_pairs(dataset: Dataset, questions: Questions, budget: int, searched: Collection[str]) -> list[Settled]:
    """A unit goes to the side that wins more of its runs. Each pair has an equal share of the level."""
    if not questions.grown:
        return []
    contest = Ranks(dataset, budget) if questions.efforts else Scores(Scale(dataset), budget)

    def beats(a: str, own: np.ndarray, b: str, other: np.ndarray) -> np.ndarray:
        ours, theirs = np.atleast_2d(contest.costs(a, b, b in searched), contest.costs(b, a))
        return ours[0, own] < theirs[0, other]

    pairs, found = list(combinations(dataset.labels, 2)), []
    for a, b in pairs:
        first, second = dataset.traces[a], dataset.traces[b]
        _, own, other = np.intersect1d(first.places, second.places, assume_unique=True, return_indices=True)
        lead = beats(a, own, b, other).astype(int) - beats(b, other, a, own)
        scores = np.sign(np.bincount((first.repeat if questions.grown == "repeat" else first.instance)[own], lead))
        figures = stats.settle((scores + 1) / 2, margin=questions.margin, confidence_level=1 - LEVEL / len(pairs))
        better = (a if figures.wins > figures.losses else b) if figures.differs else None
        found.append(Settled(a, b, str(questions.grown), questions.margin, figures, better))
    return found
