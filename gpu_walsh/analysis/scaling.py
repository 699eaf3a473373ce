"""How the evaluations to the target grow with the problem's size."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpu_walsh import stats
from gpu_walsh.analysis.comparison import Comparison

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


def fit_scaling(sizes: Sequence[int], comparisons: Sequence[Comparison], searched: Sequence[str]) -> list[Scaling]:
    """Of the algorithms that ran at every size."""
    found, by_size = [], [{effort.algorithm: effort for effort in each.efforts} for each in comparisons]
    for label in sorted(set.intersection(*map(set, by_size))):
        efforts = [each[label] for each in by_size]
        points = [
            AtSize(n, e.figures.runs, e.figures.solved, e.figures.ert) for n, e in zip(sizes, efforts, strict=True)
        ]
        costs = [point.ert for point in points if point.ert]
        beyond = {"least_error": _SEARCH_ERROR} if label in searched else {}
        law = stats.power_law(sizes, costs, **beyond) if len(costs) == len(points) else None
        found.append(
            Scaling(
                label,
                law.exponent if law else None,
                law.factor if law else None,
                law.fits if law else None,
                points,
            )
        )
    return sorted(found, key=lambda each: (each.exponent is None, each.exponent and each.exponent.value))
