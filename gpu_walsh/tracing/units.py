"""Keeps the engine's fitness, whose scale differs from problem to problem, from being mixed with plain floats.

An array's degree is the power of that scale which it carries: 1 for fitness or a difference of it, 0 for a ratio.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gpu_walsh.devices.base import TensorError
from gpu_walsh.devices.portable import HostArray

_LIKE_WITH_LIKE = ("add", "subtract", "minimum", "maximum")
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_POWERS = {"sqrt": 0.5, "square": 2, "negative": 1, "positive": 1, "absolute": 1, "rint": 1, "floor": 1, "ceil": 1}
_GUARD = 1e-6  # A number as small as this is there to keep a divisor from 0.


class MixedUnits(TensorError):
    def __init__(self) -> None:
        super().__init__(
            "fitness is in the engine's own units, which differ from problem to problem, so mixing it with a float "
            "would go wrong. Use ops.costs(batch, population) or ops.values(batch, population)."
        )


def degree(value: object) -> float:
    return getattr(value, "degree", 0)


def widest(values: Iterable[object]) -> float:
    return max(map(degree, values), key=abs, default=0)


def _is_plain_float(value: Any) -> bool:
    if getattr(value, "ndim", 0):
        return bool(value.dtype.kind == "f" and not degree(value))
    return isinstance(value, float) and _GUARD < abs(value) < np.inf


def degree_of(operation: str, operands: Sequence[Any], strict: bool) -> float:
    """That of the result. If `strict`, what would depend on the scale is refused."""
    degrees = [degree(each) for each in operands]
    if not any(degrees):
        return 0
    if operation in ("multiply", "divide", "floor_divide"):
        return degrees[0] + (degrees[1] if operation == "multiply" else -degrees[1])
    if operation == "power" and np.isscalar(operands[1]):
        return degrees[0] * float(operands[1])  # type: ignore[arg-type]
    mixed = operation in (*_LIKE_WITH_LIKE, *_COMPARISONS, "clip") and any(map(_is_plain_float, operands))
    if strict and (mixed or operation == "exp"):
        raise MixedUnits
    return widest(operands) if operation in (*_LIKE_WITH_LIKE, "clip") else degrees[0] * _POWERS.get(operation, 0)


def plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(plain, value))
    return value.view(HostArray) if type(value) is Scaled else value


def scaled(array: Any, power: float = 1) -> Any:
    if not (power and type(array) in (np.ndarray, HostArray, Scaled) and array.dtype != bool):
        return array
    array = array.view(Scaled)
    array.degree = power
    return array


class Scaled(HostArray):
    """A real array with a degree. The first steps of a user's algorithm are taken on these."""

    degree: float

    def __array_finalize__(self, source: object) -> None:
        self.degree = degree(source)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **keywords: Any) -> Any:
        power = degree_of(ufunc.__name__, given, strict=True) if method == "__call__" else widest(given)
        result = getattr(ufunc, method)(*plain(given), **{key: plain(value) for key, value in keywords.items()})
        for target in keywords.get("out", ()):
            if type(target) is Scaled:
                target.degree = power
                return target
        return scaled(result, power)

    def __array_function__(self, function: Callable[..., Any], kinds: Any, given: Any, keywords: Any) -> Any:
        if function.__name__ not in ("where", "concatenate", "stack"):
            return super().__array_function__(function, kinds, given, keywords)
        arrays = given[1:] if function is np.where else given[0]
        return scaled(function(*plain(given), **keywords), widest(arrays))

    def argmin(self, *given: Any, **keywords: Any) -> Any:
        return plain(self).argmin(*given, **keywords)

    def argmax(self, *given: Any, **keywords: Any) -> Any:
        return plain(self).argmax(*given, **keywords)

    def argsort(self, *given: Any, **keywords: Any) -> Any:
        return plain(self).argsort(*given, **keywords)
