"""Stands in for CuPy. Like CuPy's, its arrays refuse to become NumPy arrays, or to mix with them, unasked."""

import contextlib
import ctypes
import operator
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gpu_walsh.devices.compiler import build

state = SimpleNamespace(backwards=False, gpus=2, current=0, launched=set(), reads=0, largest=2**40)

# Only what CuPy is known to have, so that using anything else is a decision.
_FUNCTIONS = {
    "arange",
    "ascontiguousarray",
    "clip",
    "concatenate",
    "full",
    "ones",
    "rint",
    "where",
    "zeros",
    "zeros_like",
}
_METHODS = {"all", "any", "astype", "copy", "max", "min", "reshape", "sum"}


def _inside(value):
    if isinstance(value, ndarray):
        if value.device.id != state.current:
            raise ValueError("the array is on another device")
        return value._array
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array was mixed with device arrays")
    return type(value)(map(_inside, value)) if isinstance(value, list | tuple) else value


def _on_device(function):
    return lambda *args, **kwargs: ndarray(function(*_inside(args), **kwargs))


class ndarray:
    __array_ufunc__ = None
    __cuda_array_interface__ = None

    def __init__(self, array):
        self._array = np.asarray(array)
        self.device = SimpleNamespace(id=state.current)
        if self._array.nbytes > state.largest:
            raise MemoryError("out of device memory")

    def __getattr__(self, name):
        if name in ("shape", "strides", "dtype", "ndim", "size", "nbytes", "flags"):
            return getattr(self._array, name)
        if name in _METHODS:
            return _on_device(getattr(_inside(self), name))
        raise AttributeError(name)

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit conversion to a NumPy array")

    def __len__(self):
        return len(self._array)

    def __setitem__(self, index, value):
        _inside(self)[_inside(index)] = _inside(value)

    def __bool__(self):
        return bool(self.get())

    def __int__(self):
        return int(self.get())

    @property
    def data(self):
        return SimpleNamespace(ptr=_inside(self).ctypes.data)

    def get(self):
        state.reads += 1
        return self._array.copy()


for _name in ["getitem", "lt", "le", "eq", "ne", "ge", "gt", "neg", "invert", "ior"]:
    setattr(ndarray, f"__{_name}__", _on_device(getattr(operator, f"__{_name}__")))
for _name in ["add", "sub", "mul", "truediv", "floordiv", "and", "or", "xor"]:
    setattr(ndarray, f"__{_name}__", _on_device(getattr(operator, f"__{_name}__")))
    setattr(ndarray, f"__r{_name}__", _on_device(getattr(np.ndarray, f"__r{_name}__")))


def __getattr__(name):
    if name in _FUNCTIONS:
        return _on_device(getattr(np, name))
    raise AttributeError(name)


def asarray(value):
    return value if isinstance(value, ndarray) else ndarray(np.array(value))


def empty(shape, dtype):
    """Filled with rubbish, so that reading what was never written shows."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 1 if array.dtype == bool else 0xA5
    return ndarray(array)


def empty_like(array):
    return empty(array.shape, array.dtype)


def is_available():
    return state.gpus > 0


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0)


class _Device(contextlib.AbstractContextManager):
    mem_info = (2**32, 2**33)

    def __init__(self, index):
        self.id = index

    def __enter__(self):
        self.before, state.current = state.current, self.id

    def __exit__(self, *error):
        state.current = self.before


cuda = SimpleNamespace(
    Device=_Device,
    runtime=SimpleNamespace(getDeviceCount=lambda: state.gpus, getDeviceProperties=lambda index: {"name": b"Fibers"}),
)

_FAULTS = {1: "lanes parted ways", 2: "a write past shared memory", 3: "the wrong number of arguments"}


class RawModule:
    def __init__(self, code, options):
        launchers = "".join(f"LAUNCHER({name})\n" for name in re.findall(r"__global__ void (\w+)", code))
        shim = Path(__file__).with_name("fibers.h").read_text()
        self._library = ctypes.CDLL(str(build("fibers", f'#pragma GCC optimize("O1")\n{shim}{code}{launchers}')))

    def get_function(self, name):
        def launch(grid, block, arguments, shared_mem):
            assert all(type(argument) is int for argument in arguments)
            assert grid[0] > 0 and shared_mem <= 48 * 1024
            state.launched.add(name)
            values = (ctypes.c_int64 * len(arguments))(*arguments)
            fault = self._library[f"launch_{name}"](values, len(values), grid[0], block[0], shared_mem, state.backwards)
            assert not fault, f"{name}: {_FAULTS[fault]}"

        return launch
