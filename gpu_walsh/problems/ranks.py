"""A formula's fitness is the rank of its cost among the doubles, as in kernels/ranks.cuh. It merges no two values."""

from typing import Any

import numpy as np

INFEASIBLE = 2**61 - 1
NOT_A_NUMBER, OUT_OF_RANGE = -INFEASIBLE, 1 - INFEASIBLE
_BELOW_LEAST, _MOST = (768 << 52) - 1, 511 << 52


def cost_of_rank(ranks: Any, xp: Any = np) -> Any:
    size = (xp.minimum(abs(ranks), _MOST) + _BELOW_LEAST).view(np.float64)
    return xp.where(ranks >= INFEASIBLE, np.inf, xp.where(ranks > 0, size, xp.where(ranks < 0, -size, 0.0)))


def threshold(costs: np.ndarray) -> np.ndarray:
    """The largest rank that reaches each cost. Only the two faults reach NaN."""
    size = np.clip(np.abs(costs).view(np.int64) - _BELOW_LEAST, 0, _MOST)
    return np.where(np.isnan(costs), OUT_OF_RANGE, np.where(costs < 0, -np.maximum(size, 1), size))
