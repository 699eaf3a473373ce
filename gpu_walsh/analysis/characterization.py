"""Kuri-Morales's tables."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.regret import Scores
from gpu_walsh.options.generations import generations_of


@dataclass(frozen=True)
class Characterized:
    algorithm: str
    generations: int | None
    evaluations: int
    figures: Inline[stats.Characterization]
    relative: float | None


def characterize(scores: Scores) -> list[Characterized]:
    """The paper runs once on each function, so further repeats serve the verdict alone.

    Its means have no meaning over unlike functions or infeasible runs.
    """
    dataset, results = scores.dataset, []
    if not dataset.instances.alike or not all(np.isfinite(own).all() for own in scores.values.values()):
        return []
    for label in dataset.labels:
        values, are_first = scores.values[label], dataset.traces[label].first_on_instance
        first_repeats = values if are_first.all() else values[are_first]
        results.append(stats.characterize(first_repeats, maximize=bool(dataset.maximize)))
    relative = None if dataset.maximize else stats.relative_bounds(results)
    when = generations_of(scores.evaluations), scores.evaluations
    return [
        Characterized(label, *when, results[place], relative[place] if relative else None)
        for place, label in enumerate(dataset.labels)
    ]
