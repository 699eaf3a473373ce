"""The verdict of a study that went on until each pair was settled. It holds whenever the study stopped."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.verdicts import LEVEL
from gpu_walsh.data import Dataset, Source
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


def _scores(dataset: Dataset, a: str, b: str, questions: Questions) -> np.ndarray:
    """For each unit in order: 1 where a wins more of its runs, 0 where b does, and otherwise ½."""
    first, second = dataset.traces[a], dataset.traces[b]
    _, own, other = np.intersect1d(first.places, second.places, assume_unique=True, return_indices=True)
    ours, theirs = dataset.sign * first.best[own], dataset.sign * second.best[other]
    lead = (ours < theirs).astype(int) - (ours > theirs)
    if questions.efforts:  # The first to the target wins. Where neither got there, the first to the better value.
        lead = np.where(lead, lead, np.sign(second.last_improvement[other] - first.last_improvement[own]))
        aimed = (dataset.instances.source != Source.BEST_FOUND) | (dataset.target is not None)
        ours, theirs = (
            np.where(t.solved & aimed[t.instance], t.evaluations, np.inf)
            for t in map(dataset.tables.__getitem__, (a, b))
        )
        ours, theirs = ours[own], theirs[other]
        lead = np.where(np.isinf(ours) & np.isinf(theirs), lead, (ours < theirs).astype(int) - (ours > theirs))
    unit = (first.repeat if questions.grown == "repeat" else first.instance)[own]
    return (np.sign(np.bincount(unit, lead)) + 1) / 2


def settle_pairs(dataset: Dataset, questions: Questions) -> list[Settled]:
    """Each pair has an equal share of the level."""
    pairs, found = list(combinations(dataset.labels, 2)), []
    for a, b in pairs if questions.grown else ():
        scores = _scores(dataset, a, b, questions)
        figures = stats.settle(scores, margin=questions.margin, confidence_level=1 - LEVEL / len(pairs))
        better = (a if figures.wins > figures.losses else b) if figures.differs else None
        found.append(Settled(a, b, str(questions.grown), questions.margin, figures, better))
    return found
