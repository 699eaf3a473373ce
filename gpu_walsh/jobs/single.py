"""An experiment on one problem: a characterization or a comparison."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from gpu_walsh.data import Dataset
from gpu_walsh.data.abridging import MOST_TRACED
from gpu_walsh.errors import InputError
from gpu_walsh.jobs.job import Job, Order
from gpu_walsh.jobs.making import Made, make, refuse_terms_of_code
from gpu_walsh.jobs.plan import Usual, labelled, plan
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.options import Kind
from gpu_walsh.problems import Walsh
from gpu_walsh.problems.problem import as_problem
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.progress import Voice
from gpu_walsh.reports.report import Report
from gpu_walsh.store.finished import runs_within


def _usual(order: Order, algorithms: int) -> Usual:
    if order.kind is Kind.CHARACTERIZE:
        return Usual(functions=10_800)
    if order.questions.deadline:  # The presets, which the pilots set, are not used beside a deadline of the user's.
        return Usual(functions=100)
    return Usual(functions=100, pilots=2 if algorithms == 1 else 1)  # They need two runs on each instance.


def _read_whole(folder: Path, made: Made) -> list[Dataset]:
    dataset = made.findings.dataset
    runs = runs_within(folder, made.experiment.extent, dataset.labels)
    return [replace(dataset, traces=Dataset.of_runs(dataset.title, dataset.instances, runs).traces)]


class Single(Job):
    def __init__(self, order: Order) -> None:
        if order.sampling.sizes is not None:
            raise InputError("sizes is for a scaling study, suite=pbo and suite=linkage. Set the problem's bits.")
        algorithms, problem = (
            labelled(order.algorithms),
            as_problem(Walsh() if order.problem is None else order.problem),
        )
        self._plan = plan(
            order.kind, algorithms, problem, order.sampling, order.questions, _usual(order, len(algorithms))
        )
        self.can_be_swept, self.is_whole = not self._plan.questions.grown, self._plan.request.shards == 1

    def _check_exports(self, place: Workplace) -> None:
        exports = place.execution.export
        if "terms" in exports:
            refuse_terms_of_code(self._plan.experiment)
        if not self.is_whole and ("terms" in exports or (exports and place.caller.voice is not Voice.SWEEP)):
            raise InputError("A shard writes no report. Export from experiment=analyze, or for terms leave shards out.")

    def carry_out(self, place: Workplace) -> Report:
        self._check_exports(place)
        experiment, questions, folder = self._plan.experiment, self._plan.questions, place.folder
        # Memory then holds only what the report looks at, and the folder the rest.
        is_abridged = (
            folder and questions.checkpoints and not questions.grown and len(experiment.instances) > MOST_TRACED
        )
        with place.machine([experiment], 0 if questions.grown else experiment.size) as machine:
            made = make(self._plan, place, machine, abridged_to=questions.checkpoints if is_abridged else ())
        return Report(
            Conclusion([made.findings]),
            experiment.kind,
            left_out=experiment.problem.left_out,
            backings={made.findings.dataset.title: made},
            unabridged=partial(_read_whole, folder, made) if folder and is_abridged else None,
        )
