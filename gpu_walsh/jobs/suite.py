"""The algorithms on each problem of a suite."""

import re
from collections.abc import Mapping

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.errors import InputError
from gpu_walsh.jobs.job import Order
from gpu_walsh.jobs.problem_sets import problems_of
from gpu_walsh.jobs.study import PlannedStudy
from gpu_walsh.problems import PBO
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.conclusions.suite import SuiteConclusion
from gpu_walsh.store.key import Identity, Key

_PBO_BUDGET = 10**5


def _at_any_size(name: str) -> str:
    return re.sub(r"bits=\d+", "", name)


class Suite(PlannedStudy):
    name = "suite"

    def __init__(self, order: Order) -> None:
        if order.problem is not None:
            raise InputError("Give a problem or a suite, not both. To add a problem to a suite, list them in a file.")
        super().__init__(order)
        self.plans = {
            name: self.plan_part(order.kind, name, problem, _PBO_BUDGET if isinstance(problem, PBO) else None)
            for name, problem in problems_of(order.sampling.suite, order.sampling.sizes).items()
        }

    def conflicts_with(self, held: Mapping[str, Key]) -> list[str]:
        """A suite may gain problems and sizes. It keeps one at least, and a new name would count a problem twice."""
        if set(map(_at_any_size, held)).isdisjoint(map(_at_any_size, self.plans)):
            return ["all its problems"]
        dropped = {name: key.problem for name, key in held.items() if name not in self.plans}
        return [
            f"the name of {old}, which is now {new}"
            for new in self.plans.keys() - held.keys()
            for old, problem in dropped.items()
            if problem == self.plans[new].experiment.key.problem
        ]

    @staticmethod
    def conclude(problems: list[Findings], race: Identity | None) -> Conclusion:
        return SuiteConclusion.of(problems)
