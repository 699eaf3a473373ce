"""Our own exp, log and power, since libraries round theirs differently on each device.

The first two are array expressions, recorded like any other, and within 2 ulp. The third is kernels/power.cuh.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from gpu_walsh.devices import on_host
from gpu_walsh.tracing.nodes import Literal
from gpu_walsh.tracing.traced import Traced
from gpu_walsh.tracing.units import degree_of, scaled

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_EXP_SERIES = [1 / math.factorial(k) for k in range(13, -1, -1)]
_ATANH_SERIES = [2 / k for k in range(23, 1, -2)]
_SINE_SERIES = [(-1) ** (k // 2) / math.factorial(k) for k in range(21, 0, -2)]
_ROUNDER = 1.5 * 2**52  # Adding it leaves the nearest whole number in a float's low bits.
_ONE = 1023 << 52


def _constants_for(array: Any) -> type[float]:
    """A recording writes these constants into its code. CuPy takes only plain floats."""
    return Literal if type(array) is Traced else float


def _horner(x: Any, coefficients: list[float]) -> Any:
    coefficients = list(map(_constants_for(x), coefficients))
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total = (total + coefficient) * x
    return total + coefficients[-1]


def _power_of_two(whole: Any) -> Any:
    return (((whole + _constants_for(whole)(_ROUNDER)).view(np.int64) << 52) + _ONE).view(np.float64)


def cosine_of_turns(turns: Any) -> Any:
    """cos(2π·turns), for turns from 0 to 1."""
    fixed = _constants_for(turns)
    angle = (abs(turns - fixed(0.5)) - fixed(0.25)) * fixed(2 * math.pi)
    return angle * _horner(angle * angle, _SINE_SERIES)


def _type_of_result(*given: Any) -> np.dtype:
    """As in NumPy, short floats stay short."""
    kind = np.result_type(*(getattr(each, "dtype", each) for each in given))
    if kind.kind not in "biuf":
        raise TypeError(f"exp, log and power take real numbers, not {kind}")
    return kind if kind.kind == "f" else np.dtype(float)


def _power_on_host(base: Any, exponent: Any) -> np.ndarray:
    if np.result_type(base, exponent).kind in "biu":
        return np.power(base, exponent)
    kind = _type_of_result(base, exponent)
    bases, exponents = (np.array(each, kind).astype(float) for each in (base, exponent))
    found = np.empty(np.broadcast_shapes(bases.shape, exponents.shape))
    rows = [np.ascontiguousarray(np.broadcast_to(each, found.shape)).reshape(1, -1) for each in (bases, exponents)]
    on_host("powers", "power", bases=rows[0], exponents=rows[1], found=found.reshape(1, -1))
    return found.astype(kind, copy=False)


def _as_a_ufunc(method: Callable[..., Any]) -> Callable[..., Any]:
    """Gives it NumPy's `out` and `where`."""

    @wraps(method)
    def call(xp: "Functions", *given: Any, out: Any = None, where: Any = True) -> Any:
        found = method(xp, *given)
        if where is not True:
            found = xp.where(where, found, 0 if out is None else out)
        if out is None:
            return found
        out[...] = found
        return out

    return call


class Functions:
    """An array namespace, with these three in place of its own."""

    def __init__(self, xp: Any, checks_units: bool = False) -> None:
        self._xp, self._checks_units = xp, checks_units

    def __getattr__(self, name: str) -> Any:
        return getattr(self._xp, name)

    def without_units(self) -> "Functions":
        return Functions(self._xp)

    def _listed(self, value: Any) -> Any:
        return self._xp.asarray(value) if type(value) in (list, tuple, range) else value

    def _floats(self, array: Any) -> Any:
        """Without its degree, which says nothing of the steps below."""
        floats = self._xp.asarray(array, np.float64).copy()
        if hasattr(floats, "degree"):
            floats.degree = 0
        return floats

    @_as_a_ufunc
    def exp(self, x: Any) -> Any:
        if not getattr(x := self._listed(x), "ndim", 0):
            return np.exp(float(x))
        degree_of("exp", [x], self._checks_units)
        xp, fixed, kind = self._xp, _constants_for(x), _type_of_result(x)
        x = xp.minimum(xp.maximum(self._floats(x), fixed(-750)), fixed(710))
        twos = xp.rint(x * fixed(1 / math.log(2)))
        half = xp.rint(twos * fixed(0.5))  # In two parts, so that neither is out of range.
        series = _horner((x - twos * fixed(_LN2_HIGH)) - twos * fixed(_LN2_LOW), _EXP_SERIES)
        with np.errstate(over="ignore"):
            return xp.asarray(series * _power_of_two(half) * _power_of_two(twos - half), kind)

    @_as_a_ufunc
    def log(self, x: Any) -> Any:
        if not getattr(x := self._listed(x), "ndim", 0):
            return np.log(float(x))
        xp, kind, x, fixed = self._xp, _type_of_result(x), self._floats(x), _constants_for(x)
        ordinary, tiny = (x > 0) & (x < np.inf), x < fixed(2.0**-1000)
        bits = (xp.where(ordinary, x, fixed(1)) * xp.where(tiny, fixed(2.0**100), fixed(1))).view(np.int64)
        twos = (bits - int(np.float64(math.sqrt(0.5)).view(np.int64))) >> 52
        near = (bits - (twos << 52)).view(np.float64) - fixed(1)  # 1 + near lies from √½ to √2.
        s, twos = near / (near + fixed(2)), twos - xp.where(tiny, fixed(100), fixed(0))
        series = near - s * (near - s * s * _horner(s * s, _ATANH_SERIES))
        otherwise = xp.where(x == 0, -np.inf, xp.where(x > 0, x, np.nan))
        found = xp.where(ordinary, twos * fixed(_LN2_HIGH) + (twos * fixed(_LN2_LOW) + series), otherwise)
        return xp.asarray(found, kind)

    @_as_a_ufunc
    def power(self, base: Any, exponent: Any) -> Any:
        given = self._listed(base), self._listed(exponent)
        if Traced in map(type, given):
            return self._xp.power(*given)
        found = _power_on_host(*(each.get() if hasattr(each, "__cuda_array_interface__") else each for each in given))
        if not found.ndim:
            return found[()]
        return scaled(self._xp.asarray(np.asarray(found)), degree_of("power", given, False))

    pow = power
