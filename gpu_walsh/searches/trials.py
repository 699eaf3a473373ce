"""Runs that guide a search, and are never scored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpu_walsh.analysis.regret import Basis, Scale
from gpu_walsh.data import Dataset
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.machine import Machine
from gpu_walsh.experiments.running import beginning, run_experiment
from gpu_walsh.hashing import seed_for
from gpu_walsh.options import Kind
from gpu_walsh.store.memo import Memo
from gpu_walsh.store.memory import Store


class Score(NamedTuple):
    """Shares and means over one algorithm's runs."""

    solved: float
    spent: float
    regret: float
    """Its scale can depend on the other algorithms of the same trial."""
    infeasible: float
    loss: float
    """It can be compared between trials on the same instances."""


@dataclass(frozen=True)
class Trials:
    """Like an experiment's runs, but from a seed of their own."""

    template: Experiment
    machine: Machine
    memo: Memo

    @cached_property
    def _sample(self) -> list[list[float]]:
        """The beginning of one run of each algorithm. It shows changes that their digests do not."""
        return [
            beginning(self.template, label, self.machine.device).value.tolist() for label in self.template.algorithms
        ]

    def scores(self, purpose: str, algorithms: Mapping[str, object], runs: int) -> list[Score]:
        count = min(runs, self.template.problem.available or runs)
        experiment = replace(
            self.template,
            algorithms=algorithms,
            instances=range(count),
            repeats=range(-(-runs // count)),
            seed=seed_for(self.template.seed, purpose),
            kind=Kind.COMPARE,
        )

        def find() -> list[float]:
            dataset = run_experiment(experiment, Store(), self.machine).settled()
            scale = Scale(dataset)
            return [figure for label in algorithms for figure in _score(dataset, scale, label)]

        found = self.memo.recall(
            lambda: [asdict(experiment.key), [*experiment.identities.items()], runs, self._sample], find
        )
        return [Score(*row) for row in np.reshape(found, (len(algorithms), -1)).tolist()]


def _score(dataset: Dataset, scale: Scale, label: str) -> Score:
    table = dataset.tables[label]
    feasible = np.isfinite(table.best)
    regret = float(scale.regret(table.best, table.instance).mean())
    cost = float(dataset.sign * table.best[feasible].sum() / max(feasible.sum(), 1))
    return Score(
        solved=float(table.solved.mean()) if dataset.target_known else 0.0,
        spent=float(table.evaluations.mean()),
        regret=regret,
        infeasible=float(1 - feasible.mean()),
        loss=cost if scale.basis is Basis.BEST_FOUND else regret,
    )
