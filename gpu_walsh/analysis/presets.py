"""Loose, moderate and strict requirements, from the pilot runs of two algorithms.

Were they set by all the algorithms, a hopeless one would make them so easy that the others could not be told apart.
"""

import zlib
from functools import cached_property

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.description import functions_of
from gpu_walsh.data import Dataset, Runs
from gpu_walsh.stats.outcomes import shuffled_places
from gpu_walsh.stats.units import instance_means


class Pilots:
    """No run helps to set its own requirement: without pilots, each half of the repeats serves the other."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.served_by: dict[str, np.ndarray] = {}
        """For each scored run, which set of pilots gives its requirement."""
        self._sets: dict[str, list[Runs]] = {}
        for label, runs in dataset.traces.items():
            if dataset.pilots.keys() == dataset.traces.keys():
                self.served_by[label], self._sets[label] = np.zeros(len(runs), int), [dataset.pilots[label]]
            else:
                seed = zlib.crc32(label.encode(errors="replace"))
                half = shuffled_places(runs.instance, runs.last_improvement, runs.best, runs.spent, rng=seed) % 2
                self.served_by[label], self._sets[label] = half, [runs.take(half != own) for own in (0, 1)]

    @cached_property
    def leaders(self) -> tuple[str, ...]:
        """The two algorithms whose pilots end nearest to the best known values, and then get there soonest."""
        dataset = self.dataset

        def merit(label: str) -> tuple[float, float, str]:
            runs = Runs.concatenate(self._sets[label])
            with np.errstate(invalid="ignore"):
                gap = np.nan_to_num(
                    dataset.sign * (runs.best - dataset.best_known[runs.instance]), nan=np.inf, posinf=np.inf
                )
            return float(np.sort(gap).mean()), float(np.log(np.sort(runs.last_improvement)).mean()), label

        return tuple(sorted(sorted(dataset.labels, key=merit)[:2]))

    def presets(self, budget: int) -> dict[str, np.ndarray]:
        """For each, [deadline or baseline, set of pilots, function]: NaN where the pilots leave a function out."""
        sets = [list(filter(len, pilots)) for pilots in zip(*map(self._sets.__getitem__, self.leaders), strict=True)]
        found = [_requirements(self.dataset, pilots, budget) for pilots in sets] if all(sets) else []
        return {name: np.stack([each[name] for each in found], axis=1) for name in stats.REQUIREMENTS if found}


def _requirements(dataset: Dataset, pilots: list[Runs], budget: int) -> dict[str, np.ndarray]:
    instance = np.concatenate([runs.instance for runs in pilots])
    covered, place = np.unique(functions_of(dataset, instance), return_inverse=True)
    efforts = np.concatenate([runs.last_improvement for runs in pilots])
    longest = np.zeros(len(covered), np.int64)
    np.maximum.at(longest, place, efforts)
    # A pilot that got stuck early must not shorten the deadlines in its own favour.
    ends = dataset.sign * np.concatenate([runs.best for runs in pilots])
    solved = dataset.target_known & (ends <= dataset.sign * dataset.instances.target[instance])
    is_outdone = ~solved & (np.bincount(place, solved) > 0)[place]
    efforts = np.where(is_outdone | np.concatenate([runs.converged for runs in pilots]), longest[place], efforts)
    typical = np.split(np.minimum(stats.typical_effort(efforts, place), budget)[place], np.cumsum([*map(len, pilots)]))
    values = np.concatenate(
        [runs.best_at(np.maximum(own, runs.first[0])) for runs, own in zip(pilots, typical, strict=False)]
    )
    # Runs stop at the target, so no baseline may lie beyond it.
    values = dataset.sign * np.fmax(dataset.sign * values, dataset.sign * dataset.instances.target[instance])
    feasible = np.isfinite(values)
    stand_ins = instance_means(place[feasible], values[feasible], len(covered))
    values = np.nan_to_num(np.where(feasible, values, stand_ins[place]))
    found = {}
    for name, each in stats.preset_requirements(
        efforts, values, place, maximize=dataset.sign < 0, budget=budget
    ).items():
        found[name] = np.full((2, len(dataset.instances)), np.nan)
        found[name][:, covered] = np.where(np.isnan(stand_ins), np.nan, [each.deadline, each.baseline])
    return found
