"""The permutation test of a mean score, which decides every verdict.

Over many instances, the sign of each one's difference is flipped. On a few, the labels of each one's runs are
shuffled: with ranks on one instance that is Mann and Whitney's test, and with successes Fisher's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate, sample_of, tail
from gpu_walsh.stats.outcomes import matching
from gpu_walsh.stats.units import few_instances, instance_means

_MOST_EXACT = 40  # Scores that are no ties. With more, the normal limit holds.
_GRID = 4096  # Scores are rounded up to steps that come to about so many. The test is exact for the rounded ones.
_LEAST_FOR_MID_P = 10  # Pairs, or runs on the smaller sides. With fewer, it would give too many false winners.
Groups: TypeAlias = list[tuple[np.ndarray, np.ndarray]]


class Deviate(NamedTuple):
    """How far a's total lies above its mean under permutation, and the least that it can change, in deviations."""

    z: float
    step: float

    @property
    def p_value(self) -> float:
        return float(2 * special.ndtr(min(self.step / 2 - abs(self.z), 0)))

    @staticmethod
    def pooled(deviates: Iterable["Deviate"]) -> "Deviate":
        """Of independent tests, each with the same say."""
        z, step = np.reshape([each for each in deviates if each != (0, 0)] or [Deviate(0, 0)], (-1, 2)).T
        return Deviate(float(z.sum() / np.sqrt(len(z))), float(step.mean() / np.sqrt(len(z))))


@dataclass(frozen=True)
class Permutation:
    """Lower scores win. The counts are of instances or, where labels were shuffled, of pairs of runs."""

    difference: Estimate
    """The mean of a − b."""
    p_value: float
    instances: int
    wins: int
    ties: int
    losses: int
    shuffled: bool
    deviate: Deviate


def _step(scores: np.ndarray) -> float:
    """The largest number of which all are multiples, or 0 where they show none."""
    sizes = np.unique(np.abs(np.append(scores[:_GRID], 0)))
    if (2 * sizes % 1 == 0).all() and sizes[-1] < 2**52:
        return float(np.gcd.reduce((2 * sizes).astype(np.int64)) / 2)
    gaps = np.diff(sizes)
    steps = gaps[gaps > 1e-9 * sizes[-1]].min() / np.arange(1, 13)
    multiples = sizes[:64, None] / steps
    return float(steps[(np.abs(multiples - np.rint(multiples)) < 1e-6).all(axis=0)].max(initial=0))


@lru_cache(256)
def _law(groups: tuple[tuple[tuple[int, ...], int, int], ...]) -> np.ndarray:
    """That of a's total, from its least value. A group is its scores but for zeros, a's runs, and all its runs."""
    law = np.ones(1)
    for scores, own, runs in groups:
        laws = law[None]  # A row for each number of scores that have been dealt to a so far.
        for dealt, score in enumerate(scores):
            rows, width = laws.shape
            to_a = laws * ((own - np.arange(rows)) / (runs - dealt))[:, None]
            grown = np.zeros((rows + 1, width + abs(score)))
            grown[:-1, max(-score, 0) :][:, :width] = laws - to_a
            grown[1:, max(score, 0) :][:, :width] += to_a
            laws = grown[: own + 1]
        law = laws.sum(axis=0)
    return law


