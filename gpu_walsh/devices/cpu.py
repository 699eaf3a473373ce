"""The CPU device: the kernels compiled as C++, on NumPy arrays. Each thread runs batches of its own."""

import ctypes
import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from gpu_walsh.devices.base import Array, Device
from gpu_walsh.devices.compiler import build
from gpu_walsh.devices.entry import cpu_source
from gpu_walsh.devices.launch import ALIGNMENT, STREAMS_PER_STEP, Launch, Program, Replay
from gpu_walsh.devices.portable import HOST
from gpu_walsh.devices.sources import source

_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_MOST_COMPILERS = 1  # Beside the threads that compile what they need. More only crowd one another.


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def host_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@cache
def _library(file: str) -> ctypes.CDLL:
    return ctypes.CDLL(
        str(build(file.rpartition("/")[2], source("loops.cuh") if file == "loops" else cpu_source(file)))
    )


def _load(file: str) -> ctypes.CDLL:
    with _building[file]:
        return _library(file)


@cache
def symbol(file: str, name: str) -> ctypes.c_void_p:
    return ctypes.cast(_load(file)[name], ctypes.c_void_p)


@cache
def _loop(name: str, lists: int, integers: int) -> Callable[..., None]:
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_char_p] * lists, *[ctypes.c_int64] * integers)
    return ctypes.cast(symbol("loops", name), kind)


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count)


def _packed(launches: Sequence[Launch], scratch: int, later: int = 0, frame: int = 0) -> bytes:
    words: list[int | None] = []
    for file, name, runs, scratch_bytes, stream, values, in_frame in launches:
        values = (
            [value + frame if place in in_frame else value for place, value in enumerate(values)] if frame else values
        )
        entry = symbol(file, f"{name}_entry").value
        words += entry, len(values) + 6, runs, scratch, scratch_bytes, stream + later, *values
    return struct.pack(f"{len(words) + 1}q", *words, 0)


def _aligned(size: int) -> np.ndarray:
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size]


class CpuDevice(Device):
    name = "cpu"
    xp = np
    portable = HOST
    batch_bytes = 2**21
    least_batch = 32
    lanes = 1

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

    def expect(self, files: Iterable[str]) -> None:
        """A compiler is a process of its own, so these are compiled beside whatever the caller does next."""
        for file in dict.fromkeys(files):
            if file not in _building:
                _helpers(os.getpid(), _MOST_COMPILERS).submit(_load, file)

    def replayer(self, program: Program) -> Replay:
        """Runs take their steps one run after another, so all use one frame, which stays in the L1 cache."""
        self.expect(launch.file for launch in reversed(program.even))
        frame = _aligned(max(program.frame_bytes, 1))

        def replay(stream: int, steps: int) -> Iterator[None]:
            start, scratch = self.address(frame), self._scratch(program.scratch_bytes)
            even, odd = (_packed(step, scratch, stream, start) for step in (program.even, program.odd))
            parts = [(start + part.offset, part.address, part.size, part.changes) for part in program.state]
            parts += [(start + offset, 0, 0, False) for offset in program.memos]
            listed, at = np.array([*parts, (0, 0, 0, 0)], np.int64).tobytes(), np.zeros(2, np.int64)
            while at[0] < program.runs:
                _loop("replay", 3, 5)(
                    even, odd, listed, steps, STREAMS_PER_STEP, program.spent, program.limit, self.address(at)
                )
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
