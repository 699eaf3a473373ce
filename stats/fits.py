"""The give-up threshold under a fitted law, as Yang, Cheong and Yu find it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from gpu_walsh.stats.outcomes import Outcomes

Law = Literal["lognormal", "weibull"]
LAWS: tuple[Law, ...] = ("lognormal", "weibull")
LEAST_SUCCESSES = 5
_MOST_POINTS = 4000


@dataclass(frozen=True)
class FittedThreshold:
    law: Law
    shape: float
    scale: float
    threshold: float
    expected_solved: float
    misfit: float
    """The largest distance between the law's distribution and the Kaplan–Meier curve."""
    plausible: bool
    """Whether that distance is within Kolmogorov's 5% limit, or under 0.02."""


def _distribution_and_cost(law: Law, shape: float, scale: float, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F(θ) and E[min(X, θ)]."""
    if law == "lognormal":
        z = np.log(theta / scale) / shape
        return special.ndtr(z), scale * np.exp(shape**2 / 2 + special.log_ndtr(z - shape)) + theta * special.ndtr(-z)
    hazard = (theta / scale) ** shape
    return -np.expm1(-hazard), scale * special.gamma(1 + 1 / shape) * special.gammainc(1 / shape, hazard)


def _thinned(values: np.ndarray, share: float) -> np.ndarray:
    """Evenly spaced order statistics. A fit to a million points would be slow, and no better."""
    count = int(np.ceil(len(values) * share))
    return np.sort(values)[((np.arange(count) + 0.5) * len(values) / max(count, 1)).astype(int)]


def _most_likely(law: Law, hits: np.ndarray, misses: np.ndarray) -> tuple[float, float]:
    """The location and spread of the logarithms, which are normal or Gumbel. `misses` are right-censored."""
    from scipy import optimize  # Slow to import.

    both = np.append(hits, misses)
    centre, unit = both.mean(), both.std()

    def loss(point: np.ndarray) -> float:
        """Minus the mean log-likelihood. It is convex in these two, so there is one minimum."""
        shift, slope = point
        z, beyond = (slope * (logs - centre) / unit - shift for logs in (hits, misses))
        if law == "lognormal":
            total = special.log_ndtr(-beyond).sum() - z @ z / 2
        else:
            total = (z - np.exp(z)).sum() - np.exp(beyond).sum()
        return float(-(total + len(hits) * np.log(slope)) / len(both)) if slope > 0 else np.inf

    shift, slope = optimize.minimize(loss, [0.5, 1], method="Nelder-Mead", options={"xatol": 1e-6, "maxiter": 2000}).x
    return centre + unit * shift / slope, unit / slope


def fit_threshold(outcomes: Outcomes, law: Law = "lognormal", *, total_budget: float = 1e9) -> FittedThreshold | None:
    """θ* within the range that the runs cover. None with under five distinct successes, or where the fit fails.

    Neither law has runs that never succeed, so the law is fitted to the others, and converged runs add their cost.
    """
    from scipy import optimize  # Slow to import.

    if law not in LAWS:
        raise ValueError(f"law must be one of {', '.join(LAWS)}, not {law!r}.")
    times = outcomes.curve.times
    share = min(1, _MOST_POINTS / len(outcomes))
    hits = _thinned(outcomes.evaluations[outcomes.solved], share)
    misses = _thinned(outcomes.evaluations[outcomes.censored], share)
    quits, going = _thinned(outcomes.evaluations[outcomes.converged], share), 1 - outcomes.converged.mean()
    if len(np.unique(hits)) < LEAST_SUCCESSES:
        return None
    with np.errstate(all="ignore"):
        location, spread = _most_likely(law, np.log(hits), np.log(misses))
        shape, scale = float(spread if law == "lognormal" else 1 / spread), float(np.exp(location))

        def loss(log_theta: np.ndarray) -> np.ndarray:
            solved, cost = _distribution_and_cost(law, shape, scale, np.exp(log_theta))
            wasted = np.minimum.outer(np.exp(log_theta), quits).mean(axis=-1) if len(quits) else 0
            return -total_budget * going * solved / (going * cost + (1 - going) * wasted)

        grid = np.linspace(np.log(outcomes.evaluations[outcomes.solved].min()), np.log(times[-1]), 200)
        near = int(np.argmin(loss(grid)))
        found = optimize.minimize_scalar(
            loss, bounds=(grid[max(near - 1, 0)], grid[min(near + 1, 199)]), method="bounded"
        )
        misfit = np.abs(going * _distribution_and_cost(law, shape, scale, times)[0] - outcomes.curve.distribution).max()
    if not np.isfinite([shape, scale, found.fun, misfit]).all():
        return None
    plausible = bool(misfit < max(1.36 / np.sqrt(len(outcomes)), 0.02))
    return FittedThreshold(law, shape, scale, float(np.exp(found.x)), float(-found.fun), float(misfit), plausible)
