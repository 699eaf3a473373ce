"""NumPy's operations on nodes. NumPy itself says what type each gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_walsh.tracing.nodes import RUNS, Along, Formula, Joined, Literal, Node, Number, Unfusable, View

_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_FOR_ALL = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _COMPARISONS.items()},
    "minimum": "minimum({0}, {1})",
    "maximum": "maximum({0}, {1})",
    "logical_and": "(bool){0} & (bool){1}",
    "logical_or": "(bool){0} | (bool){1}",
    "logical_xor": "(bool){0} ^ (bool){1}",
    "logical_not": "!{0}",
    "positive": "{0}",
}
_BITWISE = {"bitwise_and": "{0} & {1}", "bitwise_or": "{0} | {1}", "bitwise_xor": "{0} ^ {1}"}
_FOR_INTEGERS = {  # Unsigned arithmetic wraps round, as NumPy's does.
    **_BITWISE,
    "add": "(u64){0} + {1}",
    "subtract": "(u64){0} - {1}",
    "multiply": "(u64){0} * {1}",
    "square": "(u64){0} * {0}",
    "negative": "0 - (u64){0}",
    "absolute": "magnitude({0})",
    "floor_divide": "floor_quotient({0}, {1})",
    "remainder": "floor_remainder({0}, {1})",
    "invert": "~{0}",
    **dict.fromkeys(("floor", "ceil"), "{0}"),
    "left_shift": "shift_left({0}, {1})",
    "right_shift": "shift_right({0}, {1})",
    "bitwise_count": "popcount(magnitude({0}) & ~0ull >> (64 - 8 * sizeof {0}))",
}
_FOR_FLOATS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "square": "{0} * {0}",
    "negative": "-{0}",
    "absolute": "magnitude({0})",
    "isnan": "{0} != {0}",
    "isfinite": "{0} - {0} == 0",
    **{name: f"MATH({name})({{0}})" for name in ("sqrt", "floor", "ceil", "rint")},
}
_FOR_FLAGS = _BITWISE | {"invert": "!{0}", "absolute": "{0}", "add": "{0} | {1}", "multiply": "{0} & {1}"}
FORMULAS = {"b": _FOR_ALL | _FOR_FLAGS, "f": _FOR_ALL | _FOR_FLOATS} | dict.fromkeys("iu", _FOR_ALL | _FOR_INTEGERS)

Operand = Node | bool | int | float
"""A Python number has no type of its own, and takes that of the arrays beside it."""


def _weak(operand: Operand) -> Any:
    if isinstance(operand, Node):
        return operand.dtype
    return np.dtype(bool) if isinstance(operand, bool) else float if isinstance(operand, float) else int


def cast(operand: Operand, dtype: Any) -> Node:
    dtype = np.dtype(dtype)
    if not isinstance(operand, Node):
        return Number((), dtype, operand if isinstance(operand, Literal) else dtype.type(operand))
    if operand.dtype == dtype:
        return operand
    if operand.dtype.kind == "f" and dtype.kind in "iu":
        if dtype != np.int64:
            raise Unfusable(f"it turns floats into {dtype}. Go by way of .astype(int)")
        return Formula(operand.shape, dtype, "truncated({0})", (operand,))
    return Formula(operand.shape, dtype, "({T}){0}", (operand,))


def _formula(code: str, dtype: np.dtype, operands: Sequence[Node]) -> Node:
    return Formula(np.broadcast_shapes(*(each.shape for each in operands)), dtype, code, tuple(operands))


def elementwise(ufunc: np.ufunc, operands: Sequence[Operand]) -> Node:
    if ufunc is np.power and type(operands[1]) in (int, float) and operands[1] == 2:
        return elementwise(np.square, [cast(operands[0], common_type(operands))])
    *given, result = ufunc.resolve_dtypes((*map(_weak, operands), None))
    code = FORMULAS[given[0].kind].get(ufunc.__name__) if given[0].kind in FORMULAS else None
    if code is None or len(set(given)) > 1:
        ours = ufunc.__name__ in ("exp", "log", "power")
        advice = f". Use batch.xp.{ufunc.__name__}, which rounds alike on every device" if ours else ""
        raise Unfusable(f"it uses NumPy's {ufunc.__name__} on {' and '.join(map(str, given))}{advice}")
    return _formula(code, result, [cast(each, dtype) for each, dtype in zip(operands, given, strict=True)])


def power(base: Operand, exponent: Operand) -> Node:
    dtype = np.power.resolve_dtypes((_weak(base), _weak(exponent), None))[-1]
    code = "real_power({0}, {1})" if dtype.kind == "f" else "({T})whole_power({0}, {1})"
    return _formula(code, dtype, [cast(base, dtype), cast(exponent, dtype)])


def common_type(operands: Sequence[Operand]) -> np.dtype:
    return np.result_type(
        *(
            each.dtype if isinstance(each, Node) else _weak(each).type(0) if isinstance(each, bool) else _weak(each)(0)
            for each in operands
        )
    )


def where(condition: Operand, yes: Operand, no: Operand) -> Node:
    dtype = common_type([yes, no])
    return _formula("{0} ? {1} : {2}", dtype, [cast(condition, bool), cast(yes, dtype), cast(no, dtype)])


def same_bits(node: Node, dtype: Any) -> Node:
    if np.dtype(dtype).itemsize != node.dtype.itemsize:
        raise Unfusable("it views an array as a type of another size")
    return Formula(node.shape, np.dtype(dtype), "same_bits<{T}>({0})", (node,))


def broadcast(node: Node, shape: tuple[int, ...]) -> Node:
    if np.broadcast_shapes(node.shape, shape) != shape:
        raise ValueError(f"an array of shape {node.shape} cannot be broadcast to {shape}")
    first = len(shape) - len(node.shape)
    indices = (Along(None) if size == 1 else Along(first + axis) for axis, size in enumerate(node.shape))
    return node if node.shape == shape else View(shape, node.dtype, node, tuple(indices))


def index(node: Node, key: Sequence[Any]) -> Node:
    """Integers, slices, None and …; or arrays of indices for the first axes."""
    given = sum(each is not None and each is not Ellipsis for each in key)
    rest = [slice(None)] * (len(node.shape) - given)
    at = next((place for place, each in enumerate(key) if each is Ellipsis), len(key))
    key = [*key[:at], *rest, *key[at + 1 :]]
    if any(isinstance(each, Node) for each in key):
        return _gather(node, key)
    shape, indices, sizes = list[int](), [], iter(node.shape)
    for each in key:
        if each is None:
            shape.append(1)
        elif isinstance(chosen := range(size := next(sizes))[each], range):
            indices.append(Along(len(shape), chosen.start, chosen.step))
            shape.append(len(chosen))
        else:
            indices.append(Along(None, chosen))
        if each is not None and size == RUNS and chosen != range(RUNS):
            raise Unfusable("it picks out some of the runs")
    same = tuple(shape) == node.shape and indices == [Along(axis) for axis in range(len(shape))]
    return node if same else View(tuple(shape), node.dtype, node, tuple(indices))


def _gather(node: Node, key: Sequence[Any]) -> Node:
    arrays = [each for each in key if isinstance(each, Node)]
    if any(each != slice(None) for each in key[len(arrays) :]) or any(each.dtype.kind not in "iu" for each in arrays):
        raise Unfusable("it indexes with a mask, or with arrays among slices. Use where or take_along_axis")
    front, rest = np.broadcast_shapes(*(each.shape for each in arrays)), node.shape[len(arrays) :]
    padded = [index(each, [Ellipsis, *[None] * len(rest)]) for each in arrays]
    return View((*front, *rest), node.dtype, node, (*padded, *(Along(len(front) + axis) for axis in range(len(rest)))))


def take_along(node: Node, places: Node, axis: int) -> Node:
    shape = np.broadcast_shapes(places.shape, (*node.shape[:axis], 1, *node.shape[axis + 1 :]))
    others = [Along(None) if size == 1 else Along(each) for each, size in enumerate(node.shape)]
    return View(shape, node.dtype, node, (*others[:axis], places, *others[axis + 1 :]))


def concatenate(parts: Sequence[Node], axis: int) -> Node:
    shapes, dtype = [list(part.shape) for part in parts], common_type(parts)
    length = sum(shape.pop(axis) for shape in shapes)
    if any(shape != shapes[0] for shape in shapes):
        raise ValueError("the arrays to be joined differ in shape")
    filled = tuple(cast(part, dtype) for part in parts if part.shape[axis])
    return Joined((*shapes[0][:axis], length, *shapes[0][axis:]), dtype, filled, axis)
