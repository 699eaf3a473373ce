"""Real CuPy, and the PTX that NVRTC really makes, on the CPU. Only the table of CUDA's C functions is replaced.

It counts launches, reads by the host and warp instructions, and reports races, diverged lanes and stray accesses.
It shows nothing of ptxas, of the driver, or of real concurrency.
"""

import ctypes
import os
import sys
import traceback
from functools import cache
from pathlib import Path

from gpu_walsh.devices import cuda
from gpu_walsh.devices.compiler import build, cache_folder
from simulation.ptx import Entry

_SETTINGS = ("gpus", "driver_error", "backwards", "memory", "largest", "launches", "reads", "instructions")
_IDLE = (
    *("cudaGetLastError", "cudaEventRecord", "cudaEventQuery", "cudaEventDestroy", "cudaEventSynchronize"),
    *("cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaStreamWaitEvent", "cuModuleUnload"),
)
_NOT_FOUND, _NOT_SUPPORTED = 500, 801
_HANDLE = ctypes.POINTER(ctypes.c_uint64)


class _Kernel(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("name", "code")),
        ("registers", _HANDLE),
        *((name, ctypes.c_int32) for name in ("register_count", "parameter_count", "static_shared", "ours")),
    )


class Simulator:
    """Its attributes are the driver's settings and counters."""

    def __init__(self):
        here = Path(__file__).parent
        text = "".join((here / name).read_text() for name in ("machine.h", "execute.cpp", "driver.cpp"))
        library = build("simulator", text.replace('#include "machine.h"', "").replace("#pragma once", ""))
        vars(self).update(_library=ctypes.PyDLL(str(library)), _modules=[None], _kept=[], entries=set())

    def __getattr__(self, name):
        if name not in _SETTINGS:
            raise AttributeError(name)
        return ctypes.c_int64.in_dll(self._library, name).value

    def __setattr__(self, name, value):
        ctypes.c_int64.in_dll(self._library, name).value = value

    def take_faults(self):
        faults = (ctypes.c_char * 4096).in_dll(self._library, "faults")
        found, faults.value = faults.value.decode().splitlines(), b""
        return found

    def _load_module(self, handle, image):
        handle[0] = len(self._modules)
        self._modules.append(image.decode())
        return 0

    def _upload(self, contents):
        address = ctypes.c_uint64()
        self._library.cudaMalloc(ctypes.byref(address), ctypes.c_uint64(len(contents)))
        ctypes.memmove(address.value, contents, len(contents))
        return address.value

    def _get_function(self, handle, module, name):
        try:
            entry = Entry(self._modules[module], name.decode(), self._upload)
        except Exception:
            traceback.print_exc()
            return _NOT_FOUND
        registers = (ctypes.c_uint64 * len(entry.registers))(*entry.registers)
        sizes = len(registers), entry.parameter_count, entry.static_shared
        self._kept.append(_Kernel(name, entry.code, registers, *sizes, ours=not name.startswith(b"cupy")))
        handle[0] = ctypes.addressof(self._kept[-1])
        self.entries.add(name.decode())
        return 0

    def _function(self, name):
        if name == "cuModuleLoadData":
            return ctypes.CFUNCTYPE(ctypes.c_int, _HANDLE, ctypes.c_char_p)(self._load_module)
        if name == "cuModuleGetFunction":
            return ctypes.CFUNCTYPE(ctypes.c_int, _HANDLE, ctypes.c_uint64, ctypes.c_char_p)(self._get_function)
        found = getattr(self._library, "do_nothing" if name in _IDLE else name, None)
        return found or ctypes.CFUNCTYPE(ctypes.c_int)(lambda: print("The simulator has no", name) or _NOT_SUPPORTED)

    def replace_cuda(self):
        from cuda.bindings import cydriver, cyruntime

        set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
            ("PyCapsule_SetPointer", ctypes.pythonapi)
        )
        for name, capsule in (cydriver.__pyx_capi__ | cyruntime.__pyx_capi__).items():
            if name.startswith("cu"):
                self._kept.append(self._function(name))
                set_pointer(capsule, ctypes.cast(self._kept[-1], ctypes.c_void_p))


@cache
def simulator():
    """From the first call on, CuPy in this process runs on the simulator. It has no GPU until `gpus` is set."""
    if "cupy" in sys.modules:
        raise RuntimeError("CuPy has been imported, and is bound to the real driver.")
    made = Simulator()
    made.replace_cuda()
    os.environ.update(CUPY_COMPILE_WITH_PTX="1", CUPY_CACHE_DIR=str(cache_folder() / "simulated"))
    cuda.OPTIONS += ("--generate-line-info",)
    import cupy  # noqa: F401

    return made
