"""A confidence sequence for a win rate: it holds at every sample size at once, so one may look as often as one likes.

Scores are 1 for a win, ½ for a tie and 0 for a loss. A rate is ruled out once bets against it, averaged over a range of
stakes, have multiplied their capital by 1/α. By Ville's inequality that befalls the true rate with probability
α at most.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gpu_walsh.stats.intervals import Estimate

_STAKES = np.linspace(-0.95, 0.95, 96)
"""As shares of the most that could be staked. Against ½, a stake s is the best one for a win rate of (1 + s) / 2."""
_WEIGHTS = special.softmax(np.log(np.exp(-((_STAKES / 0.2) ** 2) / 2) + 0.02))
_RATES = np.linspace(0.001, 0.999, 999)


@dataclass(frozen=True)
class Settlement:
    units: int
    """How many scores it took; all of them, if the question is still open."""
    wins: int
    losses: int
    rate: Estimate
    """Ties count half."""
    p_value: float
    """Against a rate of ½. It is valid whenever one stops."""
    differs: bool
    within_margin: bool


def _log_capital(counts: np.ndarray, rate: float) -> np.ndarray:
    """From [..., 3] counts of losses, ties and wins."""
    stakes = _STAKES / np.where(_STAKES > 0, rate, 1 - rate)
    growth = np.log1p(stakes * (np.array([0, 0.5, 1])[:, None] - rate))
    return special.logsumexp(counts @ growth, b=_WEIGHTS, axis=-1)


def settle(scores: ArrayLike, *, margin: float = 0.05, confidence_level: float = 0.95) -> Settlement:
    """Reads the scores in order, until the rate is shown to differ from ½ or to lie within `margin` of it."""
    counts = np.cumsum(np.asarray(scores)[:, None] == [0, 0.5, 1], axis=0, dtype=float)
    enough, so_far = -np.log(1 - confidence_level), counts @ [0, 0.5, 1] / counts.sum(axis=1)
    evidence = _log_capital(counts, 0.5)
    differs, within = evidence >= enough, np.abs(so_far - 0.5) < margin
    for edge in (0.5 - margin, 0.5 + margin):
        within &= _log_capital(counts, edge) >= enough
    last = int(np.argmax(differs | within)) if (differs | within).any() else len(counts) - 1
    return Settlement(
        units=last + 1,
        wins=int(counts[last, 2]),
        losses=int(counts[last, 0]),
        rate=_interval(counts[last], float(so_far[last]), enough),
        p_value=float(np.exp(-max(evidence[last], 0))),
        differs=bool(differs[last]),
        within_margin=bool(within[last]),
    )


def _interval(counts: np.ndarray, rate: float, enough: float) -> Estimate:
    stakes = _STAKES / np.where(_STAKES > 0, _RATES[:, None], 1 - _RATES[:, None])
    growth = sum(count * np.log1p(stakes * (x - _RATES[:, None])) for count, x in zip(counts, (0, 0.5, 1), strict=True))
    kept = np.append(_RATES[np.exp(np.minimum(growth, 700)) @ _WEIGHTS < np.exp(enough)], rate)
    return Estimate(rate, max(float(kept.min()) - 0.001, 0), min(float(kept.max()) + 0.001, 1))
