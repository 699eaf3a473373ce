"""population=auto: the size with the least ERT among those that solve 98% of some unscored runs."""

from dataclasses import is_dataclass, replace
from typing import NamedTuple

import numpy as np

from gpu_walsh.engine.parameters import AUTO, MAX_POPULATION, least_population, population_of, with_parameters
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.options import Kind
from gpu_walsh.searches.trials import Score, Trials

_FIRST_RUNS, _RUNS = 10, 100
_PROMISING, _RELIABLE = 0.8, 0.98
_SMALLEST = 4


class _Merit(NamedTuple):
    """Lower is better. Reliable sizes go by their ERT, and others by their successes and then their values."""

    is_unreliable: bool
    figures: tuple[float, ...]

    @staticmethod
    def of(score: Score) -> "_Merit":
        if score.solved >= _RELIABLE:
            return _Merit(False, (score.spent / score.solved,))
        return _Merit(True, (-score.solved, score.infeasible, score.loss))


class _Search:
    def __init__(self, label: str, algorithm: object, trials: Trials) -> None:
        self._label, self._algorithm, self._trials = label, algorithm, trials
        self._least = max(_SMALLEST, least_population(algorithm))
        self._most = max(self._least, min(MAX_POPULATION, trials.template.budget // 2))
        self._merits: dict[int, _Merit] = {}

    @property
    def _best(self) -> int:
        return min(self._merits, key=self._merits.__getitem__)

    def _score(self, size: int) -> Score:
        """From a few runs, and then from more where they can tell something."""
        own = {self._label: with_parameters(self._algorithm, population=size)}
        (score,) = self._trials.scores("population", own, _FIRST_RUNS)
        if score.solved >= _PROMISING:
            (score,) = self._trials.scores("population", own, _RUNS)
        elif not score.solved:  # Values must then tell the sizes apart.
            (score,) = self._trials.scores("population", own, 2 * _FIRST_RUNS)
        return score

    def _try(self, size: int) -> None:
        if size not in self._merits and self._least <= size <= self._most:
            self._merits[size] = _Merit.of(self._score(size))

    def best_size(self) -> int:
        """Doubles while that helps, and then narrows to within a fifth."""
        self._try(size := self._least)
        while 2 * size <= min(self._most, self._best * (8 if self._merits[self._best].is_unreliable else 2)):
            self._try(size := 2 * size)
        for step in (2**0.5, 2**0.25):
            centre = self._best
            self._try(round(centre / step))
            self._try(round(centre * step))
        return self._best


def has_target(experiment: Experiment) -> bool:
    if experiment.kind is not Kind.COMPARE:
        return False
    if experiment.target is not None:
        return True
    return bool(np.isfinite(experiment.problem.pool(1, experiment.seed, 0).optimum).all())


def sized(trials: Trials) -> Experiment:
    """The trials' experiment, with each such population chosen."""
    experiment, chosen, searched = trials.template, {}, []
    for label, algorithm in experiment.algorithms.items():
        if population_of(algorithm) != AUTO:
            continue
        if not is_dataclass(type(algorithm)):
            raise InputError(f"population=auto needs {label} to be a dataclass.")
        has_own_rule = population_of(type(algorithm)) == AUTO
        if has_own_rule and not has_target(experiment):
            chosen[label] = with_parameters(algorithm, population=None)
        else:
            chosen[label] = with_parameters(algorithm, population=_Search(label, algorithm, trials).best_size())
            searched.append(label)
    if not chosen:
        return experiment
    return replace(experiment, algorithms={**experiment.algorithms, **chosen}, searched=tuple(sorted(searched)))
