"""A comparison's score: a run's rank. Sooner to the target is better, and failing that the better value."""

from collections.abc import Collection
from functools import cache

import numpy as np

from gpu_walsh.analysis.description import LIKE_BUDGETS, common_budget, functions_of, reach_of, rests_on_repeats
from gpu_walsh.analysis.regret import scores_within
from gpu_walsh.analysis.verdicts import HANDICAP, Match, Measure, allowing_for_search
from gpu_walsh.data import Dataset, Source
from gpu_walsh.stats.ranks import rank_test

_NEARLY_ALL = 0.9  # A run that has had this share of the budget counts as whole.


def _places(keys: list[np.ndarray]) -> np.ndarray:
    """From 1, by the first key and then the next. Equal runs share a place."""
    order, places = np.lexsort(keys[::-1]), np.empty(len(keys[0]))
    places[order] = np.cumsum(np.append(True, np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)))
    return places


class Ranks:
    def __init__(self, dataset: Dataset, budget: int, searched: Collection[str] = ()) -> None:
        """The populations of the `searched` algorithms came from a search."""
        self._dataset, self._budget, self._searched, self._spans = dataset, budget, searched, cache(self._spans_within)
        self.measure = Measure.TIME if dataset.target_known else Measure.VALUE_THEN_TIME
        self._reach = {label: reach_of(table) for label, table in dataset.tables.items()}

    def _spans_within(self, budget: int, by_value: bool) -> dict[str, np.ndarray]:
        dataset, keys, spans = self._dataset, [], {}
        values = scores_within(dataset, budget) if by_value else None
        # The best value found is no target, since it depends on who else ran.
        aimed = (dataset.instances.source != Source.BEST_FOUND) | (dataset.target is not None or not values)
        for label, table in dataset.tables.items():
            last = dataset.traces[label].last_improvement if dataset.traces else table.evaluations
            time = np.where(~aimed[table.instance] & (last <= budget), last, budget)
            keys.append([values.regrets[label], dataset.sign * values.values[label], time] if values else [time])
        failures = 2 * budget + _places([np.concatenate(column) for column in zip(*keys, strict=True)])
        for label, table in dataset.tables.items():
            (failure, failures), is_aimed = np.split(failures, [len(table.solved)]), aimed[table.instance]
            cost = np.where(table.solved & is_aimed & (table.evaluations <= budget), table.evaluations, failure)
            is_short = table.cut_off & (table.evaluations < _NEARLY_ALL * budget)
            spans[label] = np.where(is_short, [is_aimed * (table.evaluations + 0.5), cost + np.inf], cost)
        return spans

    def costs(self, label: str, rival: str, handicapped: bool = False) -> np.ndarray:
        """[2, runs]: the least and the most that each run's cost can be."""
        budget = self._budget
        if max(self._reach.values()) > LIKE_BUDGETS * budget:  # One algorithm's short runs must not cut the others'.
            budget = common_budget(self._dataset, labels=(label, rival))
        by_value = bool(self._dataset.traces) or max(self._reach[label], self._reach[rival]) <= LIKE_BUDGETS * budget
        spans = self._spans(budget, by_value)[label]
        return np.where(spans <= budget, HANDICAP * spans, spans) if handicapped else spans

    def _tested(self, a: str, b: str, handicapped: str | None) -> Match | None:
        dataset, first, second = self._dataset, self.costs(a, b, a == handicapped), self.costs(b, a, b == handicapped)
        on_a, on_b = (functions_of(dataset, dataset.tables[name].instance) for name in (a, b))
        test = rank_test(first, second, on_a, on_b, rests_on_repeats(dataset) or None)
        return Match.of(a, b, test) if test else None

    def match(self, a: str, b: str) -> Match | None:
        return allowing_for_search(self._tested, a, b, self._searched)
