"""The CUDA device: all the Python that is particular to CuPy."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, Device, Launch
from gpu_walsh.devices.entry import cuda_source
from gpu_walsh.errors import InputError

OPTIONS = ("--std=c++17", "--fmad=false")  # Fused multiply-adds would round differently from the CPU.
_WARPS = 4
_SHARED_BYTES = 48 * 1024


def gpu_count() -> int:
    """How many GPUs CuPy can use. With none, the error says why."""
    try:
        import cupy
    except ImportError as error:
        cause = "is not installed" if error.name == "cupy" else "does not load"
        raise InputError(f"CuPy {cause} (pip install '.[cuda12]' or '.[cuda13]')") from error
    if not cupy.is_available():
        raise InputError("CuPy finds no GPU (check nvidia-smi and CUDA_VISIBLE_DEVICES)")
    return int(cupy.cuda.runtime.getDeviceCount())


class CudaDevice(Device):
    workers = 1
    batch_bytes = 2**26
    least_batch = 8192

    def __init__(self, index: int) -> None:
        import cupy

        super().__init__()
        self.xp = cupy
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

    def _call(self, launch: Launch) -> None:
        file, name, runs, scratch_bytes, stream, values = launch
        shared = scratch_bytes * _WARPS <= _SHARED_BYTES
        entry = f"{name}_{'shared' if shared else 'global'}"
        if (file, entry) not in self._functions:
            if file not in self._modules:
                self._modules[file] = self.xp.RawModule(code=cuda_source(file), options=OPTIONS)
            self._functions[file, entry] = self._modules[file].get_function(entry)
        # The pool hands this memory on only to later work in the same stream, so it may be freed at once.
        scratch = None if shared else self.xp.empty(runs * scratch_bytes, np.uint8)
        arguments = (runs, 0 if scratch is None else self.address(scratch), scratch_bytes, stream, *values)
        self._functions[file, entry](
            (-(-runs // _WARPS),), (32 * _WARPS,), arguments, shared_mem=scratch_bytes * _WARPS * shared
        )
