"""Assignments of array expressions, as one kernel."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from gpu_walsh.tracing.nodes import (
    CTYPES,
    Along,
    Buffer,
    Formula,
    Given,
    Joined,
    Literal,
    Node,
    Number,
    Range,
    Reduction,
    Unfusable,
    View,
)

_WRITTEN_SIZES = 2  # Axes up to this long are mostly a genome's words. Their loops vanish if the length is in the code.
_SHORT_SUM = 2**18  # Twelve halvings bring so many terms to blocks of 128, and 25 any that fit a frame.
_COMBINE = {"sum": "{0} + {1}", "min": "minimum({0}, {1})", "max": "maximum({0}, {1})"}


class Value(NamedTuple):
    """C++, and the depth of the innermost loop on which it depends."""

    code: str
    depth: int = 0


_RUN, _ZERO = Value("run"), Value("0")
Index = tuple[Value, ...]


@dataclass
class _Scope:
    head: str
    lines: list[str] = field(default_factory=list)
    known: dict[tuple[Node, Index], Value] = field(default_factory=dict)


def _broadcast(index: Index, operand: Node) -> Index:
    own = index[len(index) - len(operand.shape) :]
    return tuple(_ZERO if size == 1 else each for size, each in zip(operand.shape, own, strict=True))


def _every(length: str) -> str:
    """The head of a loop that each lane goes through."""
    return f"for (int {{i}} = 0; {{i}} < {length}; {{i}}++)"


def _as_bits(value: object, dtype: np.dtype) -> int:
    if dtype.kind == "f":
        return int(struct.unpack("q", struct.pack("d", value))[0])
    return int(np.array(value, dtype).astype(np.int64))


class Kernel:
    """Each value is worked out once, in the outermost loop that it can be."""

    def __init__(self) -> None:
        self.arguments: dict[str, Node | int] = {}
        self._arrays: dict[Node, str] = {}
        self._written: set[Node] = set()
        self._scopes, self._numbers = [_Scope("")], count()

    def __bool__(self) -> bool:
        return bool(self._written)

    def source(self, name: str) -> str:
        arrays, integers = [], [f"i64 {key}" for key, value in self.arguments.items() if isinstance(value, int)]
        for node, own in self._arrays.items():
            sizes = [self._size(node, axis) for axis in range(len(node.shape))]
            kind = "Out" if node in self._written else "In"
            arrays.append((f"{kind}<{CTYPES[node.dtype]}> {own}", ", ".join(sizes)))
            integers += [f"int {size}" for size in sizes if size.startswith(own)]
        head = "".join(f"    {declared},  // [{shape}]\n" for declared, shape in arrays)
        body = "".join(f"    {line}\n" for line in self._scopes[0].lines)
        return f"KERNEL {name}(\n{head}    {', '.join([*integers, 'u64 stream'])}\n) {{\n{body}}}\n"

    def _array(self, node: Node) -> str:
        if node not in self._arrays:
            self._arrays[node] = f"array{len(self._arrays)}"
            self.arguments[self._arrays[node]] = node
        return self._arrays[node]

    def _size(self, node: Node, axis: int) -> str:
        if axis == 0 and node.per_run:
            return "runs"
        return str(node.shape[axis]) if node.shape[axis] <= _WRITTEN_SIZES else f"{self._array(node)}_{axis}"

    def _integer(self, value: int, written: int = 0) -> str:
        if 0 <= value <= written:
            return str(value)
        self.arguments[name := f"number{len(self.arguments)}"] = value
        return f"(int){name}"

    def _element(self, node: Node, index: Index) -> str:
        if (index[:1] == (_RUN,)) != node.per_run:
            raise Unfusable("it lets one run read another's row")
        place = "0"
        for axis in range(node.per_run, len(index)):
            place = index[axis].code if place == "0" else f"({place}) * {self._size(node, axis)} + {index[axis].code}"
        return f"{self._array(node)}[{place}]"

    def _number(self, node: Number) -> str:
        if isinstance(node.value, Literal) or node.dtype == bool:
            return float(node.value).hex() if node.dtype.kind == "f" else f"{int(node.value)}ll"
        self.arguments[name := f"number{len(self.arguments)}"] = _as_bits(node.value, node.dtype)
        return f"same_bits<double>({name})" if node.dtype.kind == "f" else name

    def _along(self, along: Along | Node, index: Index, length: int) -> Value:
        if isinstance(along, Node):
            found = self.value(along, _broadcast(index, along))
            if found == _RUN:
                return found
            return Value(f"place_within({found.code}, {self._integer(length)})", found.depth)
        if along.axis is None:
            return Value(self._integer(along.start))
        own = index[along.axis]
        if (along.start, along.step) == (0, 1):
            return own
        return Value(f"({self._integer(along.start)} + {along.step} * {own.code})", own.depth)

    def _joined(self, node: Joined, index: Index) -> Value:
        """Each part is read within its own length, and the right one chosen."""
        along, first, found = index[node.axis], 0, list[tuple[str, Value]]()
        for part in node.parts:
            start, length = self._integer(first, len(node.parts)), self._integer(part.shape[node.axis], 1)
            within = Value(f"lesser(greater({along.code} - {start}, 0), {length} - 1)", along.depth)
            own = (*index[: node.axis], _ZERO if length == "1" else within, *index[node.axis + 1 :])
            found.append((start, self.value(part, own)))
            first += part.shape[node.axis]
        code = found[0][1].code
        for start, value in found[1:]:
            code = f"{along.code} >= {start} ? {value.code} : {code}"
        return Value(code, max(along.depth, *(value.depth for _, value in found)))

    def _expression(self, node: Node, index: Index) -> Value:
        match node:
            case Buffer() | Given():
                return Value(self._element(node, index), max((each.depth for each in index), default=0))
            case Number():
                return Value(self._number(node))
            case Joined():
                return self._joined(node, index)
            case Formula():
                operands = [self.value(each, _broadcast(index, each)) for each in node.operands]
                if _RUN in operands:
                    raise Unfusable("it computes with a run's place in its batch")
                code = node.code.format(*(each.code for each in operands), T=CTYPES[node.dtype])
                return Value(code, max(each.depth for each in operands))
        raise AssertionError(node)

    def value(self, node: Node, index: Index) -> Value:
        if isinstance(node, Range):
            return index[0] if index[0] == _RUN else Value(f"(i64){index[0].code}", index[0].depth)
        if isinstance(node, View):
            sizes = node.source.shape
            return self.value(
                node.source, tuple(self._along(a, index, n) for a, n in zip(node.indices, sizes, strict=True))
            )
        for scope in self._scopes:
            if (node, index) in scope.known:
                return scope.known[node, index]
        found, name = self._expression(node, index), f"v{next(self._numbers)}"
        scope = self._scopes[found.depth]
        scope.lines.append(f"const {CTYPES[node.dtype]} {name} = {found.code};")
        scope.known[node, index] = Value(name, found.depth)
        return scope.known[node, index]

    @contextmanager
    def _nested(self, head: str, tail: str = "") -> Iterator[Value]:
        """`head` opens a loop or a function over {i}."""
        name = f"at{next(self._numbers)}"
        self._scopes.append(_Scope(head.format(i=name)))
        yield Value(name, len(self._scopes) - 1)
        scope = self._scopes.pop()
        self._scopes[-1].lines += [f"{scope.head} {{", *(f"    {line}" for line in scope.lines), f"}}{tail}"]

    @contextmanager
    def _loops(self, target: Node, axis: int = 1, shared: bool = False) -> Iterator[tuple[Index, bool]]:
        """Over the target's axes from this one on. The lanes share the first long one, and it says if there was one."""
        if axis == len(target.shape):
            yield (), shared
        elif target.shape[axis] == 1:
            with self._loops(target, axis + 1, shared) as (rest, anywhere):
                yield (_ZERO, *rest), anywhere
        else:
            size, share = self._size(target, axis), not shared and target.shape[axis] > _WRITTEN_SIZES
            head = f"EACH({{i}}, {size})" if share else _every(size)
            with self._nested(head) as own, self._loops(target, axis + 1, shared or share) as (rest, anywhere):
                yield (own, *rest), anywhere

    def _term(self, node: Reduction, index: Index, at: Value) -> str:
        return self.value(node.source, (*index[: node.axis], at, *index[node.axis :])).code

    def _length(self, node: Reduction) -> str:
        return self._integer(node.source.shape[node.axis], _WRITTEN_SIZES)

    def _pairwise_sum(self, node: Reduction, index: Index) -> str:
        """Floats along the last axis, added in the order in which NumPy adds them."""
        total = f"total{next(self._numbers)}"
        depth = 12 if node.source.shape[node.axis] <= _SHORT_SUM else 25
        with self._nested(f"double {total} = pairwise_sum<{depth}>({self._length(node)}, [&](int {{i}})", ");") as at:
            self._scopes[-1].lines.append(f"return {self._term(node, index, at)};")
        return f"0.0 + {total}"

    def _folded(self, node: Reduction, index: Index, kind: str, together: bool) -> str:
        """A sum, minimum or maximum, term by term. Lanes that are after one integer share the terms."""
        total, ctype, length = f"total{next(self._numbers)}", CTYPES[node.source.dtype], self._length(node)
        floats, lines = node.source.dtype.kind == "f", self._scopes[-1].lines
        shared = together and not floats and length not in ("1", "2")
        start = "0" if kind == "sum" else self._term(node, index, _ZERO)
        lines.append(f"{'u64' if kind == 'sum' and not floats else ctype} {total} = {start};")
        with self._nested(f"EACH({{i}}, {length})" if shared else _every(length)) as at:
            term = f"({ctype}){self._term(node, index, at)}"
            self._scopes[-1].lines.append(f"{total} = {_COMBINE[kind].format(total, term)};")
        if shared:
            lines.append(f"{total} = {kind}_lanes(+{total});")
        return total

    def _first_place(self, node: Reduction, index: Index, extreme: str) -> str:
        """Where the extreme value, or a NaN, first comes."""
        self._scopes[-1].lines.append(f"int {extreme}_at = 0;")
        with self._nested(_every(self._length(node))) as at:
            own = self._term(node, index, at)
            found = f"{own} == {extreme} || {own} != {own}"
            self._scopes[-1].lines.append(f"if ({found}) {{ {extreme}_at = {at.code}; break; }}")
        return f"{extreme}_at"

    def _reduced(self, node: Reduction, index: Index, together: bool) -> str:
        """`together` is for the case that all lanes are after one result."""
        if node.kind.startswith("arg"):
            return self._first_place(node, index, self._folded(node, index, node.kind.removeprefix("arg"), together))
        if node.kind == "sum" and node.source.dtype.kind == "f" and set(node.source.shape[node.axis + 1 :]) <= {1}:
            return self._pairwise_sum(node, index)
        return self._folded(node, index, node.kind, together)

    def assign(self, target: Node, node: Node) -> None:
        self._written.add(target)
        with self._loops(target) as (rest, shared):
            index = (_RUN, *rest)
            if isinstance(node, Reduction):
                code = self._reduced(node, index, together=not shared)
            elif (found := self.value(node, _broadcast(index, node))) == _RUN:
                raise Unfusable("it keeps a run's place in its batch")
            else:
                code = found.code
            guard = "" if shared else "if (lane() == 0) "
            if isinstance(target, Given):  # The ledger, which the lanes may just have read.
                self._scopes[-1].lines.append("barrier();")
                self._scopes[0].known.pop((target, index), None)
            self._scopes[-1].lines.append(f"{guard}{self._element(target, index)} = {code};")
        self._scopes[0].lines.append("barrier();")
