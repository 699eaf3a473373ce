"""Rows of unequal length, stored end to end: row i is data[start[i]:start[i + 1]]."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def starts(lengths: ArrayLike) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners(start: np.ndarray) -> np.ndarray:
    """The row of each item."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def places(start: np.ndarray) -> np.ndarray:
    """Each item's position within its row."""
    return np.arange(start[-1]) - np.repeat(start[:-1], np.diff(start))


def take(start: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts of the chosen rows, and where their items are."""
    lengths = start[rows + 1] - start[rows]
    taken = starts(lengths)
    return taken, np.arange(taken[-1]) + np.repeat(start[rows] - taken[:-1], lengths)


def join(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The starts of several sets of rows laid end to end."""
    joined, place = np.zeros(1 + sum(len(start) - 1 for start in parts), np.int64), 0
    for start in parts:
        np.add(start[1:], joined[place] - start[0], out=joined[place + 1 : place + len(start)])
        place += len(start) - 1
    return joined


def reduce(operation: np.ufunc, data: np.ndarray, start: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """Each row's sum, minimum or the like; 0 for an empty row."""
    if not len(data):
        return np.zeros((len(start) - 1, *data.shape[1:]), dtype or data.dtype)
    filled = start[1:] > start[:-1]
    if filled.all():
        return operation.reduceat(data, start[:-1], dtype=dtype).astype(dtype or data.dtype, copy=False)
    result = np.zeros((len(filled), *data.shape[1:]), dtype or data.dtype)
    result[filled] = operation.reduceat(data, start[:-1][filled], dtype=dtype)
    return result
