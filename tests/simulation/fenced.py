"""Prints agreement.digest() with each array and all scratch memory ending at a page that cannot be touched.

A kernel that reads or writes past an array then crashes this process.
"""

import ctypes
import math
import mmap
from types import SimpleNamespace

import agreement
import numpy as np

from gpu_walsh.devices import cpu

_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def empty(shape, dtype):
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    end = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    memory[:end] = 0xA5
    assert _protect(memory.ctypes.data + end, mmap.PAGESIZE, 0) == 0
    return memory[end - size : end].view(dtype).reshape(shape)


def asarray(values):
    values = np.asarray(values)
    fenced = empty(values.shape, values.dtype)
    fenced[...] = values
    return fenced


def _scratch(device, size):
    device._thread.memory = empty(size, np.uint8)
    return device._thread.memory.ctypes.data


if __name__ == "__main__":
    own = {"empty": empty, "empty_like": lambda array: empty(array.shape, array.dtype), "asarray": asarray}
    cpu.CpuDevice.xp = SimpleNamespace(**vars(np) | own)
    cpu.CpuDevice._scratch = _scratch
    cpu._aligned = lambda size: empty(size, np.uint8)
    print(agreement.digest())
