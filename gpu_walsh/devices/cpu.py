"""The CPU device: the kernels compiled as C++, on NumPy arrays. Each thread runs batches of its own."""

import ctypes
import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np

from gpu_walsh.devices.base import ALIGNMENT, Array, Device
from gpu_walsh.devices.compiler import build
from gpu_walsh.devices.entry import cpu_source

_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _entry(file: str, name: str) -> Callable[[bytes], None]:
    with _building[file]:
        function = ctypes.CDLL(str(build(file, cpu_source(file))))[f"{name}_entry"]
    function.argtypes, function.restype = [ctypes.c_char_p], None
    return function


class CpuDevice(Device):
    name = "cpu"
    xp = np
    batch_bytes = 2**21
    least_batch = 32

    def __init__(self, threads: int) -> None:
        super().__init__()
        self.workers = threads
        self.description = f"CPU, {threads} thread{'s' * (threads > 1)}"
        self._thread = threading.local()

    def address(self, array: Array) -> int:
        if array.size and array.flags.writeable:  # Several times faster than array.ctypes.
            return ctypes.addressof(ctypes.c_char.from_buffer(array))
        return int(array.ctypes.data)

    def to_host(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def memory_limit(self) -> int:
        return 2**29

    def _call(self, file: str, name: str, runs: int, scratch_bytes: int, values: list[int]) -> None:
        own = self._thread
        if getattr(own, "capacity", -1) < scratch_bytes:
            own.memory = np.empty(scratch_bytes + ALIGNMENT, np.uint8)
            own.address = -(-self.address(own.memory) // ALIGNMENT) * ALIGNMENT
            own.capacity = scratch_bytes
        _entry(file, name)(struct.pack(f"{len(values) + 3}q", runs, own.address, scratch_bytes, *values))
