"""QUBO, Ising and Max-Cut: Walsh polynomials of order 2. Memory grows with the entries, not with the variables."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.problems.arrays import MAX_TERMS, PoolArrays
from gpu_walsh.problems.fixed_point import quantise

MAX_ENTRIES = 2 * MAX_TERMS


class Form(Enum):
    """What an entry (i, j, w) adds, in quarters of w: to the constant, to each of s_i and s_j, and to s_i·s_j.
    Here s is 1 for a bit that is 0, and −1 for a 1."""

    QUBO = (1, -1, 1)
    CUT = (2, 0, -2)
    ISING = (0, 0, 4)


class Entries(NamedTuple):
    """One function's. In an Ising model, j = −1 marks a field. In any, i = j = −1 marks a constant."""

    bits: int
    i: np.ndarray
    j: np.ndarray
    weights: np.ndarray


def _summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, with their values' sums, where those are not 0."""
    order = np.argsort(keys)
    keys = keys[order]
    first = np.flatnonzero(np.diff(keys, prepend=-1))
    sums = ragged.reduce(np.add, values[order], np.append(first, len(keys)))
    return keys[first[sums != 0]], sums[sums != 0]


def quadratic_pool(functions: list[Entries], form: Form, maximize: bool) -> PoolArrays:
    bits, start = np.array([each.bits for each in functions]), ragged.starts([len(each.i) for each in functions])
    i, j, weights = (np.concatenate(column) for column in list(zip(*functions, strict=True))[1:])
    values, scale = quantise(weights, start, spare_bits=2)
    sign, (constant, single, pair) = -1 if maximize else 1, form.value
    values *= sign
    offsets = 4 * ragged.reduce(np.add, values * (i < 0), start) if (i < 0).any() else 0
    if np.ndim(offsets):
        values, i, j = values * (i >= 0), np.maximum(i, 0), np.where(i < 0, 0, j)
    width, owner, field, loop = int(bits.max()), ragged.owners(start), j < 0, i == j

    linear = np.zeros((len(bits), width), np.int64)
    for ends in (i, j) if single else ():
        np.add.at(linear.ravel(), owner * width + ends, single * values)
    np.add.at(linear, (owner[field], i[field]), -4 * values[field])
    coupled = ~(field | loop)
    keys, sums = _summed(((owner * width + np.minimum(i, j)) * width + np.maximum(i, j))[coupled], values[coupled])
    owners, variables = np.nonzero(linear)  # A term of order 1 takes the key of its variable with itself.
    singles = (owners * width + variables) * width + variables
    at = np.searchsorted(keys, singles)
    keys, sums = np.insert(keys, at, singles), np.insert(pair * sums, at, linear[owners, variables])
    ends = np.stack([keys // width % width, keys % width], axis=1).astype(np.int32)
    distinct = np.stack([np.ones(len(keys), bool), ends[:, 0] != ends[:, 1]], axis=1)
    return PoolArrays.assemble(
        bits,
        4.0 * sign * scale,
        constant=offsets + ragged.reduce(np.add, (constant + pair * loop) * values, start),
        factor_start=np.searchsorted(keys, np.arange(len(bits) + 1) * width**2),
        link_start=ragged.starts(1 + distinct[:, 1]),
        links=2 * ends[distinct],
        value_start=np.arange(len(keys) + 1),
        values=sums,
    )
