"""The mean of scores: Student's interval where it can be trusted, and Gaffke's where it cannot."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, margin, sample_of, tail

Bounds: TypeAlias = tuple[float, float] | Literal["auto"] | None
"""The best and worst scores that could occur. "auto" takes scores that all lie from 0 to 1 for regrets or shares."""


class Gaffke(NamedTuple):
    """The law of a randomly weighted mean of a sample and one more value, as a beta law with the same two moments.

    With an end of the scores' range as that value, its quantiles bound the true mean whatever the scores' law.
    """

    least: float
    width: float
    alpha: float
    beta: float

    @staticmethod
    def of(sample: np.ndarray, unseen: float) -> "Gaffke":
        values = np.append(sample, unseen)
        least, width = float(values.min()), float(np.ptp(values))
        if not width:
            return Gaffke(least, 0.0, 1.0, 1.0)
        scaled = (values - least) / width
        mean = float(scaled.mean())
        size = mean * (1 - mean) / float(scaled.var() / (len(values) + 1)) - 1
        return Gaffke(least, width, mean * size, (1 - mean) * size)

    def quantile(self, share: float) -> float:
        return self.least + self.width * float(special.betaincinv(self.alpha, self.beta, share))

    def chance_below(self, value: float) -> float:
        if not self.width:
            return float(self.least <= value)
        return float(special.betainc(self.alpha, self.beta, np.clip((value - self.least) / self.width, 0, 1)))


def resolved(bounds: Bounds, *samples: np.ndarray) -> tuple[float, float] | None:
    """The bounds as numbers, wide enough to hold these samples."""
    least, most = min(float(each.min()) for each in samples), max(float(each.max()) for each in samples)
    if isinstance(bounds, str):
        return (0.0, 1.0) if least >= 0 and most <= 1 else None
    return None if bounds is None else (min(bounds[0], least), max(bounds[1], most))


def mostly_ties(sample: np.ndarray) -> bool:
    middle = np.partition(sample, len(sample) // 2)[len(sample) // 2]
    return 2 * int(np.count_nonzero(sample == middle)) > len(sample)


def too_skewed(sample: np.ndarray) -> bool:
    """Cochran's rule, as Sugden, Smith and Jones refined it: Student's interval needs n > 28 + 25·skewness²."""
    deviation = sample.std()
    if not deviation:
        return False
    standard = (sample - sample.mean()) / deviation
    return bool(len(sample) <= 28 + 25 * np.mean(standard * standard * standard) ** 2)


def student_estimate(sample: np.ndarray, confidence_level: float) -> Estimate:
    mean = float(sample.mean())
    half = margin(sample - mean, confidence_level)
    return Estimate(mean) if half is None else Estimate(mean, mean - half, mean + half)


def unseen_values(sample: np.ndarray, bounds: tuple[float, float] | None) -> tuple[float, float] | None:
    """The lowest and highest values for which Gaffke's interval must allow, or None where Student's will do.

    Ties show little of the spread, so they get the whole range. That would make other intervals needlessly wide.
    """
    if bounds and mostly_ties(sample):
        return bounds
    return (float(sample.min()), float(sample.max())) if too_skewed(sample) else None


def guarded_estimate(sample: np.ndarray, unseen: tuple[float, float] | None, confidence_level: float) -> Estimate:
    plain = student_estimate(sample, confidence_level)
    if unseen is None or plain.low is None or plain.high is None:
        return plain
    outside = tail(confidence_level)
    low = min(plain.low, Gaffke.of(sample, unseen[0]).quantile(outside))
    high = max(plain.high, Gaffke.of(sample, unseen[1]).quantile(1 - outside))
    return Estimate(plain.value, low, high)


def mean_estimate(values: ArrayLike, *, bounds: Bounds = "auto", confidence_level: float = 0.95) -> Estimate:
    """The mean of independent values. Its interval allows for skew, and for ties where the bounds are known."""
    sample = sample_of("values", values)
    ends = resolved(bounds, sample)
    found = guarded_estimate(sample, unseen_values(sample, ends), confidence_level)
    if ends is None or found.low is None or found.high is None:
        return found
    return Estimate(found.value, max(found.low, ends[0]), found.high)
