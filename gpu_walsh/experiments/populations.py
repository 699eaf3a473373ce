"""population=auto: the size with the least ERT among those that solve 98% of some unscored runs."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from gpu_walsh.engine.parameters import AUTO, MAX_POPULATION
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.experiment import COMPARE, Experiment
from gpu_walsh.experiments.trials import Trials

_FIRST_RUNS, _RUNS = 10, 100
_PROMISING, _RELIABLE = 0.8, 0.98
_SMALLEST = 4


def with_parameters(algorithm: Any, **changes: Any) -> Any:
    """An elite that was the whole population stays so."""
    whole = getattr(algorithm, "elite", None) == getattr(algorithm, "population", 0)
    return replace(
        algorithm, **({"elite": changes["population"]} if whole and "population" in changes else {}) | changes
    )


def _best_size(label: str, algorithm: Any, trials: Trials) -> int:
    """Doubles while that helps, and then narrows to within a fifth. Where none is reliable, the most successes win, and
    then the least regret."""
    merits: dict[int, tuple[float, ...]] = {}

    def try_size(size: float) -> None:
        if (size := round(size)) not in merits and least <= size <= most:
            own = {label: with_parameters(algorithm, population=size)}
            (found,) = trials.scores("population", own, _FIRST_RUNS)
            if found.solved >= _PROMISING or not found.solved:  # With no success, values must tell the sizes apart.
                (found,) = trials.scores("population", own, _RUNS if found.solved else 2 * _FIRST_RUNS)
            reliable = found.solved >= _RELIABLE
            merits[size] = (
                (-1, found.spent / found.solved) if reliable else (-found.solved, found.infeasible, found.loss)
            )

    least = max(_SMALLEST, getattr(algorithm, "elite", None) or 0)
    most = max(least, min(MAX_POPULATION, trials.template.budget // 2))
    size = best = least
    while size <= min(most, best * (2 if merits and merits[best][0] == -1 else 8)):
        try_size(size)
        size, best = 2 * size, min(merits, key=merits.__getitem__)
    for step in (2**0.5, 2**0.25):
        try_size(best / step)
        try_size(best * step)
        best = min(merits, key=merits.__getitem__)
    return best


def has_target(experiment: Experiment) -> bool:
    if experiment.kind != COMPARE or experiment.target is not None:
        return experiment.kind == COMPARE
    return bool(np.isfinite(experiment.problem.pool(1, experiment.seed, 0).optimum).all())


def sized(trials: Trials) -> tuple[Experiment, list[str]]:
    """The experiment with each such population chosen, and the labels of those that were searched for."""
    experiment, chosen, searched = trials.template, {}, []
    for label, algorithm in experiment.algorithms.items():
        if getattr(algorithm, "population", None) != AUTO:
            continue
        if not is_dataclass(type(algorithm)):
            raise InputError(f"population=auto needs {label} to be a dataclass.")
        has_own_rule = getattr(type(algorithm), "population", None) == AUTO
        if has_own_rule and not has_target(experiment):
            chosen[label] = replace(algorithm, population=None)
        else:
            chosen[label] = with_parameters(algorithm, population=_best_size(label, algorithm, trials))
            searched.append(label)
    if chosen:
        experiment = replace(experiment, algorithms={**experiment.algorithms, **chosen})
    return experiment, sorted(searched)
