"""The CUDA device: all the Python that is particular to CuPy."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, Device, TensorError
from gpu_walsh.devices.entry import StepKernel, cuda_source
from gpu_walsh.devices.launch import Launch, Program, Replay
from gpu_walsh.errors import InputError, first_error

OPTIONS = ("--std=c++17", "--fmad=false")  # Fused multiply-adds would round differently from the CPU.
_WARPS = 4
_SHARED_BYTES = 48 * 1024
_MOST_ARGUMENTS = 4096 // 8 - 5


def gpu_count() -> int:
    """How many GPUs CuPy can use. With none, the error says why, in CUDA's own words."""
    if "cupy" not in sys.modules:
        if not find_spec("cupy"):
            raise InputError("CuPy is not installed (pip install '.[cuda12]' or '.[cuda13]')")
        try:
            ctypes.CDLL("libcuda.so.1")  # CuPy takes a second to import, and would only find the same.
        except OSError as error:
            raise InputError(f"there is no NVIDIA driver ({error})") from error
    try:
        import cupy
    except ImportError as error:
        raise InputError(f"CuPy does not load ({' '.join(str(error).split())[:200]})") from error
    try:
        return int(cupy.cuda.runtime.getDeviceCount())
    except RuntimeError as error:
        raise InputError(f"CUDA says {error} (check nvidia-smi and CUDA_VISIBLE_DEVICES)") from error


def _place(scratch_bytes: int) -> str:
    return "shared" if scratch_bytes * _WARPS <= _SHARED_BYTES else "global"


class CudaDevice(Device):
    workers = 1
    batch_bytes = 2**26
    least_batch = 8192
    lanes = 32

    def __init__(self, index: int) -> None:
        import cupy

        from gpu_walsh.devices.portable_cuda import GPU

        super().__init__()
        self.xp, self.portable = cupy, GPU
        # CUB would reduce by other code than the tests run, and take seconds to compile it.
        cupy._core.set_routine_accelerators([])
        cupy._core.set_reduction_accelerators([])
        self.name = f"cuda:{index}"
        self.description = f"{cupy.cuda.runtime.getDeviceProperties(index)['name'].decode()} ({self.name})"
        self._index = index
        self._modules: dict[str, Any] = {}
        self._functions: dict[tuple[str, str], Any] = {}

    def active(self) -> AbstractContextManager[Any]:
        return self.xp.cuda.Device(self._index)

    def owns(self, array: Any) -> bool:
        return super().owns(array) and array.device.id == self._index

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def to_host(self, array: Array) -> np.ndarray:
        return array.get()

    def memory_limit(self) -> int:
        free = self.xp.cuda.Device(self._index).mem_info[0] + self.xp.get_default_memory_pool().free_bytes()
        return int(free // 3)  # Growing or compacting a state holds two copies of it for a moment.

    def _function(self, source: str, entry: str) -> Any:
        if source not in self._modules:
            self._modules[source] = self.xp.RawModule(code=source, options=OPTIONS)
        try:
            return self._modules[source].get_function(entry)
        except self.xp.cuda.compiler.CompileException as error:
            raise InputError(f"The CUDA compiler failed: {first_error(str(error))}") from None

    def _start(self, function: Any, runs: int, scratch_bytes: int, *arguments: int) -> None:
        shared = _place(scratch_bytes) == "shared"
        # The pool hands this memory on only to later work in the same stream, so it may be freed at once.
        scratch = None if shared else self.xp.empty(runs * scratch_bytes, np.uint8)
        values = (runs, 0 if scratch is None else self.address(scratch), scratch_bytes, *arguments)
        function((-(-runs // _WARPS),), (32 * _WARPS,), values, shared_mem=scratch_bytes * _WARPS if shared else 0)

    def _call(self, launch: Launch) -> None:
        place = _place(launch.scratch_bytes)
        key = launch.file, f"{launch.name}_{place}"
        if key not in self._functions:
            self._functions[key] = self._function(cuda_source(launch.file, place), key[1])
        self._start(self._functions[key], launch.runs, launch.scratch_bytes, launch.stream, *launch.values)

    def replayer(self, program: Program) -> Replay:
        scratch_bytes = program.frame_bytes + program.scratch_bytes
        kernel = StepKernel(program, _place(scratch_bytes))
        if len(kernel.values) > _MOST_ARGUMENTS:
            raise TensorError("it has more operators than one CUDA kernel has arguments for")
        function = self._function(kernel.source, f"steps_{_place(scratch_bytes)}")

        def replay(stream: int, steps: int) -> Iterator[None]:
            self._start(function, program.runs, scratch_bytes, stream, steps, *kernel.values)
            yield

        return replay
