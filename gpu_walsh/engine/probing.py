"""Whether a user's function is one: a string must have the same value each time, alone or among others."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_ROUNDING = 1e-11
_FIRST_PROBES, _MOST_PROBES, _SECONDS = 4, 512, 0.01


def same_values(a: np.ndarray, b: np.ndarray, typical: np.ndarray, exactly: bool) -> np.ndarray:
    """A function in floats may add in another order from one call to the next, as a matrix product does."""
    sizes = np.abs(typical[np.isfinite(typical)])
    if exactly or not len(sizes):
        return a == b
    return np.isclose(a, b, rtol=_ROUNDING, atol=_ROUNDING * float(np.median(sizes)))


def two_values(pool: Pool, first: float, second: float) -> InputError:
    assert pool.formula
    remedy = "Noise is not supported: make its value depend on the string alone."
    if pool.formula.source:
        remedy = "Give each of its arrays a value before it is read, as in int a[n] = {}."
    elif math.isclose(first, second, rel_tol=1e-4):
        remedy += " If it computes in float32, whose rounding varies from call to call, use float64."
    elif pool.formula.vectorized:
        remedy += " If it mixes the rows of its argument, leave vectorized=True out, and let it take one string."
    return InputError(f"The function gave one string two values, {first:.15g} and {second:.15g}. {remedy}")


def probe(pool: Pool, values_of: Callable[[list[int], np.ndarray], np.ndarray]) -> None:
    """A few random strings, and for a Python function ever more while that is quick, since its noise may be rare."""

    def difference(strings: np.ndarray) -> InputError | None:
        together, apart = values_of([0], strings[None])[0], values_of([0] * len(strings), strings[:, None])[:, 0]
        places = np.flatnonzero(~same_values(together, apart, together, exactly=False))
        return two_values(pool, together[places[0]], apart[places[0]]) if len(places) else None

    def drawn(count: int) -> np.ndarray:
        return hashing.draw(hashing.root_key(count, "probe"), np.arange(count * pool.words)).reshape(count, -1)

    fault, count = difference(drawn(_FIRST_PROBES)), _FIRST_PROBES
    with suppress(InputError):  # No run need ever meet the strings that follow.
        if not fault and pool.formula and pool.formula.vectorized:  # Mixed rows show best where they differ most.
            sparse = np.bitwise_and.accumulate(drawn(count))
            fault = difference(np.concatenate([sparse, ~sparse]))
        end = time.monotonic() + _SECONDS
        while not fault and pool.in_python and count <= _MOST_PROBES and time.monotonic() < end:
            fault, count = difference(drawn(count + 1)), 2 * count
    if fault:
        raise fault
