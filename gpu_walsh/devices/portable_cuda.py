"""portable.py's arrays on a GPU. Importing this imports CuPy."""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

from gpu_walsh.devices.portable import Portable, as_host_array, converted, named

_ARRANGING = {
    *("empty", "zeros", "ones", "full", "empty_like", "zeros_like", "ones_like", "full_like", "asarray", "array"),
    *("ascontiguousarray", "copy", "view", "reshape", "ravel", "flatten", "transpose", "swapaxes", "moveaxis"),
    *("squeeze", "expand_dims", "broadcast_to", "concatenate", "stack", "flip", "where", "astype"),
}
_EXACT = {
    *("lt", "le", "gt", "ge", "eq", "ne", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
    *("add", "sub", "mul", "truediv", "neg", "abs", "subtract", "multiply", "divide", "negative", "absolute"),
    *("and", "or", "xor", "invert", "bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or"),
    *("logical_not", "minimum", "maximum", "min", "max", "any", "all", "isnan", "isfinite"),
}
_EXACT_ON_FLOATS = {"sqrt", "floor", "ceil", "rint"}
_EXACT_ON_INTEGERS = {"sum", "argmin", "argmax"}
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")
_METHODS = (
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")),
    *("__matmul__", "__rmatmul__"),
    *(f"__{name}__" for name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert", "divmod")),
    *("all", "any", "argmax", "argmin", "argpartition", "argsort", "astype", "choose", "clip", "compress", "copy"),
    *("cumprod", "cumsum", "dot", "fill", "flatten", "max", "mean", "min", "nonzero", "partition", "prod", "put"),
    *("ravel", "repeat", "reshape", "round", "searchsorted", "sort", "squeeze", "std", "sum", "swapaxes", "take"),
    *("trace", "transpose", "var"),
)


def _plain(value: Any) -> Any:
    if type(value) is np.ndarray:
        return cupy.asarray(value) if value.ndim else value[()]
    return value.view(type=cupy.ndarray) if type(value) is GpuArray else value


def _adopted(value: Any) -> Any:
    """A result with no axes is a number, as in NumPy."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        value = cupy.asarray(np.asarray(value, order="C"))
    if type(value) is not cupy.ndarray:
        return value
    return value.view(type=GpuArray) if value.ndim else value.get()[()]


def _is_exact(name: str, given: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether CuPy gives NumPy's bits."""
    parts: list[Any] = []
    converted((given, keywords), parts.append)
    types = {part.dtype for part in parts if isinstance(part, cupy.ndarray | np.ndarray | np.generic)}
    has_floats = any(kind.kind in "fc" for kind in types) or any(type(part) is float for part in parts)
    if name in _ARRANGING:  # The devices turn large floats into integers differently.
        wanted = [np.dtype(part) for part in parts if isinstance(part, type | np.dtype) and part is not GpuArray]
        converts = has_floats and any(kind.kind in "iu" for kind in wanted)
        return name == "view" or not (converts or (name == "astype" and not wanted))
    types -= {np.dtype(bool)}
    in_range = all(-(2**63) * (np.dtype(np.uint64) not in types) <= p < 2**63 for p in parts if type(p) is int)
    usual = types <= {np.dtype(np.int64), np.dtype(float)} or types == {np.dtype(np.uint64)}
    if not (usual and in_range) or keywords.keys() - {"axis", "keepdims"}:
        return False
    if name in ("lshift", "rshift"):
        return type(given[1]) is int and 0 <= given[1] < 64
    if name in _EXACT_ON_FLOATS:
        return types == {np.dtype(float)}
    return name in _EXACT or (name in _EXACT_ON_INTEGERS and not has_floats and len(given) <= 2)


def _through_host(function: Callable[..., Any], given: tuple[Any, ...], keywords: dict[str, Any], writes: bool) -> Any:
    """Arrays that the function has written to are sent back."""
    copies: dict[int, tuple[Any, Any]] = {}

    def fetched(value: Any) -> Any:
        if isinstance(value, cupy.ndarray) and id(value) not in copies:
            copies[id(value)] = value, as_host_array(value.get())
        return copies[id(value)][1] if id(value) in copies else value

    result = function(*converted(given, fetched), **converted(keywords, fetched))
    targets = list(given[:1]) if writes or result is None else []
    converted(keywords.get("out"), targets.append)
    for target in (each for each in targets if id(each) in copies):
        _plain(target)[...] = cupy.asarray(np.asarray(copies[id(target)][1]))
    originals = {id(copy): array for array, copy in copies.values()}
    return converted(result, lambda part: originals[id(part)] if id(part) in originals else _adopted(part))


def _refuse_strays(array: Any, parts: list[Any]) -> None:
    """CuPy wraps an index round. NumPy is shown the least and the greatest of each array of indices."""
    if any(isinstance(part, cupy.ndarray) and part.dtype.kind in "iu" and part.size for part in parts):
        for end in (cupy.max, cupy.min):
            probe: list[Any] = []
            for part in parts:
                if not isinstance(part, cupy.ndarray):
                    probe.append(part)
                elif part.dtype.kind in "iu" and part.size:
                    probe.append(int(end(part)))
                else:
                    probe.append(slice(None))
            np.broadcast_to(False, array.shape)[tuple(probe)]


def _call(name: str, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if _is_exact(name, given, keywords):
        result = named(cupy, name)(*converted(given, _plain), **converted(keywords, _plain))
        unchanged = name in ("asarray", "ascontiguousarray") and given and type(given[0]) is GpuArray
        if unchanged and (result.data.ptr, result.dtype) == (given[0].data.ptr, given[0].dtype):
            return given[0]
        return converted(result, _adopted)
    return _through_host(named(np, name), given, keywords, writes=False)


class GpuArray(cupy.ndarray):  # type: ignore[misc]
    __hash__ = None  # type: ignore[assignment]

    def __getitem__(self, key: Any) -> Any:
        given = key if type(key) is tuple else (key,)
        key = tuple(cupy.asarray(part) if isinstance(part, list) else _plain(part) for part in given)
        if any(getattr(part, "dtype", None) == np.bool_ for part in key):  # The host must learn the shape anyway.
            return _through_host(np.ndarray.__getitem__, (self, key), {}, writes=False)
        _refuse_strays(self, list(key))
        return _adopted(_plain(self)[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        """Where an index comes twice, NumPy keeps the last value, and CuPy any."""
        parts = key if type(key) is tuple else (key,)
        by_slices = all(part is None or part is Ellipsis or isinstance(part, int | slice) for part in parts)
        if by_slices and getattr(value, "dtype", None) == self.dtype:
            _plain(self)[key] = _plain(value)
        else:
            _through_host(np.ndarray.__setitem__, (self, key, value), {}, writes=True)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **keywords: Any) -> Any:
        if method == "__call__" and hasattr(np, ufunc.__name__):
            return _call(ufunc.__name__, given, keywords)
        return _through_host(getattr(ufunc, method), given, keywords, writes=False)

    def __array_function__(self, function: Callable[..., Any], kinds: Any, given: Any, keywords: Any) -> Any:
        if getattr(np, function.__name__, None) is function:
            return _call(function.__name__, given, keywords)
        return _through_host(function, given, keywords, writes=False)


def _method(name: str) -> Callable[..., Any]:
    bare = name.strip("_")
    in_place = name[:3] == "__i" and bare[1:] in _OPERATORS
    operation = bare[1:] if in_place or (bare[0] == "r" and bare[1:] in _OPERATORS and "shift" not in bare) else bare

    def on_host(array: Any, *given: Any, **keywords: Any) -> Any:
        return getattr(array, name)(*given, **keywords)

    def method(self: GpuArray, *given: Any, **keywords: Any) -> Any:
        if not _is_exact(operation, (self, *given), keywords):
            return _through_host(on_host, (self, *given), keywords, writes=in_place)
        result = getattr(_plain(self), name)(*converted(given, _plain), **keywords)
        return self if in_place else _adopted(result)

    return method


for _name in _METHODS:
    setattr(GpuArray, _name, _method(_name))

GPU = Portable(cupy, _call)
