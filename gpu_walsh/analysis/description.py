"""What was run or read, and what the verdicts on it can speak of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Internal
from gpu_walsh.analysis.verdicts import LEVEL
from gpu_walsh.data import Dataset, RunTable, Source
from gpu_walsh.data.dataset import best_possible
from gpu_walsh.stats.units import FEW_INSTANCES, instance_means

_MOST_BEATEN = 1000
LIKE_BUDGETS = 1.02
"""Budgets within this factor count as one, as where a last generation runs over."""


@dataclass(frozen=True)
class Inventory:
    algorithm: str
    instances: int
    runs: int
    unsolved: int
    converged: int
    infeasible: int | None
    """The runs whose best string breaks a hard constraint. None where there are no such constraints."""
    budgets: tuple[int, int] | None
    """The least and the most that runs spent before they were cut off."""
    reach: Internal[float]


@dataclass(frozen=True)
class Beaten:
    instance: str
    stated: float
    found: float


@dataclass(frozen=True)
class Description:
    direction: str | None
    instances: int
    distinct_functions: int
    these_instances: bool
    """Whether the verdicts rest on repeats, and so are about these few instances alone."""
    bits: tuple[int, int] | None
    optima: dict[str, int]
    target: float | None
    target_known: bool
    unreachable: int
    """The instances on which no string reaches the target."""
    beaten_count: int
    beaten: list[Beaten]
    algorithms: list[Inventory]
    balanced: Internal[bool]
    """Whether all instances weigh the same in the algorithms' own figures, as they do in the test."""

    @property
    def same_instances(self) -> bool:
        return all(each.instances == self.instances for each in self.algorithms)


@dataclass(frozen=True)
class Skipped:
    use_case: str
    reason: str


def rests_on_repeats(dataset: Dataset) -> bool:
    """Whether there are repeats, on too few functions for a test over those to pass the correction for all pairs."""
    functions, pairs = dataset.instances.distinct, math.comb(len(dataset.labels), 2)
    is_few = functions < FEW_INSTANCES or 2.0 ** (3 - functions) * pairs > LEVEL
    return is_few and any(len(table.instance) > functions for table in dataset.tables.values())


def functions_of(dataset: Dataset, instance: np.ndarray) -> np.ndarray:
    """What a test takes for these runs' instances: runs on the copies of a function are its repeats."""
    own = dataset.instances
    return own.function[instance] if own.distinct < len(own) else instance


def units_of(dataset: Dataset, values: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """The values of the independent units: runs on a few functions, and otherwise functions."""
    function = functions_of(dataset, instance)
    if rests_on_repeats(dataset) or (function[1:] > function[:-1]).all():
        return values
    means = instance_means(function, values, len(dataset.instances))
    return means[~np.isnan(means)]


def reach_of(table: RunTable) -> float:
    """How far an algorithm's runs were followed: until half were cut off, or else to the end of the longest."""
    cut, half = table.evaluations[table.cut_off], len(table.solved) // 2
    return float(np.partition(cut, half)[half] if len(cut) > half else table.evaluations.max())


def common_budget(dataset: Dataset, stated: int | None = None, labels: Sequence[str] = ()) -> int:
    """How far all of these algorithms were followed. One that was never cut off sets no limit."""
    tables = [dataset.tables[label] for label in labels or dataset.labels]
    limits = [reach_of(table) for table in tables if table.cut_off.any()]
    return math.ceil(min(limits, default=stated or max(map(reach_of, tables))))


def outcomes_of(table: RunTable) -> stats.Outcomes:
    return stats.Outcomes(table.evaluations, table.solved, table.instance, table.converged)


def as_evidence(dataset: Dataset, outcomes: stats.Outcomes) -> stats.Outcomes:
    """For an algorithm's own figures. On a few instances with repeats, each run counts on its own."""
    if not rests_on_repeats(dataset):
        return outcomes
    return stats.Outcomes(outcomes.evaluations, outcomes.solved, None, outcomes.converged)


def _inventory(dataset: Dataset, label: str) -> Inventory:
    table = dataset.tables[label]
    infeasible, is_limited = np.isinf(table.best), bool(np.isfinite(dataset.instances.feasible).any())
    if is_limited:
        limit = dataset.instances.feasible[table.instance]
        infeasible |= dataset.sign * table.best > dataset.sign * limit
        is_limited = bool(np.isfinite(limit).any())
    censored = table.evaluations[table.cut_off]
    return Inventory(
        algorithm=label,
        instances=int(np.count_nonzero(np.bincount(table.instance))),
        runs=len(table.solved),
        unsolved=int((~table.solved).sum()),
        converged=int(table.converged.sum()),
        infeasible=int(infeasible.sum()) if infeasible.any() or is_limited else None,
        budgets=(int(censored.min()), int(censored.max())) if len(censored) else None,
        reach=reach_of(table),
    )


def _weights(dataset: Dataset) -> list[np.ndarray]:
    own = (functions_of(dataset, table.instance) for table in dataset.tables.values())
    return [np.bincount(each, minlength=dataset.instances.distinct) / len(each) for each in own]


def describe(dataset: Dataset) -> Description:
    own = dataset.instances
    beaten = np.flatnonzero(dataset.beaten if dataset.maximize is not None else [])
    return Description(
        direction={True: "maximize", False: "minimize", None: None}[dataset.maximize],
        instances=len(own),
        distinct_functions=own.distinct,
        these_instances=rests_on_repeats(dataset),
        bits=(int(own.bits.min()), int(own.bits.max())) if own.bits.any() else None,
        optima={Source(source).words: int(count) for source, count in enumerate(np.bincount(own.source)) if count},
        target=dataset.target,
        target_known=dataset.target_known,
        unreachable=int(
            np.count_nonzero(dataset.sign * own.target < dataset.sign * best_possible(own) - own.tolerance)
        ),
        beaten_count=len(beaten),
        beaten=[
            Beaten(str(own.name[i]), float(own.optimum[i]), float(dataset.best_found[i])) for i in beaten[:_MOST_BEATEN]
        ],
        algorithms=[_inventory(dataset, label) for label in dataset.labels],
        balanced=not rests_on_repeats(dataset) or bool(np.ptp(_weights(dataset)) < 0.02),
    )
