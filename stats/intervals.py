"""Estimates with intervals, and the correction for many tests."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


@dataclass(frozen=True)
class Estimate:
    """An end of the interval is None where the data do not bound it."""

    value: float
    low: float | None = None
    high: float | None = None

    def times(self, factor: float) -> "Estimate":
        """For a positive factor."""
        return Estimate(self.value * factor, *(None if end is None else end * factor for end in (self.low, self.high)))

    def negated(self) -> "Estimate":
        return Estimate(0.0 - self.value, *(None if end is None else 0.0 - end for end in (self.high, self.low)))


def sample_of(name: str, values: ArrayLike) -> np.ndarray:
    sample = np.asarray(values, float)
    if sample.ndim != 1 or not len(sample) or not np.isfinite(sample).all():
        raise ValueError(f"{name} must be a flat, non-empty list of finite numbers.")
    return sample


def tail(confidence_level: float) -> float:
    """The probability outside each end of the interval."""
    if not 0 < confidence_level < 1:
        raise ValueError(f"confidence_level must be between 0 and 1, as in 0.95, not {confidence_level!r}.")
    return (1 - confidence_level) / 2


def margin(deviations: np.ndarray, confidence_level: float) -> float | None:
    """Half the t interval for the mean of independent units, from their deviations about it."""
    units = len(deviations)
    if units < 2:
        return None
    error = np.sqrt(np.square(deviations).sum() / (units * (units - 1)))
    return float(special.stdtrit(units - 1, 1 - tail(confidence_level)) * error)


def proportion_estimate(successes: float, trials: float, *, confidence_level: float = 0.95) -> Estimate:
    """Clopper and Pearson's interval. The counts need not be whole."""
    if not (trials > 0 and 0 <= successes <= trials):
        raise ValueError(f"successes must be from 0 to trials, and trials above 0, not {successes} of {trials}.")
    outside, failures = tail(confidence_level), trials - successes
    low = special.betaincinv(successes, failures + 1, outside) if successes > 0 else 0
    high = special.betaincinv(successes + 1, failures, 1 - outside) if failures > 0 else 1
    return Estimate(float(successes / trials), float(low), float(high))


def effective_trials(successes: np.ndarray, trials: np.ndarray, confidence_level: float) -> float:
    """How many independent trials these units' totals are worth (Korn and Graubard)."""
    units, total = len(trials), float(trials.sum())
    share = successes.sum() / total
    if units < 2 or not 0 < share < 1:
        return units
    # A few instances may all happen to be easy, so one that never succeeds and one that always does are added.
    deviations = (successes - share * trials) / trials.mean()
    variance = (np.square(deviations).sum() + share**2 + (1 - share) ** 2) / (units * (units + 1))
    by_trials, by_units = special.stdtrit([total - 1, units - 1], 1 - tail(confidence_level))
    return float(np.clip(share * (1 - share) / variance * (by_trials / by_units) ** 2, units, max(total, units)))


def share_estimate(successes: np.ndarray, trials: np.ndarray, confidence_level: float) -> Estimate:
    """A proportion from independent units that each hold several trials."""
    worth, share = effective_trials(successes, trials, confidence_level), min(successes.sum() / trials.sum(), 1.0)
    return replace(proportion_estimate(share * worth, worth, confidence_level=confidence_level), value=float(share))


def quantile_estimate(values: ArrayLike, share: float, *, confidence_level: float = 0.95) -> Estimate:
    """A quantile, with the distribution-free interval between two order statistics."""
    ordered = np.sort(sample_of("values", values))
    count, outside = len(ordered), tail(confidence_level)
    # The number of values below the true quantile is binomial. Only ranks near its mean can matter.
    reach = 5 * np.sqrt(count) + 5
    ranks = np.arange(max(0, int(count * share - reach)), min(count, int(count * share + reach)) + 1)
    low, high = ranks[np.searchsorted(special.bdtr(ranks, count, share), [outside, 1 - outside])]
    ends = float(ordered[low - 1]) if low > 0 else None, float(ordered[high]) if high < count else None
    return Estimate(float(np.quantile(ordered, share, method="inverted_cdf")), *ends)


def holm(p_values: ArrayLike) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return list(adjusted.tolist())
