"""Ranks: of runs that may have been cut off, and of algorithms over several problems."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.permutation import Permutation, flip_test, permutation_test


def midranks(values: ArrayLike) -> np.ndarray:
    """From 1 for the least. Ties share the mean of their ranks."""
    own = np.asarray(values, float)
    ordered = np.sort(own)
    return (np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right") + 1) / 2


def rank_test(
    a: np.ndarray, b: np.ndarray, instance_a: np.ndarray, instance_b: np.ndarray, on_repeats: bool | None
) -> Permutation | None:
    """The permutation test of each run's rank among the pair's runs, or with `on_repeats` among those on its instance.

    `a` and `b` are [2, runs]: the least and the most that each run's cost can be. A run scores the number of those
    that surely beat it, less those that it surely beats (Gehan).
    """
    instance, (least, most) = np.concatenate([instance_a, instance_b]), np.concatenate([a, b], axis=1)
    shared, scores = np.intersect1d(instance_a, instance_b), np.zeros(len(instance))
    largest = np.unique(instance, return_counts=True)[1].max() if on_repeats else np.isin(instance, shared).sum()
    for runs in (instance == each for each in shared) if on_repeats else [np.isin(instance, shared)]:
        own = np.flatnonzero(runs)[np.argsort(least[runs])]  # Searches in order are far quicker.
        beaten = len(own) - np.searchsorted(least[own], most[own], "right")
        scores[own] = (np.searchsorted(np.sort(most[own]), least[own]) - beaten) * (largest / max(len(own), 1))
    first, second = np.split(scores, [len(instance_a)])
    return permutation_test(first, second, instance_a, instance_b, on_repeats=on_repeats, confidence_level=None)


def signed_rank_test(differences: ArrayLike) -> tuple[float, float]:
    """Wilcoxon's: the sum of the signed ranks, and the two-sided p-value."""
    own = np.asarray(differences, float)
    signed = np.sign(own[own != 0]) * midranks(np.abs(own[own != 0]))
    return float(signed.sum()), flip_test(signed)[0]


def friedman_test(scores: ArrayLike) -> float:
    """The p-value for all algorithms ranking alike, from scores[problems, algorithms]. It allows for ties."""
    ranks = np.array([midranks(row) for row in np.asarray(scores, float)])
    centred, freedom = ranks - ranks.mean(), ranks.shape[1] - 1
    spread = np.square(centred).sum()
    return float(special.chdtrc(freedom, freedom * np.square(centred.sum(axis=0)).sum() / spread)) if spread else 1.0
