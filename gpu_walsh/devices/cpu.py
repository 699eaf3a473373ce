"""The CPU device: the kernels compiled as C++, on NumPy arrays. Each thread runs batches of its own."""

import ctypes
import math
import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from gpu_walsh.devices.base import ALIGNMENT, STREAMS_PER_STEP, Array, Bundle, Device, Launch
from gpu_walsh.devices.compiler import build
from gpu_walsh.devices.entry import CPU_LOOP, cpu_source

_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _symbol(file: str, name: str) -> ctypes.c_void_p:
    with _building[file]:
        library = ctypes.CDLL(str(build(file, CPU_LOOP if file == "loop" else cpu_source(file))))
    return ctypes.cast(library[name], ctypes.c_void_p)


@cache
def _loop() -> Callable[[bytes, bytes, int, int, int, int], None]:
    kind = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, *[ctypes.c_int64] * 4)
    return ctypes.cast(_symbol("loop", "loop"), kind)


def _packed(launches: Sequence[Launch], scratch: int, later: int = 0) -> bytes:
    words: list[int | None] = []
    for file, name, runs, scratch_bytes, stream, values in launches:
        entry = _symbol(file, f"{name}_entry").value
        words += entry, len(values) + 6, runs, scratch, scratch_bytes, stream + later, *values
    return struct.pack(f"{len(words) + 1}q", *words, 0)


def _aligned(size: int) -> np.ndarray:
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size]


class CpuDevice(Device):
    name = "cpu"
    xp = np
    batch_bytes = 2**21
    least_batch = 32
    skips_ended_runs = True

    def __init__(self, threads: int) -> None:
        super().__init__()
        self.workers = threads
        self.description = f"CPU, {threads} thread{'s' * (threads > 1)}"
        self._thread = threading.local()

    def address(self, array: Array) -> int:
        if array.size and array.flags.carray:  # Several times faster than array.ctypes.
            return ctypes.addressof(ctypes.c_char.from_buffer(array))
        return int(array.ctypes.data)

    def to_host(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def memory_limit(self) -> int:
        return 2**29

    def passing(self, shape: tuple[int, ...], dtype: np.dtype) -> Array:
        """Runs take their steps one run after another, so all share one slice, which stays in the L1 cache."""
        one = _aligned(math.prod(shape[1:]) * dtype.itemsize).view(dtype).reshape(shape[1:])
        return np.broadcast_to(one, shape)

    def replayer(self, steps: Sequence[list[Launch]], ledger: Bundle) -> Callable[[int, int], None]:
        spent, limit = (self.address(ledger.arrays[name]) for name in ("spent", "limit"))

        def replay(stream: int, count: int) -> None:
            scratch = self._scratch(max(launch.scratch_bytes for launch in steps[0]))
            even, odd = (_packed(step, scratch, stream) for step in steps)
            _loop()(even, odd, count, STREAMS_PER_STEP, spent, limit)

        return replay

    def _scratch(self, size: int) -> int:
        own = self._thread
        if getattr(own, "capacity", -1) < size:
            own.memory, own.capacity = _aligned(size), size
            own.address = self.address(own.memory)
        return int(own.address)

    def _call(self, launch: Launch) -> None:
        step = _packed([launch], self._scratch(launch.scratch_bytes))
        _loop()(step, step, 1, 0, 0, 0)
