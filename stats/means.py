"""The mean of scores: Student's interval, or Gaffke's where most are ties and so show little of the spread."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, margin, sample_of, tail

Bounds: TypeAlias = tuple[float, float] | Literal["auto"] | None
"""The best and worst scores that could occur. "auto" takes scores that all lie from 0 to 1 for regrets or shares."""


def _gaffke(sample: np.ndarray, unseen: float, share: float) -> float:
    """A quantile of the randomly weighted mean of the sample and one more value, by a beta law with its two moments.

    With an end of the scores' range as that value, it bounds the true mean whatever the scores' law.
    """
    values = np.append(sample, unseen)
    least, width = float(values.min()), float(np.ptp(values))
    if not width:
        return least
    scaled = (values - least) / width
    mean = float(scaled.mean())
    size = mean * (1 - mean) / float(scaled.var() / (len(values) + 1)) - 1
    return least + width * float(special.betaincinv(mean * size, (1 - mean) * size, share))


def student_estimate(sample: np.ndarray, confidence_level: float) -> Estimate:
    mean = float(sample.mean())
    half = margin(sample - mean, confidence_level)
    return Estimate(mean) if half is None else Estimate(mean, mean - half, mean + half)


def mean_estimate(values: ArrayLike, *, bounds: Bounds = "auto", confidence_level: float = 0.95) -> Estimate:
    """The mean of independent values. Its interval allows for ties where the bounds are known."""
    sample = sample_of("values", values)
    found, least, most = student_estimate(sample, confidence_level), float(sample.min()), float(sample.max())
    if isinstance(bounds, str):
        bounds = (0.0, 1.0) if least >= 0 and most <= 1 else None
    if bounds is None or found.low is None or found.high is None:
        return found
    least, most, outside = min(bounds[0], least), max(bounds[1], most), tail(confidence_level)
    if 2 * np.count_nonzero(sample == np.partition(sample, len(sample) // 2)[len(sample) // 2]) > len(sample):
        return Estimate(found.value, _gaffke(sample, least, outside), _gaffke(sample, most, 1 - outside))
    return Estimate(found.value, max(found.low, least), found.high)
