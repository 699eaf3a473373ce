"""What counts as independent evidence, and how much of it is enough."""

import numpy as np
from scipy import special

FEW_INSTANCES = 10
"""With fewer instances than this, repeats give a verdict about those instances alone."""


def few_instances(instance: np.ndarray) -> bool:
    """Whether these runs are repeats on a few instances."""
    count = len(np.unique(instance))
    return count < FEW_INSTANCES and count < len(instance)


def instance_means(instance: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The mean on each of the instances, which are numbered from 0. NaN where one has no run."""
    runs = np.bincount(instance, minlength=count)
    return np.divide(np.bincount(instance, values, count), runs, out=np.full(count, np.nan), where=runs > 0)


def sign_test(wins: int, losses: int) -> float:
    """Two-sided."""
    return 1.0 if wins == losses else min(1.0, float(2 * special.bdtr(min(wins, losses), wins + losses, 0.5)))
