"""The deadline × baseline surface and the convergence curves.

Instances have scales of their own, so a value is measured as the share of the way from the mean first value
of the instance's runs to the best value known for it.
"""

import numpy as np

from gpu_walsh import stats
from gpu_walsh.experiments.deadlines import reaching
from gpu_walsh.experiments.summary import Entry, Summary, estimate, instance_means
from gpu_walsh.study import Study

_LEVELS = [0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1]
_TIMES = 20


def _surface(study: Study, label: str, times: np.ndarray, end: np.ndarray, way: np.ndarray) -> Entry:
    rows = []
    for level in _LEVELS:
        trials = reaching(study, label, end + (1 - level) * way)
        curve = trials.outcomes.curve
        shares = np.append(0, curve.distribution)[np.searchsorted(curve.times, times, "right")]
        rows.append(np.where(times <= min(curve.horizon, trials.horizon), shares, None).tolist())  # type: ignore[call-overload]
    return {"algorithm": label, "deadlines": times.tolist(), "levels": _LEVELS, "probability": rows}


def _convergence(study: Study, label: str, times: np.ndarray, end: np.ndarray, way: np.ndarray) -> Entry:
    runs, count = study.traces[label], len(study.instances)
    cut_off = study.tables[label].cut_off
    covered = (times >= runs.evaluation[runs.start[:-1]].max()) & (times <= runs.spent[cut_off].min(initial=times[-1]))
    points = []
    for time in times[covered].tolist():
        left = stats.normalised_regret(runs.best_at(time), end, end + way)
        units = instance_means(runs.instance, left, count) if count > 1 else left
        points.append({"evaluations": time} | estimate("gap", stats.mean_estimate(units[~np.isnan(units)])))
    return {"algorithm": label, "points": points}


def add_curves(found: Summary, study: Study) -> None:
    if not study.traces:
        return
    every, end = [study.traces[label] for label in study.labels], study.best_known
    instance = np.concatenate([runs.instance for runs in every])
    way = instance_means(
        instance, np.concatenate([runs.value[runs.start[:-1]] for runs in every]) - end[instance], len(end)
    )
    times = np.unique(np.rint(np.geomspace(1, max(runs.spent.max() for runs in every), _TIMES)).astype(np.int64))
    for name, make in (("surface", _surface), ("convergence", _convergence)):
        found[name] = [make(study, runs.label, times, end[runs.instance], way[runs.instance]) for runs in every]
