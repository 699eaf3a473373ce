"""A function's values as 64-bit integers, so that sums are exact in any order."""

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.errors import InputError

_HEADROOM = 60  # Kernels double a sum and compare it with 2^62.
_MOST_DIGITS = 12
_GLANCE = 64  # The first few values of one large function mostly show that they are no short decimals.
_NOISE = 1e-12  # Smaller weights are what rounding leaves of a 0.
_MOST_LOST = 1e-3  # Among millions of random weights, a few are bound to be tiny.


def _refuse_lost_weights(values: np.ndarray, start: np.ndarray, reach: np.ndarray) -> None:
    """Values are reported as doubles. A weight too small to show in one would let wrong strings pass for optimal."""
    if reach.max(initial=0) * np.finfo(float).eps < _NOISE:
        return
    sizes = np.abs(values)
    lost = (sizes >= _NOISE) & (sizes < np.repeat(reach, np.diff(start)) * np.finfo(float).eps)
    for function in np.flatnonzero(ragged.reduce(np.add, lost, start, np.int64) > _MOST_LOST * np.diff(start))[:1]:
        own = slice(start[function], start[function + 1])
        raise InputError(
            f"The weights of function {function} span too wide a range: {sizes[own][lost[own]].max():g} would be "
            f"lost beside their total of {reach[function]:.3g}. Shrink the constant or the penalties, or drop the "
            "smallest weights."
        )


def quantise(values: np.ndarray, start: np.ndarray, spare_bits: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Integers for each function's values, and the scale that divides them back.

    Short decimals get a power of ten, which holds them exactly: 0.1 + 0.2 then equals 0.3. Anything
    else gets the largest power of two that cannot overflow, even after `spare_bits` doublings.
    """
    owner = ragged.owners(start)
    if not np.isfinite(values).all():
        bad = np.flatnonzero(~np.isfinite(values))[0]
        raise InputError(f"Function {owner[bad]} has the weight {values[bad]}. Give finite numbers only.")
    with np.errstate(over="ignore"):
        reach = ragged.reduce(np.add, np.abs(values), start)
    if not np.all(reach < 2.0**_HEADROOM):
        raise InputError(
            f"The weights of function {reach.argmax()} add up to {reach.max():.3g} in size, which could "
            "overflow the exact 64-bit sums. Divide them by a constant, to a total under 1e18."
        )
    _refuse_lost_weights(values, start, reach)
    scale = np.ldexp(1.0, np.minimum(_HEADROOM - spare_bits - np.frexp(reach)[1], 1000))
    pending = np.ones(len(reach), bool)
    for power in 10.0 ** np.arange(0, _MOST_DIGITS + 1, 3):
        if len(reach) == 1 and (np.rint(values[:_GLANCE] * power) / power != values[:_GLANCE]).any():
            continue
        exact = ragged.reduce(np.add, np.rint(values * power) / power != values, start, np.int64) == 0
        chosen = pending & exact & (reach * power < 2.0**50)
        scale[chosen] = power
        pending &= ~chosen
        if not pending.any():
            break
    return np.rint(values * scale[owner]).astype(np.int64), scale


def threshold(targets: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The largest fitness that users see as reaching each target. Nothing reaches NaN."""
    with np.errstate(over="ignore"):
        nearest = np.rint(np.clip(np.nan_to_num(targets * scale, nan=-np.inf), -(2.0**62), 2.0**61))
    falls_short = (nearest / scale - targets) * np.sign(scale) > 0
    # Above 2^53 several integers are shown as one float.
    return nearest.astype(np.int64) - falls_short + (np.spacing(np.maximum(np.abs(nearest), 1)) / 2).astype(np.int64)
