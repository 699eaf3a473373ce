"""The verdict of a study that went on until each pair was settled. It holds whenever the study stopped."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import common_budget
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.ranking import Ranks
from gpu_walsh.analysis.regret import scores_within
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


def settle_pairs(dataset: Dataset, questions: Questions) -> list[Settled]:
    """A unit goes to the side that wins more of its runs. Each pair has an equal share of the level."""
    if not questions.grown:
        return []
    costs = {label: dataset.sign * runs.best for label, runs in dataset.traces.items()}
    if questions.efforts:
        budget = common_budget(dataset)
        costs = {name: own[0] for name, own in Ranks(dataset, budget, scores_within(dataset, budget)).spans.items()}
    pairs, found = list(combinations(dataset.labels, 2)), []
    for a, b in pairs:
        first, second = dataset.traces[a], dataset.traces[b]
        _, own, other = np.intersect1d(first.places, second.places, assume_unique=True, return_indices=True)
        lead = (costs[a][own] < costs[b][other]).astype(int) - (costs[a][own] > costs[b][other])
        scores = np.sign(np.bincount((first.repeat if questions.grown == "repeat" else first.instance)[own], lead))
        figures = stats.settle((scores + 1) / 2, margin=questions.margin, confidence_level=1 - LEVEL / len(pairs))
        better = (a if figures.wins > figures.losses else b) if figures.differs else None
        found.append(Settled(a, b, str(questions.grown), questions.margin, figures, better))
    return found
