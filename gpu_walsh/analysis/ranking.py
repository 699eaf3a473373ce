"""A comparison's score: a run's rank. Sooner to the target is better, and failing that the better value."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gpu_walsh.analysis.description import functions_of, rests_on_repeats
from gpu_walsh.analysis.regret import Scores
from gpu_walsh.analysis.verdicts import Match, Measure
from gpu_walsh.data import Dataset, Source
from gpu_walsh.stats.ranks import rank_test

SEARCH_ERROR = 0.15
"""Another search would find a population, and so an ERT, that differs by about this share."""
_SEARCH_ALLOWANCE = 1 + 3 * SEARCH_ERROR


def _places(keys: list[np.ndarray]) -> np.ndarray:
    """From 1, by the first key and then the next. Equal runs share a place."""
    order, places = np.lexsort(keys[::-1]), np.empty(len(keys[0]))
    places[order] = np.cumsum(np.append(True, np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)))
    return places


class Ranks:
    def __init__(self, dataset: Dataset, budget: int, values: Scores | None, searched: Collection[str] = ()) -> None:
        """The populations of the `searched` algorithms came from a search."""
        self._dataset, self._budget, self._searched = dataset, budget, searched
        self.measure = Measure.TIME if dataset.target_known else Measure.VALUE_THEN_TIME
        # The best value found is no target, since it depends on who else ran.
        aimed = (dataset.instances.source != Source.BEST_FOUND) | (dataset.target is not None or not values)
        keys = []
        for label, table in dataset.tables.items():
            runs, unaimed = dataset.traces.get(label), ~aimed[table.instance]
            last = runs.last_improvement if runs else table.evaluations
            time = np.where(unaimed & (last <= budget), last, budget)
            keys.append([values.regrets[label], dataset.sign * values.values[label], time] if values else [time])
        failures = budget + _places([np.concatenate(column) for column in zip(*keys, strict=True)])
        self.spans: dict[str, np.ndarray] = {}
        """For each algorithm, [2, runs]: the least and the most that each run's cost can be."""
        for label, table in dataset.tables.items():
            failure, failures = np.split(failures, [len(table.solved)])
            cost = np.where(
                table.solved & aimed[table.instance] & (table.evaluations <= budget), table.evaluations, failure
            )
            is_short = table.cut_off & (table.evaluations < budget)
            least = np.where(aimed[table.instance], table.evaluations + 0.5, 0)
            self.spans[label] = np.stack([np.where(is_short, least, cost), np.where(is_short, np.inf, cost)])

    def _tested(self, a: str, b: str, favoured: str | None = None) -> Match | None:
        dataset, spans = self._dataset, {name: self.spans[name] for name in (a, b)}
        if favoured:
            spans[favoured] = spans[favoured] / np.where(spans[favoured] <= self._budget, _SEARCH_ALLOWANCE, 1)
        first, second = (functions_of(dataset, dataset.tables[name].instance) for name in (a, b))
        test = rank_test(spans[a], spans[b], first, second, rests_on_repeats(dataset))
        return Match.of(a, b, test) if test else None

    def match(self, a: str, b: str) -> Match | None:
        """One that may only have been unlucky in its search must lose even with its successes sooner."""
        found = self._tested(a, b)
        if found and (loser := b if found.lead > 0 else a) in self._searched and (fair := self._tested(a, b, loser)):
            return replace(found, p_value=max(found.p_value, fair.p_value) if fair.lead * found.lead > 0 else 1.0)
        return found
