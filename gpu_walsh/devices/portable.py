"""The arrays of a user's unfused step. They compute the same bits on every device, in any batch.

NumPy's answer is the standard. A GPU does only what it is known to do exactly alike, and hands the rest to the host.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

Route = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]
"""Calls the function with this dotted name."""


class HostArray(np.ndarray):
    """NumPy adds in an order that follows an array's layout, and sorts ties as suits the CPU. This does neither."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if return_scalar:
            return array.view(np.ndarray)[()]
        return array if isinstance(array, HostArray) else array.view(HostArray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def argsort(self, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None) -> Any:
        return np.ndarray.argsort(self, axis, "stable", order)


def _in_row_order(name: str) -> Callable[..., Any]:
    def method(self: HostArray, *given: Any, **keywords: Any) -> Any:
        packed = self if self.flags.c_contiguous or self.dtype.kind != "f" else self.copy("C")
        return getattr(np.ndarray, name)(packed, *given, **keywords)

    return method


for _name in ("sum", "mean", "std", "var", "prod"):
    setattr(HostArray, _name, _in_row_order(_name))


def converted(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Arguments or results, with each of their parts converted."""
    if type(value) in (list, tuple):
        return type(value)(converted(each, convert) for each in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(converted(each, convert) for each in value)
    if type(value) is dict:
        return {key: converted(each, convert) for key, each in value.items()}
    return convert(value)


def as_host_array(value: Any) -> Any:
    return value.view(HostArray) if type(value) is np.ndarray and value.ndim else value


def named(module: Any, name: str) -> Any:
    for part in name.split("."):
        module = getattr(module, part)
    return module


class Portable:
    """An array namespace, or a function, ufunc or submodule of it, whose calls all take one route."""

    def __init__(self, xp: ModuleType, route: Route, name: str = "") -> None:
        self._xp, self._route, self._name = xp, route, name

    def __call__(self, *given: Any, **keywords: Any) -> Any:
        return self._route(self._name, given, keywords)

    def __getattr__(self, part: str) -> Any:
        if part.startswith("_"):
            raise AttributeError(part)
        name = f"{self._name}.{part}".lstrip(".")
        try:
            found = named(np, name)
        except AttributeError:
            return named(self._xp, name)  # Such as CuPy's RawKernel.
        if name == "ndarray":
            found = self._xp.ndarray
        elif isinstance(found, ModuleType) or (callable(found) and not isinstance(found, type)):
            found = Portable(self._xp, self._route, name)
        setattr(self, part, found)
        return found


def _on_host(name: str, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return converted(named(np, name)(*given, **keywords), as_host_array)


HOST = Portable(np, _on_host)
