"""Pools of functions that are no polynomials: C that is compiled into the kernels, or Python that they call.

Each function has one factor. Its values are the direction, a mask that is xored with the string, and the formula's
data. Its links, if it has any, then reorder the string.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.genomes import MAX_BITS, words_for
from gpu_walsh.problems.arrays import Formula, Kind, PoolArrays

_PROBES = 8
_USERS_SOURCE = """#include "user.cuh"
namespace user {{
INLINE double function(Checked x, const int n) {{
    [[maybe_unused]] const int bits = n;
    double y = 0;
    {{
#line 1 "your source"
{code}
; return y;
    }}
}}
}}
#line 1 "kernels"
INLINE double value_of(String x, const i64*) {{
    bool strayed = false;
    double y = user::function({{x, strayed}}, x.bits);
    return strayed ? same_bits<double>(INFINITE + 1) : y;
}}
"""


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
    if "#include" in code:
        raise InputError("The source cannot include files. It has sqrt, exp, log, pow and the like without them.")
    source = _USERS_SOURCE.format(code=code)
    return formula_pool(Formula(whole_number("bits", bits, 1, MAX_BITS), source=source), maximize)


def _takes_many(function: Callable[[np.ndarray], Any], bits: int) -> bool:
    """Whether it gives one value for each row, and the same as for that row alone."""
    strings = np.random.default_rng(0).integers(0, 2, (5 if bits in (3, 4) else 3, bits))
    try:
        together = np.asarray(function(strings.copy()), float)
    except Exception:
        return False
    if together.shape not in ((len(strings),), (len(strings), 1)):
        return False
    with suppress(Exception):
        apart = [np.asarray(function(string), float).item() for string in strings]
        return bool(np.allclose(apart, together.ravel(), rtol=1e-12, atol=0, equal_nan=True))
    return True


def probe(formula: Formula) -> list[float] | None:
    """A Python function's values on a few strings, which show a change in data that it reads. None if it is noisy."""
    assert formula.function
    strings = hashing.below(hashing.draw(hashing.root_key(0, "probe"), np.arange(_PROBES * formula.bits)), 2)
    calls = [strings.reshape(_PROBES, -1)] if formula.vectorized else strings.reshape(_PROBES, -1)
    try:
        once, again = (np.array([formula.function(each.copy()) for each in calls], float).ravel() for _ in range(2))
    except Exception:  # The runs will report it.
        return None
    return once.tolist() if np.array_equal(once, again) else None


class _IohProblem:
    """ioh is quickest with lists."""

    def __init__(self, problem: Any) -> None:
        self.problem = problem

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
    length = whole_number("bits", bits, 1, MAX_BITS)
    many = _takes_many(function, length) if vectorized is None else vectorized
    return formula_pool(Formula(length, function=function, vectorized=many), bool(maximize))
