"""Fits cost = factor·size^exponent and cost = factor·base^size, and says which the data allow."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, tail

_POOR_FIT = 0.01
_CLEARLY_BETTER = 4.0  # In χ². Whatever the sizes, the wrong law leads by so much in at most 2.3% of studies.


@dataclass(frozen=True)
class PowerLaw:
    exponent: Estimate
    factor: float
    fits: bool | None
    """False where the costs stray from the line by more than their intervals allow; None with only two sizes."""
    base: Estimate
    """That of the exponential, which has a factor of its own."""
    exponential_factor: float
    law: str
    """That is "power", "exponential", "either" or "neither"."""


def _line(x: np.ndarray, y: np.ndarray, weights: np.ndarray, z: float) -> tuple[Estimate, float, float]:
    """Its slope, its factor and its χ²."""
    x_mean, y_mean = np.average(x, weights=weights), np.average(y, weights=weights)
    spread = weights @ (x - x_mean) ** 2
    slope = float(weights @ ((x - x_mean) * y) / spread)
    misfit = float(weights @ (y - y_mean - slope * (x - x_mean)) ** 2)
    half = float(z * np.sqrt(max(1, misfit / max(len(x) - 2, 1)) / spread))
    return Estimate(slope, slope - half, slope + half), float(np.exp(y_mean - slope * x_mean)), misfit


def power_law(
    sizes: ArrayLike, costs: Sequence[Estimate], *, least_error: float = 0.005, confidence_level: float = 0.95
) -> PowerLaw | None:
    """Weighted least squares on the logarithms. It needs two sizes, and an interval at that level for each cost.

    `least_error` is a relative standard error that each cost has beyond its interval.
    """
    if len(costs) < 2 or not all(cost.low and cost.high for cost in costs):
        return None
    x, (y, low, high) = np.asarray(sizes, float), np.log([(c.value, c.low or 1, c.high or 1) for c in costs]).T
    z, freedom = special.ndtri(1 - tail(confidence_level)), len(costs) - 2
    weights = np.hypot((high - low) / (2 * z), least_error) ** -2
    exponent, factor, by_power = _line(np.log(x), y, weights, z)
    rate, other_factor, by_exponential = _line(x, y, weights, z)
    better = "power" if by_power < by_exponential else "exponential"
    law = better if abs(by_power - by_exponential) > _CLEARLY_BETTER else "either"
    if freedom and min(by_power, by_exponential) > special.chdtri(freedom, _POOR_FIT):
        law = "neither"
    fits, base = law in ("power", "either") if freedom else None, Estimate(*np.exp(astuple(rate)).tolist())
    return PowerLaw(exponent, factor, fits, base, other_factor, law)