def _exact(groups: Groups, count: int, pairs: int) -> float:
    """Where over a quarter of the `count` scores are 0, the law is coarse: the total seen counts half (mid-p)."""
    sizes = np.sort(np.abs(np.concatenate([each[each != 0] for group in groups for each in group])))
    # Outliers would leave the others too few steps. They decide as much if they just outweigh those together.
    leap = sizes / np.append(np.inf, 3 * sizes.cumsum()[:-1]) * (np.arange(len(sizes)) > len(sizes) / 2)
    outlier, shrink = sizes[leap.argmax()], max(1, leap.max() * (sizes.sum() > _GRID * _step(sizes)))
    sizes = np.where(sizes >= outlier, sizes / shrink, sizes)
    step, dealt, lowest, seen, mean = max(_step(sizes), sizes.sum() / _GRID), [], 0, 0, 0.0
    for a, b in ((a, b) if len(a) <= len(b) else (-b, -a) for a, b in groups):  # The smaller side is less work.
        steps = (both := np.concatenate([a, b])) / np.where(np.abs(both) >= outlier, shrink * step, step)
        whole = (np.sign(both) * np.ceil(np.abs(steps) * (1 - 1e-7))).astype(np.int64)
        lowest, seen, mean = lowest + whole[whole < 0].sum(), seen + whole[: len(a)].sum(), mean + whole.mean() * len(a)
        dealt.append((tuple(sorted(np.sort(whole[whole != 0]).tolist(), key=abs)), len(a), len(both)))
    law = _law(tuple(sorted(dealt)))
    beyond = np.abs(lowest + np.arange(len(law)) - mean) - abs(seen - mean)
    is_coarse = pairs >= _LEAST_FOR_MID_P and 4 * len(sizes) < 3 * count
    return min(1.0, float(law[beyond > 1e-6].sum() + law[abs(beyond) <= 1e-6].sum() / (1 + is_coarse)))


def _deviate(excess: float, variance: float, scores: np.ndarray) -> Deviate:
    return Deviate(float(excess / np.sqrt(variance)), float(_step(scores) / np.sqrt(variance)))


def flip_test(differences: np.ndarray) -> tuple[float, Deviate]:
    """The two-sided p-value for their signs being random."""
    unequal = differences[differences != 0]
    if not len(unequal):
        return 1.0, Deviate(0, 0)
    deviate = _deviate(unequal.sum() / 2, np.square(unequal).sum() / 4, unequal)
    if len(unequal) > _MOST_EXACT:
        return deviate.p_value, deviate
    pairs = [(np.array([max(each, 0)]), np.array([max(-each, 0)])) for each in unequal]
    return _exact(pairs, len(differences), len(differences)), deviate


def _shuffle_test(groups: Groups) -> tuple[float, Deviate]:
    excess, variance, shifted = 0.0, 0.0, []
    for a, b in groups:
        values, counts = np.unique(both := np.concatenate([a, b]), return_counts=True)
        shifted.append((a - values[counts.argmax()], b - values[counts.argmax()]))
        excess += len(a) * (a.mean() - both.mean())
        variance += len(a) * len(b) / len(both) * both.var(ddof=1)
    scores = np.concatenate([each[each != 0] for group in shifted for each in group])
    if not len(scores):
        return 1.0, Deviate(0, 0)
    deviate = _deviate(excess, variance, scores)
    fewest = sum(min(len(a), len(b)) for a, b in groups)  # With very few on one side, the limit comes much later.
    if len(scores) > _MOST_EXACT and len(scores) * fewest > _MOST_EXACT**2 / 2:
        return deviate.p_value, deviate
    return _exact(shifted, sum(len(a) + len(b) for a, b in groups), fewest), deviate


class _Flips:
    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self._differences = own = a - b
        own[np.abs(own) <= 1e-12 * np.abs(a)] = 0
        self.instances, self.mean, self.freedom = len(own), float(own.mean()), len(own) - 1
        self.error = float(own.std(ddof=1) / np.sqrt(len(own))) if self.freedom else 0.0
        self.counts = [int(np.count_nonzero(side)) for side in (own < 0, own == 0, own > 0)]

    def test(self, shift: float = 0) -> tuple[float, Deviate]:
        return flip_test(self._differences - shift if shift else self._differences)


