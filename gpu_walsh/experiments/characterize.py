"""The first paper's experiment: its tables, and the paired verdict on regret."""

import numpy as np

from gpu_walsh import stats
from gpu_walsh.engine.records import Runs
from gpu_walsh.experiments.plan import evaluations_of
from gpu_walsh.experiments.summary import Summary, add, entry_of, estimate, instance_means
from gpu_walsh.study import Study


def regrets(study: Study, traces: dict[str, Runs], evaluations: int) -> dict[str, np.ndarray]:
    """Each algorithm's mean normalised regret on each instance."""
    optimum, mean = study.best_known, study.instances.mean
    return {
        label: instance_means(
            runs.instance,
            stats.normalised_regret(runs.best_at(evaluations), optimum[runs.instance], mean[runs.instance]),
            len(mean),
        )
        for label, runs in traces.items()
    }


def characterize(summary: Summary, study: Study, checkpoints: list[int]) -> None:
    for generations in checkpoints:
        evaluations = evaluations_of(generations)
        when = {"generations": generations, "evaluations": evaluations}
        scores = regrets(study, study.traces, evaluations)
        means = {label: estimate("regret", stats.mean_estimate(own)) for label, own in scores.items()}
        add(summary, study, "regret", [{"algorithm": label} | when | means[label] for label in study.labels])
        pairs = [entry_of(pair) for pair in stats.compare_paired(scores)]
        add(summary, study, "regret_pairs", [when | {"better": pair.pop("lower")} | pair for pair in pairs])

        # The paper runs once on each function, so further repeats serve the verdict alone.
        bests = [study.traces[label].best_at(evaluations)[study.traces[label].repeat == 0] for label in study.labels]
        results = [stats.characterize(best, maximize=bool(study.maximize)) for best in bests]
        relative = (None if study.maximize else stats.relative_bounds(results)) or [None] * len(results)  # type: ignore[list-item]
        rows = zip(study.labels, results, relative, strict=True)
        add(
            summary,
            study,
            "characterization",
            [{"algorithm": a} | when | entry_of(r) | {"relative": x} for a, r, x in rows],
        )
