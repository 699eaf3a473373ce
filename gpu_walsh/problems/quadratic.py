"""QUBO, Ising and Max-Cut: Walsh polynomials of order 2. Memory grows with the entries, not with the variables."""

from collections.abc import Mapping
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.genomes import MAX_BITS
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
    """One function's. In an Ising model, j = −1 marks a field."""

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
        constant=ragged.reduce(np.add, (constant + pair * loop) * values, start),
        factor_start=np.searchsorted(keys, np.arange(len(bits) + 1) * width**2),
        link_start=ragged.starts(1 + distinct[:, 1]),
        links=2 * ends[distinct],
        value_start=np.arange(len(keys) + 1),
        values=sums,
    )


def _is_one(given: Any) -> bool:
    """Whether it is one matrix or edge list, and not a list of them."""
    if isinstance(given, Mapping) or hasattr(given, "ndim"):
        return getattr(given, "ndim", 2) == 2
    return len(given) > 0 and isinstance(given[0], list | tuple) and all(isinstance(x, Number) for x in given[0][:1])


def _of_matrix(matrix: Any, form: Form) -> Entries:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A matrix must be square, not {matrix.shape[0]} × {matrix.shape[1]}.")
    if hasattr(matrix, "tocoo"):
        matrix = matrix.tocsr().astype(float)
    if form is Form.CUT and (matrix != matrix.T).sum():
        i, j = matrix.nonzero()
        if (i < j).any() and (i > j).any():
            raise InputError("A graph's matrix must be symmetric or triangular. Give edges as tuples (i, j, weight).")
        matrix = matrix + matrix.T
    i, j = matrix.nonzero()
    if form is Form.CUT:
        i, j = i[i < j], j[i < j]
    weights = np.asarray(matrix[i, j], float).ravel() if len(i) else np.zeros(0)
    return Entries(matrix.shape[0], i.astype(np.int64), j.astype(np.int64), weights)


def _entries(given: Any, form: Form) -> Entries:
    if isinstance(given, Mapping):
        given = [(*pair, weight) for pair, weight in given.items()]
    if hasattr(given, "tocoo"):
        return _of_matrix(given, form)
    rows = np.asarray(given, float)
    is_list = rows.ndim == 2 and rows.shape[1] in (2, 3) and (isinstance(given[0], tuple) or len(rows) != rows.shape[1])
    if not is_list:
        return _of_matrix(rows, form)
    ends = rows[:, :2]
    if not ((ends == np.floor(ends)) & (ends >= 0) & (ends < MAX_BITS)).all():
        raise InputError(f"An edge's ends must be whole numbers from 0 to {MAX_BITS - 1:,}. A matrix must be square.")
    i, j = ends.astype(np.int64).T
    return Entries(int(ends.max()) + 1, i, j, rows[:, 2] if rows.shape[1] == 3 else np.ones(len(rows)))


def _with_fields(entries: Entries, fields: Any) -> Entries:
    own = np.asarray(fields, float)
    if own.ndim != 1 or len(own) < entries.bits:
        raise InputError(f"fields must have one number for each of the {entries.bits:,} spins.")
    added = np.arange(len(own)), np.full(len(own), -1), own
    return Entries(len(own), *(np.concatenate(both) for both in zip(entries[1:], added, strict=True)))


def from_entries(given: Any, form: Form, maximize: bool, bits: int | None, fields: Any = None) -> PoolArrays:
    try:
        functions = [_entries(each, form) for each in ([given] if _is_one(given) else given)]
        if fields is not None:
            each_own = [fields] * len(functions) if np.ndim(fields[0]) == 0 else fields
            functions = [_with_fields(*both) for both in zip(functions, each_own, strict=True)]
        largest, longest = max(len(each.i) for each in functions), max(each.bits for each in functions)
    except InputError:
        raise
    except (TypeError, ValueError, IndexError, KeyError):
        raise InputError(
            "Give a list of square arrays, of SciPy sparse matrices, or of edge lists such as [(0, 1, 2.5), (1, 2, 1)]."
        ) from None
    whole_number("The number of entries", largest, 0, MAX_ENTRIES)
    whole_number("The number of variables", longest, 1, MAX_BITS)
    if bits is not None:
        functions = [each._replace(bits=whole_number("bits", bits, longest, MAX_BITS)) for each in functions]
    return quadratic_pool(functions, form, maximize)
