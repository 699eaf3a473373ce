"""A race among settings of one algorithm, and its winner against the defaults on what the race never saw."""

from dataclasses import asdict, replace

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.tuning import DEFAULT, TUNED, Race
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.identity import parameters_of, title_of
from gpu_walsh.jobs.job import Order
from gpu_walsh.jobs.making import refuse_terms_of_code
from gpu_walsh.jobs.plan import Plan, Usual, one_budget, plan
from gpu_walsh.jobs.study import FUNCTIONS, Study
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.options import Kind
from gpu_walsh.problems import Walsh
from gpu_walsh.problems.problem import Fixed, Problem, as_problem
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.conclusions.tuning import TuningConclusion
from gpu_walsh.reports.report import Report
from gpu_walsh.searches.populations import sized
from gpu_walsh.searches.race import race
from gpu_walsh.searches.space import checked_space
from gpu_walsh.searches.trials import Trials
from gpu_walsh.store.admitting import changed_keys
from gpu_walsh.store.claiming import StaleRuns, refusal
from gpu_walsh.store.key import Identity
from gpu_walsh.store.memo import Memo
from gpu_walsh.store.study_folder import StudyFolder

_BUDGET, _HELD_OUT = 7550, 500


def _split(problem: Problem) -> tuple[Problem, Problem]:
    """For the race, and for the test. A generator's instances differ with the seed; a fixed set is dealt out."""
    if (count := problem.available or 1) == 1:
        return problem, problem
    whole, title = problem.pool(count), title_of(problem)
    return Fixed(whole[::2], title), Fixed(whole[1::2], f"{title}, every second instance")


class Tuning(Study):
    name = "tune"

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        (self._label, algorithm), *others = self.algorithms.items()
        if others:
            raise InputError("A race tunes one algorithm. Name it, as in algorithms=[vga].")
        if order.sampling.functions == "auto":
            raise InputError("A race has its own number of runs. Give functions as the number of held-out instances.")
        self._space = checked_space(order.sampling.space, algorithm)
        self._training, unseen = _split(as_problem(Walsh() if order.problem is None else order.problem))
        sampling, budget = order.sampling, one_budget(order.sampling, _BUDGET)
        repeats = sampling.repeats or -(-_HELD_OUT // (unseen.available or _HELD_OUT))
        sampling = replace(sampling, repeats=repeats, budget=None if sampling.generations else budget)
        self._test = plan(Kind.CHARACTERIZE, {DEFAULT: algorithm}, unseen, sampling, order.questions, Usual(_HELD_OUT))

    def _open(self, place: Workplace) -> StudyFolder | None:
        """A folder holds one race, since another's winner would take the place of its config."""
        if place.folder is None:
            return None
        algorithm, own = self.algorithms[self._label], self._test.experiment.key
        space: Identity = {name: repr(axis) for name, axis in self._space.items()}
        raced: Identity = {self._label: {"class": type(algorithm).__qualname__, **parameters_of(algorithm)}}
        identity: Identity = {"algorithms": raced, "space": space, "settings": self.order.sampling.settings}
        folder = StudyFolder.open(place.folder, self.name, identity)
        for stored in (manifest.key for manifest in folder.manifests().values()):
            if changed := changed_keys(stored, own) + ["budget"] * (stored.budget != own.budget):
                raise refusal(folder.path, changed)
        return folder

    def carry_out(self, place: Workplace) -> Report:
        test, folder, memo = self._test.experiment, self._open(place), Memo(place.folder)
        if "terms" in place.execution.export:
            refuse_terms_of_code(test)
        if folder and not folder.race:
            folder.begin([])
            memo.keep()
        with place.machine([replace(test, instances=range(1), repeats=range(FUNCTIONS))], 0) as counting:
            machine = counting.uncounted
            template = sized(Trials(replace(test, problem=self._training, algorithms=self.algorithms), machine, memo))
            new_instances = test.problem is not self._training or test.problem.available is None
            trials = Trials(template, machine, memo)
            found, winner = race(self._label, self._space, self.order.sampling.settings, trials, new_instances)
            if folder and folder.race and folder.race["config"] != found.config:
                raise refusal(folder.path, ["the race's winner"])
            both = replace(test, algorithms={DEFAULT: template.algorithms[self._label], TUNED: winner})
            name = f"{title_of(test.problem)}\n{found.parameters}"
            try:
                parts = self.make_parts({name: Plan(both, self._test.request)}, place, machine)
            except StaleRuns as stale:
                raise refusal(stale.folder.parents[1], [f"{self._label}: {stale.evidence}"]) from None
        if folder:
            memo.keep()
            folder.finish([name], test.seed, asdict(found))
            place.caller.describe(folder.path, {})
        return self.report(parts, asdict(found))

    @staticmethod
    def conclude(problems: list[Findings], race: Identity | None) -> Conclusion:
        return TuningConclusion.of(problems[0], Race(**race))  # type: ignore[arg-type]
