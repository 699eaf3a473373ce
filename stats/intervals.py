"""Estimates with intervals, and the correction for many tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_RESAMPLES = 999
_BOOTSTRAPPED_UNITS = range(10, 2001)  # With fewer it is erratic, and with more it changes little.


@dataclass(frozen=True)
class Estimate:
    """An end of the interval is None where the data do not bound it."""

    value: float
    low: float | None = None
    high: float | None = None

    def times(self, factor: float) -> "Estimate":
        """For a positive factor."""
        return Estimate(self.value * factor, *(None if end is None else end * factor for end in (self.low, self.high)))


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


def mean_estimate(values: ArrayLike, *, confidence_level: float = 0.95) -> Estimate:
    sample = sample_of("values", values)
    mean = float(sample.mean())
    half = margin(sample - mean, confidence_level)
    return Estimate(mean) if half is None else Estimate(mean, mean - half, mean + half)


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
    worth, share = (
        effective_trials(successes, trials, confidence_level),
        min(float(successes.sum() / trials.sum()), 1.0),
    )
    interval = proportion_estimate(share * worth, worth, confidence_level=confidence_level)
    return Estimate(share, interval.low, interval.high)


def log_ratio_deviations(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Each unit's pull on log(Σ above / Σ below)."""
    return above / above.mean(axis=-1, keepdims=True) - below / below.mean(axis=-1, keepdims=True)


def _bootstrap_t(above: np.ndarray, below: np.ndarray, confidence_level: float) -> np.ndarray:
    """The ends of the interval for the log ratio, as distances from its estimate; zeros where it does not apply."""
    units = len(above)
    if units not in _BOOTSTRAPPED_UNITS:
        return np.zeros(2)
    picks = np.random.default_rng(0).integers(units, size=(_RESAMPLES, units))
    top, bottom = above[picks], below[picks]
    if not (top.any(axis=1) & bottom.any(axis=1)).all():
        return np.zeros(2)
    errors = log_ratio_deviations(top, bottom).std(axis=1)
    if errors.min() < 1e-9:
        return np.zeros(2)
    shifts = np.log(top.sum(axis=1) / bottom.sum(axis=1) * (below.sum() / above.sum()))
    ends = np.quantile(shifts / errors, [1 - tail(confidence_level), tail(confidence_level)])
    return -ends * log_ratio_deviations(above, below).std()


def log_interval(value: float, down: float, up: float) -> Estimate:
    """From distances on the log scale. An end a thousand times away says nothing, and is left out."""
    return Estimate(value, *(value * float(np.exp(step)) if abs(step) < 7 else None for step in (down, up)))


def ratio_estimate(above: np.ndarray, below: np.ndarray, confidence_level: float, repeats: float = 1) -> Estimate:
    """Σ above / Σ below over independent units that hold `repeats` runs each.

    The interval is the delta method's on the logarithm, widened to the bootstrap-t's: run lengths are skewed.
    """
    if not above.any():  # Nothing happened: the upper end is that of a Poisson count of 0 units.
        return Estimate(0.0, 0.0, float(-np.log(tail(confidence_level)) * repeats / below.sum()))
    ratio = float(above.sum() / below.sum())
    half = margin(log_ratio_deviations(above, below), confidence_level)
    if half is None:
        return Estimate(ratio)
    down, up = _bootstrap_t(above, below, confidence_level)
    return log_interval(ratio, min(down, -half), max(up, half))


def quantile_estimate(values: ArrayLike, share: float, *, confidence_level: float = 0.95) -> Estimate:
    """A quantile, with the distribution-free interval between two order statistics."""
    ordered = np.sort(sample_of("values", values))
    count, outside = len(ordered), tail(confidence_level)
    # The number of values below the true quantile is binomial. Only ranks near its mean can matter.
    reach = 5 * np.sqrt(count) + 5
    ranks = np.arange(max(0, int(count * share - reach)), min(count, int(count * share + reach)) + 1)
    low, high = ranks[np.searchsorted(special.bdtr(ranks, count, share), [outside, 1 - outside])]
    return Estimate(
        float(np.quantile(ordered, share, method="inverted_cdf")),
        float(ordered[low - 1]) if low > 0 else None,
        float(ordered[high]) if high < count else None,
    )


def holm(p_values: ArrayLike) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return list(adjusted.tolist())
