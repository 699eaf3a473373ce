"""One plan's runs, made and examined."""

from dataclasses import replace

from gpu_walsh.analysis.analysis import Findings, examine
from gpu_walsh.analysis.method import Method
from gpu_walsh.experiments.enough import run_until_settled
from gpu_walsh.experiments.experiment import Machine
from gpu_walsh.experiments.populations import sized
from gpu_walsh.experiments.trials import Trials
from gpu_walsh.jobs.plan import Plan
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.store.memo import Memo


def findings_of(plan: Plan, place: Workplace, machine: Machine, title: str | None = None) -> Findings:
    """The caller holds the folder."""
    memo = Memo(place.folder)
    experiment, searched = sized(Trials(plan.experiment, machine.uncounted, memo))
    method = Method.of(experiment.identities, experiment.seed, experiment.budget, searched)
    with place.store(replace(plan, request=replace(plan.request, searched=searched))) as store:
        if searched:
            store.admit(experiment)
            memo.keep()
        if plan.request.grown:
            dataset = run_until_settled(experiment, plan.questions, store, machine.uncounted)
        else:
            dataset = experiment.run(store, machine)
    return examine(replace(dataset, title=title or dataset.title).settled(), plan.questions, method)
