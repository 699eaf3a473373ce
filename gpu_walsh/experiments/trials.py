"""Runs that guide a search, and are never scored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.analysis.regret import Scale
from gpu_walsh.experiments.experiment import COMPARE, Experiment, Machine
from gpu_walsh.problems.problem import available
from gpu_walsh.store.memo import Memo
from gpu_walsh.store.memory import Store
from gpu_walsh.study import Study


def seed_for(seed: int, purpose: str) -> int:
    """Other instances, and other random numbers."""
    return int(hashing.root_key(seed, purpose)[0] >> np.uint64(12))


@dataclass(frozen=True)
class Trials:
    """Like an experiment's runs, but from a seed of their own."""

    like: Experiment
    machine: Machine
    memo: Memo

    def scores(self, purpose: str, algorithms: Mapping[str, Any], runs: int) -> np.ndarray:
        """[algorithms, 3]: the share solved, the mean evaluations and the mean regret."""
        count = min(runs, available(self.like.problem) or runs)
        experiment = replace(
            self.like,
            algorithms=algorithms,
            instances=range(count),
            repeats=range(-(-runs // count)),
            seed=seed_for(self.like.seed, purpose),
            kind=COMPARE,
        )

        def find() -> list[float]:
            study = experiment.run(Store(), self.machine).settled()
            scale = Scale(study)
            return [figure for label in algorithms for figure in _figures(study, scale, label)]

        question = [asdict(experiment.key), list(experiment.identities.items()), runs]
        return np.reshape(self.memo.recall(question, find), (-1, 3))  # type: ignore[arg-type]


def _figures(study: Study, scale: Scale, label: str) -> tuple[float, float, float]:
    table = study.tables[label]
    solved = table.solved.mean() if study.target_known else 0
    return float(solved), float(table.evaluations.mean()), float(scale.regret(table.best, table.instance).mean())
