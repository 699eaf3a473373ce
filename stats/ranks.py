"""Ranks, and tests of whether one algorithm ranks ahead of another over several problems."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_MOST_EXACT = 200


def midranks(values: ArrayLike) -> np.ndarray:
    """From 1 for the least. Ties share the mean of their ranks."""
    own = np.asarray(values, float)
    ordered = np.sort(own)
    return (np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right") + 1) / 2


def signed_rank_test(differences: ArrayLike) -> tuple[float, float]:
    """Wilcoxon's: the sum of the signed ranks, and the two-sided p-value. It is exact, ties included, up to 200."""
    own = np.asarray(differences, float)
    own = own[own != 0]
    ranks = midranks(np.abs(own))
    lead = float(np.sign(own) @ ranks)
    if len(own) > _MOST_EXACT:
        return lead, float(2 * special.ndtr(-abs(lead) / np.sqrt(ranks @ ranks)))
    chances = np.zeros(int(2 * ranks.sum()) + 1)  # Of each doubled sum of the positive ranks.
    chances[0] = 1
    for doubled in (2 * ranks).astype(int):
        chances = (chances + np.roll(chances, doubled)) / 2
    return lead, min(1.0, float(2 * chances[: round(ranks.sum() - abs(lead)) + 1].sum()))
