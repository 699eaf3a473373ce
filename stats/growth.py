"""Fits cost = a·size^exponent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, tail

_POOR_FIT = 0.01


@dataclass(frozen=True)
class PowerLaw:
    exponent: Estimate
    factor: float
    fits: bool | None
    """False where the costs stray from the line by more than their intervals allow; None with only two sizes."""


def power_law(
    sizes: ArrayLike, costs: Sequence[Estimate], *, least_error: float = 0.005, confidence_level: float = 0.95
) -> PowerLaw | None:
    """Weighted least squares on the logarithms. It needs two sizes, and an interval at that level for each cost.

    `least_error` is a relative standard error that each cost has beyond its interval.
    """
    if len(costs) < 2 or not all(cost.low and cost.high for cost in costs):
        return None
    x, (y, low, high) = np.log(np.asarray(sizes, float)), np.log([(c.value, c.low or 1, c.high or 1) for c in costs]).T
    z, freedom = special.ndtri(1 - tail(confidence_level)), len(costs) - 2
    weights = np.hypot((high - low) / (2 * z), least_error) ** -2
    x_mean, y_mean = np.average(x, weights=weights), np.average(y, weights=weights)
    spread = weights @ (x - x_mean) ** 2
    slope = weights @ ((x - x_mean) * y) / spread
    misfit = weights @ (y - y_mean - slope * (x - x_mean)) ** 2
    fits = bool(special.chdtrc(freedom, misfit) > _POOR_FIT) if freedom else None
    half = z * np.sqrt(max(1, misfit / freedom if freedom else 1) / spread)
    return PowerLaw(
        Estimate(*map(float, (slope, slope - half, slope + half))), float(np.exp(y_mean - slope * x_mean)), fits
    )
