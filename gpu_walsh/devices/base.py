"""What the engine asks of a device, and the one launcher that checks every argument."""

import math
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from gpu_walsh.devices.signature import Signature, bundle_named, kernels_in
from gpu_walsh.errors import InputError

Array: TypeAlias = Any
"""A NumPy array on the CPU device, a CuPy array on CUDA."""

ALIGNMENT = 64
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
    """The part of a launch that depends only on shapes, types and integer arguments."""

    runs: int
    scratch_bytes: int
    integers: list[int]
    offsets: list[int]


class Device(ABC):
    name: str
    description: str
    xp: ModuleType
    workers: int
    """How many batches run side by side."""
    batch_bytes: int
    """The size of a batch's population tensors at which this device runs best."""
    least_batch: int
    """With fewer runs than this in a batch, the device waits on Python or stands half empty."""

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
    def _call(self, file: str, name: str, runs: int, scratch_bytes: int, values: list[int]) -> None: ...

    def active(self) -> AbstractContextManager[Any]:
        """Inside this context, `xp` allocates on this device."""
        return nullcontext()

    def owns(self, array: object) -> bool:
        return isinstance(array, self.xp.ndarray)

    def bundle(self, name: str, **arrays: Array) -> Bundle:
        signature = bundle_named(name)
        plan = self._plan(signature, arrays)
        addresses = [self.address(arrays[p.name]) for p in signature.arrays]
        return Bundle(addresses + plan.integers, plan.runs if plan.runs >= 0 else None, arrays)

    def launch(self, file: str, name: str, /, stream: int | None = None, **arguments: Any) -> None:
        """Run a kernel once for each run. `stream` stands apart because it changes at every call."""
        signature = kernels_in(file)[name]
        plan = self._plan(signature, arguments)
        values: list[int] = []
        for parameter in signature.bundles:
            bundle = arguments[parameter.name]
            if bundle.runs not in (None, plan.runs):
                raise TensorError(f"{name} got arrays for {plan.runs} runs in a batch of {bundle.runs}.")
            values += bundle.values
        values += [self.address(arguments[p.name]) for p in signature.arrays]
        if stream is not None:
            values.append(stream)
        if plan.runs:
            self._call(file, name, plan.runs, plan.scratch_bytes, values + plan.integers + plan.offsets)

    def _plan(self, signature: Signature, arguments: dict[str, Any]) -> _Plan:
        key: list[Any] = [signature]
        for name, value in arguments.items():
            if type(value) is int:
                key.append(value)
            elif self.owns(value) and value.flags.c_contiguous:
                key += value.shape, value.dtype
            elif not isinstance(value, Bundle):
                raise TensorError(
                    f"{signature.name} needs {name} as a contiguous array on {self.name}, "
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
    offsets, end = [], 0
    for p in signature.scratch:
        offsets.append(end)
        length = p.dtype.itemsize * math.prod(size if isinstance(size, int) else sizes[size] for size in p.shape)
        end += -(-length // ALIGNMENT) * ALIGNMENT
    if end > _MOST_SCRATCH:
        raise InputError(f"{signature.name} needs over 2 GiB for one run. Use a shorter genome or fewer rows.")
    return _Plan(sizes.get("runs", -1), end, [sizes[n] for n in signature.integers if n != "stream"], offsets)
