"""Successive halving: over the whole space, and then around its best settings."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh.analysis.tuning import Race
from gpu_walsh.data.arena import Json
from gpu_walsh.engine.parameters import with_parameters
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.identity import attributes, parameters_of, target_of
from gpu_walsh.searches.space import Axis
from gpu_walsh.searches.trials import Trials

_FIRST_RUNS = 6
_CUT = 3  # Each round keeps a third of the settings, and gives them three times the runs.
_ELITES = 4
_NEIGHBOURHOOD = 0.25
_TIE_BREAK = 1e-6  # Among settings that always reach the optimum, the quickest wins.


@dataclass(frozen=True, eq=False)
class _Setting:
    point: np.ndarray | None
    """Its place in the unit cube; None for the defaults."""
    values: dict[str, object]
    algorithm: object


def _settings(algorithm: object, space: dict[str, Axis], points: np.ndarray) -> list[_Setting]:
    """Each once, and without the combinations that the algorithm refuses."""
    found, refusals = {}, []
    for point in points:
        values = {name: axis.at(share) for (name, axis), share in zip(space.items(), point.tolist(), strict=True)}
        try:
            found[repr(values)] = _Setting(point, values, with_parameters(algorithm, **values))
        except InputError as refusal:
            refusals.append(refusal)
    if len(refusals) > 0.9 * len(points):
        raise InputError(f"Nearly all of space is refused: {refusals[0]}")
    return list(found.values())


def _halve(
    name: str, settings: list[_Setting], runs: int, left: int, trials: Trials
) -> tuple[list[_Setting], np.ndarray]:
    """The survivors, the best first, and the first round's scores. Each round has fresh instances, which all share."""
    totals, rounds = np.zeros(len(settings)), list[np.ndarray]()
    while not rounds or len(settings) > left:
        labelled = {str(number): each.algorithm for number, each in enumerate(settings)}
        spent, regret = np.array(
            [(s.spent, s.regret) for s in trials.scores(f"{name} {len(rounds)}", labelled, runs)]
        ).T
        rounds.append(regret)
        totals += runs * (regret + _TIE_BREAK * spent / trials.template.budget)
        kept = np.argsort(totals, kind="stable")[: max(left, len(settings) // _CUT)]
        settings, totals, runs = [settings[place] for place in kept], totals[kept], _CUT * runs
    return settings, rounds[0]


def _config(algorithm: object) -> dict[str, Json]:
    wrapped = {key: _config(inner) for key, inner in attributes(algorithm).items() if hasattr(inner, "step")}
    return {"_target_": target_of(algorithm), **parameters_of(algorithm), **wrapped}


def race(label: str, space: dict[str, Axis], count: int, trials: Trials, new_instances: bool) -> tuple[Race, object]:
    """What happened, and the winner."""
    from scipy.stats import qmc  # It is slow to import.

    algorithm = trials.template.algorithms[label]
    default = _Setting(None, {name: attributes(algorithm)[name] for name in space}, algorithm)
    points = qmc.Halton(len(space), rng=trials.template.seed).random(count)
    wide = [default, *_settings(algorithm, space, points[: count - count // 4])]
    elites, scores = _halve("wide", wide, _FIRST_RUNS, _ELITES, trials)

    centres, near = [each.point for each in elites if each.point is not None], []
    if centres and count // 4:
        shifts = _NEIGHBOURHOOD * (points[-(count // 4) :] - 0.5)
        near = _settings(algorithm, space, (np.resize(centres, shifts.shape) + shifts).clip(0, 1))
    finalists = list({repr(each.values): each for each in (*near, *elites, default)}.values())
    (winner,), _ = _halve("near", finalists, _CUT * _FIRST_RUNS, 1, trials)

    found = Race(
        algorithm=label,
        parameters={name: parameters_of(winner.algorithm).get(name) for name in space},
        default_parameters={name: parameters_of(algorithm).get(name) for name in space},
        config=_config(winner.algorithm),
        settings=len({repr(each.values) for each in wide + near}),
        new_instances=new_instances,
        logarithmic=[name for name, axis in space.items() if axis.kind == "log"],
        trials=[{name: parameters_of(each.algorithm).get(name) for name in space} for each in wide],
        scores=scores.tolist(),
    )
    return found, winner.algorithm
