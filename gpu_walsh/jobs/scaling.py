"""How the evaluations to the target grow with a problem's size."""

import re
from collections.abc import Mapping

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.identity import problem_identity, title_of
from gpu_walsh.jobs.job import Order
from gpu_walsh.jobs.problem_sets import at_size
from gpu_walsh.jobs.study import PlannedStudy
from gpu_walsh.options import Kind
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.conclusions.scaling import ScalingConclusion
from gpu_walsh.searches.populations import has_target
from gpu_walsh.store.key import Identity, Key, changed_code, changed_parameters, code_in

_BUDGET = 10**7


class Scaling(PlannedStudy):
    name = "scale"

    def __init__(self, order: Order) -> None:
        sizes = order.sampling.sizes or ()
        if len(sizes) < 2:
            raise InputError("A scaling study needs two sizes or more, as in sizes=[25,50,100,200].")
        super().__init__(order)
        self.plans = {}
        for bits in sizes:
            name, problem = self._at(bits)
            self.plans[name] = self.plan_part(Kind.COMPARE, name, problem, _BUDGET)
            if problem.pool(1, 0, 0).bits[0] != bits:
                raise InputError(f"The problem for the size {bits} has another length. Make it follow its argument.")
            if not has_target(self.plans[name].experiment):
                raise InputError(
                    f"The optimum of {name} is not known, so nothing can be timed to it. State it, or give a target."
                )

    def _at(self, bits: int) -> tuple[str, Problem]:
        title = title_of(problem := at_size(self.order.problem, bits))
        return title if "bits=" in title else f"{title} bits={bits}", problem

    def conflicts_with(self, held: Mapping[str, Key]) -> list[str]:
        """The sizes that are not asked for now must be of this problem too, since one exponent is fitted to all."""
        for name in held.keys() - self.plans.keys():
            try:
                own_name, problem = self._at(int(re.findall(r"bits=(\d+)", name)[-1]))
            except InputError:
                return ["problem"]
            stored, present = held[name].problem, problem_identity(problem)
            if (
                own_name != name
                or changed_parameters(stored, present, "")
                or (code_in(stored) and changed_code(stored, present))
            ):
                return ["problem"]
        return []

    @staticmethod
    def conclude(problems: list[Findings], race: Identity | None) -> Conclusion:
        return ScalingConclusion.of(problems)