class _Shuffles:
    """Each instance has the same say, however many runs it has."""

    def __init__(self, groups: Groups) -> None:
        self._groups, self.instances = [(np.sort(a), np.sort(b)) for a, b in groups], len(groups)
        self._spreads = np.array([1 / len(a) + 1 / len(b) for a, b in groups])
        self.mean = float(np.mean([a.mean() - b.mean() for a, b in self._groups]))
        sides = [side for group in self._groups for side in group]
        self.freedom = sum(len(side) - 1 for side in sides)
        variance = sum(len(side) * side.var() for side in sides) / max(self.freedom, 1)
        self.error = float(np.sqrt(variance * self._spreads.sum()) / len(groups))
        pairs = [len(a) * len(b) for a, b in groups]
        below = [[b.searchsorted(a, side).sum() for side in ("left", "right")] for a, b in self._groups]
        losses, not_won = np.rint(max(pairs) / np.array(pairs) @ below).astype(int).tolist()
        self.counts = [len(pairs) * max(pairs) - not_won, not_won - losses, losses]

    def test(self, shift: float = 0) -> tuple[float, Deviate]:
        weighted = zip(self._groups, self._spreads / self._spreads.min(), strict=True)
        return _shuffle_test([((a - shift) * weight, b * weight) for (a, b), weight in weighted])


def _interval(evidence: _Flips | _Shuffles, p_value: float, level: float) -> Estimate:
    """Student's. Where that would contradict the test, its end nearer to 0 is where the test's verdict turns."""
    mean = evidence.mean
    if not evidence.freedom:
        return Estimate(mean)
    half = float(special.stdtrit(evidence.freedom, 1 - level / 2)) * evidence.error
    if (abs(mean) > half) == (p_value < level) or not mean:
        return Estimate(mean, mean - half, mean + half)
    rejected, kept = (0.0, mean) if p_value < level else (-8 * mean, 0.0)
    near = None
    if evidence.test(rejected)[0] < level:
        for _ in range(12):
            near = (rejected + kept) / 2
            rejected, kept = (near, kept) if evidence.test(near)[0] < level else (rejected, near)
    return Estimate(mean, near, mean + half) if mean > 0 else Estimate(mean, mean - half, near)


def _evidence(
    a: np.ndarray, b: np.ndarray, instance_a: np.ndarray, instance_b: np.ndarray, on_repeats: bool | None
) -> _Flips | _Shuffles | None:
    if np.array_equal(instance_a, instance_b) and not on_repeats and (instance_a[1:] > instance_a[:-1]).all():
        return _Flips(a, b)
    shared = np.intersect1d(instance_a, instance_b)
    if not len(shared):
        return None
    is_few = any(few_instances(each[np.isin(each, shared)]) for each in (instance_a, instance_b) if on_repeats is None)
    if on_repeats or is_few:
        return _Shuffles([(a[instance_a == each], b[instance_b == each]) for each in shared])
    means = []
    for scores, own, other in ((a, instance_a, instance_b), (b, instance_b, instance_a)):
        used = np.flatnonzero(matching(own, other, scores))
        used = used[np.argsort(scores[used], kind="stable")]  # Sums are then rounded alike in any order of rows.
        means.append(instance_means(np.searchsorted(shared, own[used]), scores[used], len(shared)))
    return _Flips(*means)


def permutation_test(
    a: ArrayLike,
    b: ArrayLike,
    instance_a: ArrayLike | None = None,
    instance_b: ArrayLike | None = None,
    *,
    on_repeats: bool | None = None,
    confidence_level: float | None = 0.95,
) -> Permutation | None:
    """Two algorithms' scores, one for each run, on the instances that both ran. None where there are none.

    By default the i-th run of each is on instance i. With `on_repeats`, or by default with repeats on under ten
    instances, the result is about these instances alone. With no `confidence_level` there is no interval.
    """
    first, second = sample_of("a", a), sample_of("b", b)
    own = np.arange(len(first)) if instance_a is None else np.asarray(instance_a)
    other = own if instance_b is None else np.asarray(instance_b)
    if (own.shape, other.shape) != (first.shape, second.shape):
        raise ValueError("Give each algorithm one score for each of the same instances, or name each score's instance.")
    if not (evidence := _evidence(first, second, own, other, on_repeats)):
        return None
    p_value, deviate = evidence.test()
    level = confidence_level and 2 * tail(confidence_level)
    difference = _interval(evidence, p_value, level) if level else Estimate(evidence.mean)
    wins, ties, losses = evidence.counts
    return Permutation(
        difference, p_value, evidence.instances, wins, ties, losses, isinstance(evidence, _Shuffles), deviate
    )
