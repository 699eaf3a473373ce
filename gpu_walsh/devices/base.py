"""What the engine asks of a device, and the one launcher that checks every argument."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from gpu_walsh.devices.launch import Launch, Program, Replay, Window, aligned
from gpu_walsh.devices.portable import Portable
from gpu_walsh.devices.signature import Signature, bundle_named, kernels_in
from gpu_walsh.errors import InputError

Array: TypeAlias = Any
"""A NumPy array on the CPU device, a CuPy array on CUDA."""

_MOST_SCRATCH = 2**31 - 1  # The entry points add scratch offsets as ints.


class TensorError(InputError):
    """An array of the wrong kind was given to an operator."""


@dataclass(frozen=True)
class Bundle:
    """Arrays that several kernels take as one argument, checked once."""

    values: list[int]
    runs: int | None
    arrays: dict[str, Array]  # Keeps them alive.


@dataclass(frozen=True)
class _Plan:
    """The part of a launch that depends only on shapes, strides, types and integer arguments."""

    runs: int
    scratch_bytes: int
    values: list[int]


class Device(ABC):
    name: str
    description: str
    xp: ModuleType
    portable: Portable
    """`xp` for users' steps."""
    workers: int
    """How many batches run side by side."""
    batch_bytes: int
    """The size of a batch's population tensors at which this device runs best."""
    least_batch: int
    """With fewer runs than this in a batch, the device waits on Python or stands half empty."""
    lanes: int
    """How many threads work on a run together."""

    def __init__(self) -> None:
        self._plans: dict[tuple[Any, ...], _Plan] = {}

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def to_host(self, array: Array) -> np.ndarray: ...

    @abstractmethod
    def memory_limit(self) -> int:
        """The bytes that one batch may hold."""

    @abstractmethod
    def _call(self, launch: Launch) -> None: ...

    def expect(self, files: Iterable[str]) -> None:  # noqa: B027
        """A hint that these kernel files will soon be needed."""

    def spread(self, launch: Launch, threads: int) -> None:
        """Make a launch whose runs write to nothing in common, with up to so many threads."""
        self._call(launch)

    @abstractmethod
    def replayer(self, program: Program) -> Replay:
        """A run that has ended costs it nothing."""

    def active(self) -> AbstractContextManager[Any]:
        """Inside this context, `xp` allocates on this device."""
        return nullcontext()

    def owns(self, array: object) -> bool:
        return isinstance(array, self.xp.ndarray)

    def bundle(self, name: str, **arrays: Array) -> Bundle:
        signature = bundle_named(name)
        plan = self._plan(signature, arrays)
        addresses = [self.address(arrays[p.name]) for p in signature.arrays]
        return Bundle(addresses + plan.values, plan.runs if plan.runs >= 0 else None, arrays)

    def launch(self, file: str, name: str, /, stream: int = 0, **arguments: Any) -> None:
        """Run a kernel once for each run. `stream` stands apart because it changes at every call."""
        launch = self.bind(file, name, stream, arguments)
        if launch.runs:
            self._call(launch)

    def bind(self, file: str, name: str, stream: int, arguments: dict[str, Any]) -> Launch:
        signature = kernels_in(file)[name]
        plan = self._plan(signature, arguments)
        values: list[int] = []
        for parameter in signature.bundles:
            bundle = arguments[parameter.name]
            if bundle.runs not in (None, plan.runs):
                raise TensorError(f"{name} got arrays for {plan.runs} runs in a batch of {bundle.runs}.")
            values += bundle.values
        in_frame = []
        for array in (arguments[parameter.name] for parameter in signature.arrays):
            if isinstance(array, Window):
                in_frame.append(len(values))
            values.append(array.offset if isinstance(array, Window) else self.address(array))
        return Launch(file, name, plan.runs, plan.scratch_bytes, stream, values + plan.values, tuple(in_frame))

    def _plan(self, signature: Signature, arguments: dict[str, Any]) -> _Plan:
        key: list[Any] = [signature]
        for name, value in arguments.items():
            if type(value) is int:
                key.append(value)
            elif self.owns(value) or isinstance(value, Window):
                key += value.shape, value.strides, value.dtype
            elif not isinstance(value, Bundle):
                raise TensorError(
                    f"{signature.name} needs {name} as an array on {self.name}, "
                    f"not {type(value).__module__}.{type(value).__name__}. Make it with batch.xp."
                )
        key += arguments
        plan = self._plans.get(tuple(key))
        if plan is None:
            if len(self._plans) > 10_000:
                self._plans.clear()
            plan = self._plans[tuple(key)] = _check(signature, arguments)
        return plan


def _check(signature: Signature, arguments: dict[str, Any]) -> _Plan:
    """Match the arrays against their declared types and shapes, and lay out the scratch memory."""
    sizes: dict[Any, int] = {name: value for name, value in arguments.items() if type(value) is int}
    for p in signature.arrays:
        array = arguments[p.name]
        for size, actual in zip(p.shape, array.shape, strict=False):
            if isinstance(size, str):
                sizes.setdefault(size, actual)
        expected = [sizes.get(size, size) for size in p.shape]
        if array.dtype != p.dtype or list(array.shape) != expected:
            raise TensorError(
                f"{signature.name} needs {p.name} as {p.dtype}[{', '.join(map(str, p.shape))}] = "
                f"[{', '.join(map(str, expected))}], not {array.dtype}{list(array.shape)}."
            )
        inner = range(p in signature.sliced, array.ndim)  # The runs' slices may lie any distance apart.
        packed = [array.dtype.itemsize * math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
        if array.size and any(array.shape[axis] > 1 and array.strides[axis] != packed[axis] for axis in inner):
            raise TensorError(f"{signature.name} needs {p.name} to be contiguous. Use batch.xp.ascontiguousarray.")
    offsets, end = [], 0
    for p in signature.scratch:
        offsets.append(end)
        length = p.dtype.itemsize * math.prod(size if isinstance(size, int) else sizes[size] for size in p.shape)
        end += aligned(length)
    if end > _MOST_SCRATCH:
        raise InputError(f"{signature.name} needs over 2 GiB for one run. Use a shorter genome or fewer rows.")
    strides = [arguments[p.name].strides[0] for p in signature.sliced]
    return _Plan(sizes.get("runs", -1), end, strides + [sizes[name] for name in signature.integers] + offsets)
