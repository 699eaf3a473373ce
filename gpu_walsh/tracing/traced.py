"""The stand-ins that a step is given while it is recorded: arrays, and the namespace `batch.xp`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gpu_walsh.tracing import operations, units
from gpu_walsh.tracing.nodes import RUNS, Buffer, Given, Node, Range, Reduction, Unfusable, not_the_batchs_size

_MOST_CAST_IN_A_SUM = 8192  # NumPy's buffer. Past it, a sum that converts its terms has another order.
_DEEPEST = 100  # A longer chain of expressions is cut, since the code is written by recursion.


class Tape(Protocol):
    checks_units: bool
    demand: Callable[[Traced, Exception], None] | None
    """Makes it an error if not all of these flags hold. None for an algorithm that is trusted."""

    def store(self, node: Node) -> Buffer:
        """Work it out now."""

    def is_real(self, array: object) -> bool: ...


class Traced(NDArrayOperatorsMixin):
    """An array that has a shape and no contents. Whatever would need the contents raises an error."""

    def __init__(self, tape: Tape, node: Node, degree: float = 0, shared: bool = False) -> None:
        self.tape, self.node = tape, node
        self.degree = degree
        """The power of the fitness's scale that its values carry."""
        self.shared = shared
        """Whether a change in place would show in another array too."""
        self.memory = object()
        """The same object for an array and its views."""
        self.depth = 0
        """The longest chain of expressions that leads to it."""

    shape = property(lambda self: self.node.shape)
    dtype = property(lambda self: self.node.dtype)
    ndim = property(lambda self: len(self.node.shape))
    size = property(lambda self: math.prod(self.node.shape))

    def __len__(self) -> int:
        return int(self.shape[0])

    def _unknown(self, *_: object, **__: object) -> NoReturn:
        raise Unfusable("it needs an array's values in Python. Use batch.xp.where in place of if")

    __bool__ = __int__ = __float__ = __index__ = __iter__ = __array__ = _unknown
    __hash__ = object.__hash__
    __class__ = property(_unknown)  # type: ignore[assignment]  # Or isinstance(…, xp.ndarray) would quietly say no.

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unfusable(f"it uses an array's {name}")

    def __setitem__(self, *_: object) -> NoReturn:
        raise Unfusable("it assigns to a part of an array. Make a new one with batch.xp.where")

    def _like(self, node: Node) -> Traced:
        return derived(self.tape, node, self.degree, [self])

    def viewed(self, node: Node) -> Traced:
        view = Traced(self.tape, node, self.degree, shared=True)
        self.shared, view.memory, view.depth = True, self.memory, self.depth + 1
        return view

    def demand_within(self, axis: int, size: int) -> None:
        """For an array of indices."""
        if self.tape.demand and size != RUNS and self.size:
            places = self.astype(np.int64)
            error = IndexError(f"an index is out of bounds for axis {axis} with size {size}")
            self.tape.demand((places >= -size) & (places < size), error)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, out: Any = None, **more: Any) -> Traced:
        if method != "__call__" or more:
            raise Unfusable(f"it uses {ufunc.__name__}.{method} or its keywords")
        node = operations.elementwise(ufunc, [operand(self.tape, each) for each in given])
        degree = units.degree_of(ufunc.__name__, given, self.tape.checks_units)
        result = derived(self.tape, node, degree, given)
        if out is None:
            return result
        (target,) = out
        if type(target) is not Traced or target.shared or (node.shape, node.dtype) != (target.shape, target.dtype):
            raise Unfusable("it changes an array in place. Write a = a + b")
        target.node, target.degree, target.depth = result.node, degree, result.depth
        return target

    def __array_function__(self, function: Callable[..., Any], _: object, given: Any, keywords: Any) -> Any:
        return getattr(Namespace(self.tape), function.__name__)(*given, **keywords)

    def __getitem__(self, key: Any) -> Traced:
        given = key if type(key) is tuple else (key,)
        if any(type(each) in (bool, np.bool_) for each in given):
            raise Unfusable("it indexes with True or False")
        node = operations.index(self.node, [each.node if type(each) is Traced else each for each in given])
        for axis, each in enumerate(given):
            if type(each) is Traced:
                each.demand_within(axis, self.shape[axis])
        return self.viewed(node)

    def astype(self, dtype: Any) -> Traced:
        return self._like(operations.cast(self.node, dtype))

    def view(self, dtype: Any) -> Traced:
        view = self.viewed(operations.same_bits(self.node, dtype))
        view.degree = 0
        return view

    def copy(self) -> Traced:
        return self._like(self.node)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def round(self) -> Any:
        return np.rint(self) if self.dtype.kind == "f" else self.copy()

    def _reduce(self, kind: str, dtype: Any, axis: Any, keepdims: bool) -> Traced:
        axes = sorted(each % self.ndim for each in np.atleast_1d(0 if axis is None else axis).tolist())
        if not self.node.per_run or axes[0] == 0 or not self.size:
            raise Unfusable(f"it takes a {kind} over the runs, or of no run's values. Give axis=1")
        if len(axes) > 1 and (kind.startswith("arg") or (kind == "sum" and np.dtype(dtype).kind == "f")):
            raise Unfusable(f"it takes a {kind} over several axes. Take one after the other")
        node = self.node if kind.startswith("arg") else operations.cast(self.node, dtype)
        for each in reversed(axes):
            node = self.tape.store(
                Reduction(node.shape[:each] + node.shape[each + 1 :], np.dtype(dtype), kind, node, each)
            )
        if keepdims:
            node = operations.index(node, [None if each in axes else slice(None) for each in range(self.ndim)])
        return Traced(self.tape, node, 0 if kind.startswith("arg") else self.degree)

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("sum", np.zeros(1, self.dtype).sum().dtype, axis, keepdims)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        total = self._reduce("sum", float, axis, keepdims)
        if self.dtype != float and self.size // total.size > _MOST_CAST_IN_A_SUM:
            raise Unfusable("it takes the mean of very many integers. Use .astype(float) first")
        return total / (self.size // total.size)

    def min(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("min", self.dtype, axis, keepdims)

    def max(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("max", self.dtype, axis, keepdims)

    def argmin(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("argmin", np.int64, axis, keepdims)

    def argmax(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("argmax", np.int64, axis, keepdims)

    def any(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("max", bool, axis, keepdims)

    def all(self, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return self._reduce("min", bool, axis, keepdims)


def derived(tape: Tape, node: Node, degree: float, sources: Sequence[Any]) -> Traced:
    if "raise" in np.geterr().values():
        raise Unfusable("NumPy is set to raise floating-point errors, which a kernel cannot")
    depth = 1 + max((each.depth for each in sources if type(each) is Traced), default=0)
    if depth > _DEEPEST and node.per_run:
        node, depth = tape.store(node), 0
    made = Traced(tape, node, degree)
    made.depth = depth
    return made


def operand(tape: Tape, value: Any) -> operations.Operand:
    if type(value) is Traced:
        return value.node
    if isinstance(value, np.generic):
        return operations.cast(value.item(), value.dtype)
    if isinstance(value, int | float):
        return not_the_batchs_size(value)
    if tape.is_real(value) and value.ndim:
        return Given(value.shape, value.dtype, value.copy())
    raise Unfusable(f"it computes with a {type(value).__name__}")


class Namespace:
    """`batch.xp`. Its ufuncs, types and constants are NumPy's own."""

    _METHODS = ("sum", "mean", "min", "max", "argmin", "argmax", "any", "all", "clip", "round", "copy", "astype")

    def __init__(self, tape: Tape) -> None:
        self._tape = tape

    def __getattr__(self, name: str) -> Any:
        if name in self._METHODS:
            return lambda array, *more, **keywords: getattr(self.asarray(array), name)(*more, **keywords)
        found = getattr(np, name)
        if callable(found) and not isinstance(found, type | np.ufunc):
            raise Unfusable(f"it uses xp.{name}")
        return found

    def _made(self, node: Node, *sources: Any) -> Traced:
        return derived(self._tape, node, units.widest(sources), sources)

    def _node(self, value: Any) -> Node:
        given = operand(self._tape, value)
        return given if isinstance(given, Node) else operations.cast(given, operations.common_type([given]))

    def asarray(self, array: Any, dtype: Any = None) -> Traced:
        if type(array) is Traced and (dtype is None or dtype == array.dtype):
            return array
        node = self._node(array)
        return self._made(node if dtype is None else operations.cast(node, dtype), array)

    ascontiguousarray = asarray

    def empty(self, shape: Any, dtype: Any = float) -> Traced:
        return self._made(Buffer(tuple(np.atleast_1d(shape).tolist()), np.dtype(dtype)))

    def full(self, shape: Any, value: Any, dtype: Any = None) -> Traced:
        return self.broadcast_to(self.asarray(value, dtype).copy(), shape).copy()

    def zeros(self, shape: Any, dtype: Any = float) -> Traced:
        return self.full(shape, 0, dtype)

    def ones(self, shape: Any, dtype: Any = float) -> Traced:
        return self.full(shape, 1, dtype)

    def full_like(self, array: Traced, value: Any, dtype: Any = None) -> Traced:
        return self.full(array.shape, value, dtype or array.dtype)

    def zeros_like(self, array: Traced, dtype: Any = None) -> Traced:
        return self.full_like(array, 0, dtype)

    def ones_like(self, array: Traced, dtype: Any = None) -> Traced:
        return self.full_like(array, 1, dtype)

    def arange(self, *ends: int, dtype: Any = None) -> Any:
        numbers = range(*ends)
        places = self._made(Range((len(numbers),), np.dtype(np.int64)))
        values = places if (numbers.start, numbers.step) == (0, 1) else numbers.start + numbers.step * places
        return self.asarray(values, dtype)

    def broadcast_to(self, array: Any, shape: Any) -> Traced:
        own = self.asarray(array)
        return own.viewed(operations.broadcast(own.node, tuple(np.atleast_1d(shape).tolist())))

    def repeat(self, array: Traced, repeats: int, axis: int) -> Traced:
        places = self.arange(array.shape[axis] * repeats) // repeats
        return self._taken(array, places[(..., *[None] * (array.ndim - 1 - axis % array.ndim))], axis)

    def where(self, condition: Any, yes: Any, no: Any) -> Traced:
        return self._made(operations.where(*(operand(self._tape, each) for each in (condition, yes, no))), yes, no)

    def take_along_axis(self, array: Traced, places: Traced, axis: int) -> Traced:
        if places.dtype.kind not in "iu" or places.ndim != array.ndim:
            raise IndexError("take_along_axis needs integers, with as many axes as the array")
        taken = self._taken(array, places, axis)
        self.asarray(places).demand_within(axis % array.ndim, array.shape[axis])
        return taken

    def _taken(self, array: Traced, places: Traced, axis: int) -> Traced:
        if array.shape[axis] == RUNS:
            raise Unfusable("it picks out some of the runs")
        return self._made(operations.take_along(self._node(array), self._node(places), axis % array.ndim), array)

    def power(self, base: Any, exponent: Any) -> Traced:
        node = operations.power(operand(self._tape, base), operand(self._tape, exponent))
        if node.dtype.kind == "i" and self._tape.demand:
            error = ValueError("Integers to negative integer powers are not allowed.")
            self._tape.demand(self.asarray(exponent, np.int64) >= 0, error)
        return derived(self._tape, node, units.degree_of("power", [base, exponent], False), [base, exponent])

    def concatenate(self, arrays: Sequence[Traced], axis: int = 0) -> Traced:
        if arrays[0].shape[axis] == RUNS:
            raise Unfusable("it joins arrays along the runs. Give axis=1")
        return self._made(operations.concatenate([self._node(each) for each in arrays], axis % arrays[0].ndim), *arrays)

    def stack(self, arrays: Sequence[Traced], axis: int = 0) -> Traced:
        axis %= arrays[0].ndim + 1
        return self.concatenate([each[(*[slice(None)] * axis, None)] for each in arrays], axis)
