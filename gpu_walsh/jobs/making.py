"""One plan's runs, made and examined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gpu_walsh.analysis.findings import Findings, examine
from gpu_walsh.analysis.method import Method
from gpu_walsh.data import Runs
from gpu_walsh.devices import get_device
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.blocks import ranges_covering
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.experiments.machine import Machine
from gpu_walsh.experiments.running import run_experiment
from gpu_walsh.formats.terms_file import write_terms
from gpu_walsh.jobs.plan import Plan
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.searches.enough import run_until_settled
from gpu_walsh.searches.populations import sized
from gpu_walsh.searches.trials import Trials
from gpu_walsh.store.memo import Memo
from gpu_walsh.store.memory import Store


def refuse_terms_of_code(experiment: Experiment) -> None:
    if experiment.problem.pool(1, experiment.seed, 0).formula:
        raise InputError(
            f"{title_of(experiment.problem)} is code, and has no list of terms. Leave terms out of export."
        )


@dataclass(frozen=True)
class Made:
    """An experiment that has its runs. It backs a report."""

    experiment: Experiment
    findings: Findings
    subfolder: str = ""
    """That of its terms."""

    def write_terms(self, folder: Path) -> None:
        """Each function as a list of terms, in a file named by its number."""
        refuse_terms_of_code(own := self.experiment)
        for numbers in ranges_covering(own.problem, np.array(self.findings.dataset.instances.number)):
            pool = own.problem.pool(len(numbers), own.seed, numbers.start)
            for function, number in enumerate(numbers):
                write_terms(pool, function, folder / self.subfolder / f"{number}.txt")

    def run_again(self, label: str, instance: int, repeat: int) -> Runs:
        one_run = replace(
            self.experiment,
            algorithms={label: self.experiment.algorithms[label]},
            instances=range(instance, instance + 1),
            repeats=range(repeat, repeat + 1),
        )
        return run_experiment(one_run, Store(), Machine(get_device("cpu"))).traces[label]


def make(
    plan: Plan, place: Workplace, machine: Machine, title: str | None = None, abridged_to: Sequence[int] = ()
) -> Made:
    """Searches for the populations, makes the runs that the place's folder lacks, and answers the plan's questions."""
    memo = Memo(place.folder)
    experiment = sized(Trials(plan.experiment, machine.uncounted, memo))
    with place.store(plan, machine) as store:
        if experiment.searched:
            store.admit(experiment)
            memo.keep()
        method = Method.of(experiment.identities, experiment.seed, experiment.budget, list(experiment.searched))
        if plan.questions.grown:
            dataset = run_until_settled(experiment, plan.questions, store, machine.uncounted)
        else:
            dataset = run_experiment(experiment, store, machine, abridged_to)
    dataset = replace(dataset, title=title or dataset.title).settled()
    return Made(experiment, examine(dataset, plan.questions, method))
