"""A study: several experiments, each in a folder of its own, and one verdict."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.machine import Machine
from gpu_walsh.hashing import seed_for
from gpu_walsh.jobs.job import Job, Order
from gpu_walsh.jobs.making import Made, make, refuse_terms_of_code
from gpu_walsh.jobs.plan import Plan, Usual, labelled, plan
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.options import Kind
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.report import Report
from gpu_walsh.store.admitting import changed_keys, refuse_other_algorithms
from gpu_walsh.store.claiming import refusal
from gpu_walsh.store.key import Identity, Key
from gpu_walsh.store.lock import holding
from gpu_walsh.store.study_folder import StudyFolder, folder_of_part, subfolder_of_part, title_of_part

FUNCTIONS = 30


class Study(Job):
    name: ClassVar[str]
    """What study.json and the report call its kind."""

    def __init__(self, order: Order) -> None:
        self.order, self.algorithms = order, labelled(order.algorithms)

    @staticmethod
    @abstractmethod
    def conclude(problems: list[Findings], race: Identity | None) -> Conclusion:
        """From the parts, whether they were made just now or read back."""

    @staticmethod
    def called(name: str, among: type["Study"] | None = None) -> type["Study"] | None:
        for kind in (among or Study).__subclasses__():
            if found := kind if vars(kind).get("name") == name else Study.called(name, kind):
                return found
        return None

    def make_parts(self, plans: Mapping[str, Plan], place: Workplace, machine: Machine) -> list[Made]:
        found = []
        machine.allowance.seconds /= len(plans)
        for name, own in plans.items():
            folder = place.folder and folder_of_part(place.folder, name)
            with holding(folder) if folder else nullcontext():
                made = make(own, place.for_part(folder), machine, title_of_part(name))
            found.append(replace(made, subfolder=subfolder_of_part(name)))
        return found

    def report(self, parts: Sequence[Made], race: Identity | None = None) -> Report:
        return Report(
            self.conclude([each.findings for each in parts], race),
            self.name,
            left_out=list(dict.fromkeys(cause for each in parts for cause in each.experiment.problem.left_out)),
            seed=self.order.sampling.seed,
            backings={each.findings.dataset.title: each for each in parts},
        )


class PlannedStudy(Study):
    """Its parts are known beforehand, so a launcher can make them side by side."""

    plans: dict[str, Plan]

    def plan_part(self, measure: Kind, name: str, problem: Problem, budget: int | None) -> Plan:
        """Each problem has a seed of its own. With one seed, an algorithm's luck would be the same on all of them."""
        sampling = self.order.sampling
        if sampling.functions == "auto" or sampling.given("shards", "shard"):
            raise InputError("functions=auto and shards are for an experiment on one problem. Leave them out.")
        functions = sampling.functions and min(sampling.functions, problem.available or sampling.functions)
        sampling = replace(sampling, functions=functions, seed=seed_for(sampling.seed, name))
        return plan(measure, self.algorithms, problem, sampling, self.order.questions, Usual(FUNCTIONS, 0, budget))

    @abstractmethod
    def conflicts_with(self, held: Mapping[str, Key]) -> list[str]:
        """Why the problems that a folder holds could not be part of this study; empty if they could."""

    def _refuse_another_study(self, folder: StudyFolder) -> None:
        manifests, experiment = folder.manifests(), next(iter(self.plans.values())).experiment
        held, own = {name: manifest.key for name, manifest in manifests.items()}, experiment.key
        for name, stored in held.items():
            seed = seed_for(self.order.sampling.seed, name)
            present = (
                self.plans[name].experiment.key
                if name in self.plans
                else replace(own, seed=seed, problem=stored.problem)
            )
            if changed := changed_keys(stored, present):
                raise refusal(folder.path, changed)
        if held and (changed := self.conflicts_with(held)):
            raise refusal(folder.path, changed)
        for name in manifests.keys() - self.plans.keys():  # The other parts check their own algorithms.
            refuse_other_algorithms(folder.path, manifests[name], experiment)

    def make_part(self, number: int, place: Workplace) -> None:
        """For a launcher's job. The command that launched it holds the study's folder."""
        name, own = list(self.plans.items())[number]
        with place.machine([own.experiment], own.experiment.size) as machine:
            self.make_parts({name: own}, place, machine)

    def carry_out(self, place: Workplace) -> Report:
        experiments = [each.experiment for each in self.plans.values()]
        for experiment in experiments if "terms" in place.execution.export else ():
            refuse_terms_of_code(experiment)
        if folder := place.folder and StudyFolder.open(place.folder, self.name):
            self._refuse_another_study(folder)
            folder.begin(list(self.plans))
        if place.caller.spread:
            place.caller.spread(len(self.plans))
            place = replace(place, execution=replace(place.execution, device="cpu"))  # This machine may have no GPU.
        with place.machine(experiments, sum(each.size for each in experiments)) as machine:
            parts = self.make_parts(self.plans, place, machine)
        if folder:
            folder.finish(list(self.plans), self.order.sampling.seed)
            place.caller.describe(folder.path, {})
        return self.report(parts)
