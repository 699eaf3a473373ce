"""Pools of functions that are no polynomials: C that is compiled into the kernels, or Python that they call.

Each function has one factor. Its values are the direction, a mask that is xored with the string, and the formula's
data. Its links, if it has any, then reorder the string.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_walsh.errors import InputError, flag, whole_number
from gpu_walsh.genomes import MAX_BITS, words_for
from gpu_walsh.problems.arrays import Formula, Kind, PoolArrays
from gpu_walsh.problems.c_source import checked_source
from gpu_walsh.reach import watch_files

_PROBES = 3


def formula_pool(
    formula: Formula, maximize: bool, flips: np.ndarray | None = None, order: np.ndarray | None = None
) -> PoolArrays:
    """One function for each row of `flips` (words), whose i-th variable is bit order[i] of the flipped string."""
    flips = np.zeros((1, words_for(formula.bits)), np.uint64) if flips is None else flips
    count, sign = len(flips), -1 if maximize else 1
    data = np.tile(np.array(formula.data, np.int64), (count, 1))
    values = np.hstack([np.full((count, 1), sign), flips.view(np.int64), data])
    order, ends = np.zeros((count, 0)) if order is None else order, np.arange(count + 1)
    return PoolArrays.assemble(
        np.full(count, formula.bits),
        np.full(count, float(sign)),
        Kind.FORMULA,
        factor_start=ends,
        link_start=ends * order.shape[1],
        links=2 * order.ravel().astype(np.int32),
        value_start=ends * values.shape[1],
        values=values.ravel(),
        formula=formula,
    )


def from_source(code: str, bits: int, maximize: bool) -> PoolArrays:
    if not isinstance(code, str) or not re.search(r"\b(return|y)\b", code):
        raise InputError('The source must be C that sets y or returns a value, as in "y = x[0] + 2 * x[n - 1];".')
    checked_source(code, length := whole_number("bits", bits, 1, MAX_BITS))
    return formula_pool(Formula(length, source=code), flag("maximize", maximize))


def _gives_numbers(function: Callable[[np.ndarray], Any], strings: np.ndarray) -> bool:
    """Whether it gives one number for each of these, be they one string or many."""
    try:
        found = np.asarray(function(strings.copy()), float)
    except Exception:  # If it takes neither, the runs will report that with its line.
        return False
    return found.size == 1 if strings.ndim == 1 else found.shape in ((len(strings),), (len(strings), 1))


def _needs_many(function: Callable[[np.ndarray], Any], bits: int) -> bool:
    """Whether it cannot take one string, but takes an array of them."""
    strings = np.random.default_rng(0).integers(0, 2, (_PROBES + (bits == _PROBES), bits))
    return not any(_gives_numbers(function, string) for string in strings) and _gives_numbers(function, strings)


@dataclass(frozen=True, eq=False)
class _IohProblem:
    """ioh is quickest with lists."""

    problem: Any

    def __call__(self, strings: np.ndarray) -> Any:
        return self.problem(strings.tolist())


def from_function(function: Any, bits: int | None, maximize: bool | None, vectorized: bool | None) -> PoolArrays:
    if not callable(function):
        raise InputError(f"from_function needs a function of an array of zeros and ones, not {function!r}.")
    if hasattr(about := getattr(function, "meta_data", None), "n_variables"):
        if bits not in (None, about.n_variables):  # type: ignore[union-attr]
            raise InputError(f"This ioh problem has {about.n_variables} bits, not {bits}. Leave bits out.")  # type: ignore[union-attr]
        maximize = about.optimization_type.name == "MAX" if maximize is None else maximize  # type: ignore[union-attr]
        function, bits, vectorized = _IohProblem(function), about.n_variables, True  # type: ignore[union-attr]
    watch_files()
    length = whole_number("bits", bits, 1, MAX_BITS)
    many = _needs_many(function, length) if vectorized is None else flag("vectorized", vectorized)
    return formula_pool(
        Formula(length, function=function, vectorized=many), maximize is not None and flag("maximize", maximize)
    )
