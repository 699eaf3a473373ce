"""Loose, moderate and strict requirements, from the pilot runs of two algorithms.

Were they set by all the algorithms, a hopeless one would make them so easy that the others could not be told apart.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpu_walsh import stats
from gpu_walsh.data import Dataset, Runs
from gpu_walsh.stats.outcomes import shuffled_places
from gpu_walsh.stats.units import instance_means


@dataclass(frozen=True, eq=False)
class Preset:
    """For each set of pilots and each instance; NaN where the pilots leave an instance out."""

    deadline: np.ndarray
    baseline: np.ndarray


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

    def presets(self, setters: Sequence[str]) -> dict[str, Preset] | None:
        """None where some set of pilots is empty."""
        budgets = _budgets(self.dataset, setters)
        sets = [
            [runs for runs in pilots if len(runs)] for pilots in zip(*(self._sets[s] for s in setters), strict=True)
        ]
        if not all(sets):
            return None
        found = [_requirements(self.dataset, pilots, budgets) for pilots in sets]
        return {
            name: Preset(
                np.stack([each[name].deadline for each in found]), np.stack([each[name].baseline for each in found])
            )
            for name in stats.REQUIREMENTS
        }


def _budgets(dataset: Dataset, labels: Sequence[str]) -> np.ndarray:
    """For each instance, how far all of these algorithms' runs were followed."""
    budgets = np.full(len(dataset.instances), np.inf)
    for table in (dataset.tables[label] for label in labels):
        np.minimum.at(budgets, table.instance[table.cut_off], table.evaluations[table.cut_off])
    return np.minimum(budgets, budgets[np.isfinite(budgets)].max()) if np.isfinite(budgets).any() else budgets


def _requirements(dataset: Dataset, pilots: list[Runs], budgets: np.ndarray) -> dict[str, stats.Requirement]:
    instance = np.concatenate([runs.instance for runs in pilots])
    covered, place = np.unique(instance, return_inverse=True)
    efforts = np.concatenate([runs.last_improvement for runs in pilots])
    longest = np.zeros(len(covered), np.int64)
    np.maximum.at(longest, place, efforts)
    # A pilot that converged early must not shorten the deadlines in its own favour.
    efforts = np.where(np.concatenate([runs.converged for runs in pilots]), longest[place], efforts)
    typical = np.zeros(len(budgets))
    typical[covered] = np.minimum(stats.typical_effort(efforts, place), budgets[covered])
    values = np.concatenate([runs.best_at(np.maximum(typical[runs.instance], runs.first[0])) for runs in pilots])
    # Runs stop at the target, so no baseline may lie beyond it.
    values = dataset.sign * np.fmax(dataset.sign * values, dataset.sign * dataset.instances.target[instance])
    feasible = np.isfinite(values)
    stand_ins = instance_means(place[feasible], values[feasible], len(covered))
    values = np.nan_to_num(np.where(feasible, values, stand_ins[place]))
    found = stats.preset_requirements(efforts, values, place, maximize=bool(dataset.maximize), budget=budgets[covered])

    def for_all_instances(known: np.ndarray) -> np.ndarray:
        spread = np.full(len(budgets), np.nan)
        spread[covered] = known
        return spread

    return {
        name: stats.Requirement(for_all_instances(each.deadline), for_all_instances(each.baseline))
        for name, each in found.items()
    }
