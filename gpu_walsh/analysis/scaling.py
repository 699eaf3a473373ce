"""How the evaluations to the target grow with the problem's size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpu_walsh import stats
from gpu_walsh.analysis.fields import Internal
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.verdicts import SEARCH_ERROR

_LEAST_TO_CHOOSE = 5  # Successes at each size. Fewer show too little of the spread to choose a law by.


@dataclass(frozen=True)
class AtSize:
    bits: int
    runs: int
    solved: int
    ert: stats.Estimate | None


@dataclass(frozen=True)
class Scaling:
    algorithm: str
    fit: Internal[stats.PowerLaw | None]
    """None where some size has too few successes to bound its ERT, since leaving that size out would flatter."""
    follows_budget: bool
    """Then its ERT shows the budget more than the size, and it has no fit."""
    sizes: list[AtSize]


def fit_scaling(problems: Sequence[Findings]) -> list[Scaling]:
    """Each algorithm over the sizes at which it ran. The problems ascend in size."""
    points = defaultdict(list)
    for findings in problems:
        bits = int(findings.dataset.instances.bits[0])
        for effort in findings.comparison.efforts if findings.comparison else ():
            points[effort.algorithm].append(
                AtSize(bits, effort.figures.runs, effort.figures.solved, effort.figures.ert)
            )
    searched = {label for each in problems if each.method for label in each.method.searched}
    following, found = {label for each in problems for label in each.dataset.follow_budget}, []
    for label, own in sorted(points.items()):
        costs, fit = [point.ert for point in own if point.ert], None
        if len(costs) == len(own) and label not in following:
            beyond = {"least_error": SEARCH_ERROR} if label in searched else {}
            fit = stats.power_law([point.bits for point in own], costs, **beyond)
        if fit and min(point.solved for point in own) < _LEAST_TO_CHOOSE:
            fit = replace(fit, law="either", fits=None)
        found.append(Scaling(label, fit, label in following, own))
    return sorted(found, key=lambda each: each.fit.exponent.value if each.fit else float("inf"))
