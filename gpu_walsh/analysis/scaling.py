"""How the evaluations to the target grow with the problem's size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gpu_walsh import stats
from gpu_walsh.analysis.findings import Findings

_SEARCH_ERROR = 0.15  # Another search would find a population, and so an ERT, that differs by about this share.


@dataclass(frozen=True)
class AtSize:
    bits: int
    runs: int
    solved: int
    ert: stats.Estimate | None


@dataclass(frozen=True)
class Scaling:
    algorithm: str
    exponent: stats.Estimate | None
    """None where some size has too few successes to bound its ERT. Leaving that size out would flatter."""
    factor: float | None
    power_law_fits: bool | None
    sizes: list[AtSize]


def _fit(label: str, points: list[AtSize], is_searched: bool) -> Scaling:
    costs, law = [point.ert for point in points if point.ert], None
    if len(costs) == len(points) > 1:
        beyond = {"least_error": _SEARCH_ERROR} if is_searched else {}
        law = stats.power_law([point.bits for point in points], costs, **beyond)
    return (
        Scaling(label, law.exponent, law.factor, law.fits, points) if law else Scaling(label, None, None, None, points)
    )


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
    found = [_fit(label, points[label], label in searched) for label in sorted(points)]
    return sorted(found, key=lambda each: (each.exponent is None, each.exponent and each.exponent.value))
