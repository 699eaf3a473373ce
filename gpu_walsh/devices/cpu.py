"""The CPU device: the kernels compiled as C++, on NumPy arrays. Each thread runs batches of its own."""

import ctypes
import math
import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from gpu_walsh.devices.base import ALIGNMENT, STREAMS_PER_STEP, Array, Bundle, Device, Launch, Replay
from gpu_walsh.devices.compiler import build
from gpu_walsh.devices.entry import cpu_source
from gpu_walsh.devices.signature import source

_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def host_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@cache
def _symbol(file: str, name: str) -> ctypes.c_void_p:
    with _building[file]:
        library = ctypes.CDLL(str(build(file, source("loops.cuh") if file == "loops" else cpu_source(file))))
    return ctypes.cast(library[name], ctypes.c_void_p)


@cache
def _loop(name: str, lists: int, integers: int) -> Callable[..., None]:
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_char_p] * lists, *[ctypes.c_int64] * integers)
    return ctypes.cast(_symbol("loops", name), kind)


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count)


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

    def replayer(self, steps: Sequence[list[Launch]], ledger: Bundle) -> Replay:
        spent, limit = (self.address(ledger.arrays[name]) for name in ("spent", "limit"))

        def replay(stream: int, count: int) -> Iterator[None]:
            scratch = self._scratch(max(launch.scratch_bytes for launch in steps[0]))
            even, odd = (_packed(step, scratch, stream) for step in steps)
            at = np.zeros(2, np.int64)
            while at[0] < steps[0][0].runs:
                _loop("replay", 2, 5)(even, odd, count, STREAMS_PER_STEP, spent, limit, self.address(at))
                yield

        return replay

    def _scratch(self, size: int) -> int:
        own = self._thread
        if getattr(own, "capacity", -1) < size:
            own.memory, own.capacity = _aligned(size), size
            own.address = self.address(own.memory)
        return int(own.address)

    def _call(self, launch: Launch) -> None:
        _loop("each_run", 1, 0)(_packed([launch], self._scratch(launch.scratch_bytes)))

    def spread(self, launch: Launch, threads: int) -> None:
        counts, block = np.zeros(16, np.int64), max(1, launch.runs // (32 * threads))

        def work(wait: bool) -> None:
            packed = _packed([launch], self._scratch(launch.scratch_bytes))
            _loop("share_runs", 1, 3)(packed, self.address(counts), block, wait)

        try:
            for _ in range(threads - 1):
                _helpers(os.getpid(), self.workers).submit(work, False)
        finally:  # Even after Ctrl-C, the caller must keep the arrays until the helpers are done with them.
            work(True)
