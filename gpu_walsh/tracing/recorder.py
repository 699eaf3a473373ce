"""Keeps the launches that a step makes. The expressions between two operators become one more."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gpu_walsh.devices.base import Device
from gpu_walsh.devices.sources import define
from gpu_walsh.tracing.codegen import Kernel
from gpu_walsh.tracing.nodes import RUNS, Along, Buffer, Given, Node, Unfusable, View
from gpu_walsh.tracing.traced import Traced


class Part(NamedTuple):
    """Some of a buffer's memory, in which each run's values lie together."""

    buffer: Buffer
    offset: int
    shape: tuple[int, ...]


class Call(NamedTuple):
    file: str
    name: str
    stream: int
    arguments: dict[str, Any]
    """Integers, bundles, real arrays and Parts."""


def _packed_strides(shape: tuple[int, ...], item: int) -> list[int]:
    strides = [item]
    for size in shape[:0:-1]:
        strides.insert(0, strides[0] * size)
    return strides


class Recorder:
    """What operators ask of a device."""

    def __init__(self, device: Device, checks_units: bool, demand: Callable[[Traced, Exception], None] | None) -> None:
        self.demand = demand
        self.name, self.lanes, self._device, self.checks_units = device.name, device.lanes, device, checks_units
        self._calls: list[Call] = []
        self._kernel, self._sources = Kernel(), list[str]()
        self._stored: dict[Node, Buffer] = {}

    def is_real(self, array: object) -> bool:
        return type(array) is not Traced and self._device.owns(array)

    def owns(self, array: object) -> bool:
        return type(array) is Traced or self._device.owns(array)

    def given(self, array: Any, per_run: bool = True) -> Traced:
        shape = (RUNS, *array.shape[1:]) if per_run else array.shape
        return Traced(self, Given(shape, array.dtype, array), shared=True)

    def assign(self, target: Node, node: Node) -> None:
        if not target.per_run:
            raise Unfusable("it gives an operator, or keeps, an array that has no row for each run")
        if 0 not in target.shape:
            self._kernel.assign(target, node)

    def store(self, node: Node) -> Buffer:
        buffer = Buffer(node.shape, node.dtype)
        self.assign(buffer, node)
        self._stored[node] = buffer
        return buffer

    def buffer_of(self, node: Node) -> Buffer:
        return node if isinstance(node, Buffer) else self._stored.get(node) or self.store(node)

    def _part(self, node: Node) -> Part | None:
        """Where its values lie already, if they do."""
        if buffer := node if isinstance(node, Buffer) else self._stored.get(node):
            return Part(buffer, 0, buffer.shape)
        if not (isinstance(node, View) and node.per_run and (whole := self._part(node.source))):
            return None
        offset, strides = whole.offset, [0] * len(node.shape)
        for along, stride in zip(node.indices, _packed_strides(whole.shape, node.dtype.itemsize), strict=True):
            if not isinstance(along, Along):
                return None
            offset += along.start * stride
            if along.axis is not None:
                strides[along.axis] = along.step * stride
        packed = _packed_strides(node.shape, node.dtype.itemsize)
        together = all(size <= 1 or strides[axis] == packed[axis] for axis, size in enumerate(node.shape) if axis)
        return Part(whole.buffer, offset, node.shape) if together else None

    def _argument(self, value: Any) -> Any:
        node = value.node if type(value) is Traced else value
        if isinstance(node, Given):
            return node.array
        if not isinstance(node, Node):
            return value
        return self._part(node) or Part(self.store(node), 0, node.shape)

    def _end_kernel(self) -> None:
        kernel, self._kernel = self._kernel, Kernel()
        if kernel:
            name = f"expressions{len(self._sources)}"
            self._sources.append(kernel.source(name))
            self._calls.append(Call("", name, 0, {key: self._argument(each) for key, each in kernel.arguments.items()}))

    def launch(self, file: str, name: str, /, stream: int = 0, **arguments: Any) -> None:
        placed = {key: self._argument(value) for key, value in arguments.items()}
        self._end_kernel()
        self._calls.append(Call(file, name, stream, placed))

    def calls(self) -> list[Call]:
        """Once the step has ended. Its expressions share one file."""
        self._end_kernel()
        file = define("expressions", "\n".join(['#include "expressions.cuh"', *self._sources]))
        return [call._replace(file=call.file or file) for call in self._calls]
