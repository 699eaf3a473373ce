"""Kuri-Morales's characterization (his section 4.1), with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, quantile_estimate, sample_of, tail
from gpu_walsh.stats.means import mean_estimate, student_estimate

SAMPLE_SIZE = 36  # T1
FIRST_SAMPLES = 50  # Step 6
DECILES = np.array([-1.29, -0.85, -0.53, -0.26, 0, 0.26, 0.53, 0.85, 1.29])  # T2
CHI_SQUARE_LIMIT, LEAST_PER_BIN = 14.0671, 5  # Equation 6
CHEBYSHEV = 4  # T4: the bound holds with probability 1 − 1/4²


@dataclass(frozen=True)
class Characterization:
    mean: Estimate
    """μ_κ, over the functions that the procedure used."""
    sigma_of_means: Estimate | None
    """σ_κ. The paper's σ is six times this."""
    worst_case: Estimate | None
    """μ_κ + 24·σ_κ (minus, where maximising)."""
    samples: int
    functions: int
    normal: bool
    """Whether the means passed the test. If not, the figures are from all the samples that were allowed."""
    overall_mean: Estimate
    """The mean over all the functions."""
    quantile: Estimate
    """The value that 93.75% of all the functions reach: what `worst_case` is a bound for."""


def looks_normal(means: np.ndarray) -> bool:
    """Steps 7 to 9."""
    if not np.ptp(means):
        return False
    observed = np.bincount(np.searchsorted(DECILES, (means - means.mean()) / means.std(ddof=1)), minlength=10)
    expected = len(means) / 10
    return bool(np.square(observed - expected).sum() / expected < CHI_SQUARE_LIMIT and observed.min() >= LEAST_PER_BIN)


def worst_case(mean: float, sigma_of_means: float) -> float:
    """Equation 7, where minimising."""
    return float(mean + CHEBYSHEV * np.sqrt(SAMPLE_SIZE) * sigma_of_means)


def _shape_of_means(values: np.ndarray) -> tuple[float, float]:
    """The skewness and the excess kurtosis (0 at least) of a mean of 36 such values."""
    if not np.ptp(values):
        return 0, 0
    z = (values - values.mean()) / values.std()
    return float(np.mean(z * z * z) / np.sqrt(SAMPLE_SIZE)), max(0, float(np.mean(np.square(z * z)) - 3) / SAMPLE_SIZE)


def characterize(
    best: ArrayLike, *, maximize: bool = False, most_samples: int = 1000, confidence_level: float = 0.95
) -> Characterization:
    """Characterize an algorithm from its best value on each function, in the order that they were drawn."""
    values = -sample_of("best", best) if maximize else sample_of("best", best)
    available = min(len(values) // SAMPLE_SIZE, most_samples)
    means = values[: available * SAMPLE_SIZE].reshape(available, SAMPLE_SIZE).mean(axis=1)
    passed = next((count for count in range(FIRST_SAMPLES, available + 1) if looks_normal(means[:count])), None)
    means = means[:passed]

    overall = mean = mean_estimate(values, bounds=None, confidence_level=confidence_level)
    sigma = bound = None
    if len(means) > 1:
        mean = student_estimate(means, confidence_level)
        deviation, outside = float(means.std(ddof=1)), tail(confidence_level)
        # Heavy tails make the deviation less certain, and skew ties it to the mean. Both are 0 for normal data.
        skew, kurtosis = _shape_of_means(values)
        freedom = (len(means) - 1) * 2 / (2 + kurtosis)
        ends = deviation * np.sqrt(freedom / special.chdtri(freedom, [outside, 1 - outside]))
        sigma = Estimate(deviation, *ends.tolist())
        of_mean, of_sigma = (mean.high or 0) - mean.value, np.abs([worst_case(0, end - deviation) for end in ends])
        correlation = np.clip(skew / np.sqrt(2 + kurtosis), -1, 1)
        below, above = np.sqrt(of_mean**2 + of_sigma**2 + 2 * correlation * of_mean * of_sigma).tolist()
        value = worst_case(mean.value, deviation)
        bound = Estimate(value, value - below, value + above)

    def in_own_direction(estimate: Estimate) -> Estimate:
        return estimate.negated() if maximize else estimate

    return Characterization(
        mean=in_own_direction(mean),
        sigma_of_means=sigma,
        worst_case=bound and in_own_direction(bound),
        samples=len(means),
        functions=len(means) * SAMPLE_SIZE if sigma else len(values),
        normal=passed is not None,
        overall_mean=in_own_direction(overall),
        quantile=in_own_direction(quantile_estimate(values, 1 - 1 / CHEBYSHEV**2, confidence_level=confidence_level)),
    )


def relative_bounds(results: Sequence[Characterization]) -> list[float] | None:
    """The paper's "Relative": each worst case over the lowest. None unless all are clearly above zero."""
    bounds = [result.worst_case for result in results if result.worst_case]
    # value + low > 0 puts a bound about one standard error above zero.
    if len(bounds) < len(results) or any(bound.value + (bound.low or 0) <= 0 for bound in bounds):
        return None
    return [bound.value / min(each.value for each in bounds) for bound in bounds]
