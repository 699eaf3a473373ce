"""A pool's formula on a device: compiled source, or a way back into Python."""

import ctypes
import threading
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Device
from gpu_walsh.devices.cpu import symbol
from gpu_walsh.devices.sources import define
from gpu_walsh.errors import InputError
from gpu_walsh.problems.arrays import Formula

_TILE = 64
_PLAIN = {int, float}  # These take the quick way.


class _Callback(ctypes.Structure):
    _fields_ = (
        ("call", ctypes.CFUNCTYPE(None, ctypes.c_int)),
        ("strings", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
    )


class _Caller:
    """What kernels/callback.cuh calls. An error cannot pass through a kernel, so it is kept, and the values are NaN."""

    def __init__(self, function: Any, vectorized: bool, bits: int) -> None:
        self._function, self._vectorized = function, vectorized
        self.strings, self.values = np.zeros((_TILE, bits), np.int64), np.zeros(_TILE)
        self.error: BaseException | None = None

    def __call__(self, count: int) -> None:
        try:
            if not self.error:
                strings = self.strings[:count].copy()  # The function may keep or change them.
                self._take(self._function(strings) if self._vectorized else list(map(self._function, strings)), count)
                return
        except BaseException as error:
            self.error = error
        self.values[:] = np.nan

    def _take(self, found: Any, count: int) -> None:
        if type(found) is list and set(map(type, found)) <= _PLAIN and len(found) == count:
            self.values[:count] = found
            if self.values[:count].tolist() == found:
                return
        found = np.asarray(found)
        if found.size != count or found.dtype.kind not in "biufO" or (found.dtype == object and None in found):
            raise InputError(f"The function must give one number for each string, not {found.ravel()[:3].tolist()}.")
        self.values[:count] = found.ravel()
        if found.dtype.kind in "iuO" and np.abs(self.values[:count]).max() >= 2**53:
            for exact, rounded in zip(found.ravel().tolist(), self.values[:count].tolist(), strict=True):
                if exact != rounded:
                    raise InputError(f"The function gave {exact}, which a double cannot hold. Subtract a constant.")


class BoundFormula:
    def __init__(self, formula: Formula, device: Device) -> None:
        self.address = self.context = 0
        self.lock = threading.Lock()
        """A Python function has one set of buffers, and may have a state of its own."""
        self._caller: _Caller | None = None
        self._on_cpu = device.name == "cpu"
        if formula.function is None:
            self._file = define("formula", f'#include "formula.cuh"\n{formula.source}')
        elif self._on_cpu:
            self._file = define("formula", '#include "callback.cuh"')
            self._caller = _Caller(formula.function, formula.vectorized, formula.bits)
            buffers = self._caller.strings.ctypes.data, self._caller.values.ctypes.data
            self._callback = _Callback(_Callback._fields_[0][1](self._caller), *buffers)  # type: ignore[operator]
            self.context = ctypes.addressof(self._callback)
        else:
            raise InputError("A Python function runs on the CPU. Use device=cpu, or write it for Pool.from_source.")
        if self._on_cpu:
            self.address = symbol(self._file, "formula").value or 0

    def variant(self, file: str) -> str:
        """A kernel file that can call it."""
        if self._on_cpu:
            return file
        return define(file, f'#define WITH_FORMULA\n#include "{self._file}.cu"\n#include "{file}.cu"\n')

    def fault(self) -> BaseException:
        """For a value that had no rank."""
        error = self._caller.error if self._caller else None
        if self._caller:
            self._caller.error = None
        if error is None:
            return InputError(
                "The function gave NaN, read a bit past the string's end, or gave a value whose size is not "
                "from 1e-76 to 1e76. "
                "Give inf for an infeasible string, and take the logarithm of extreme values."
            )
        if isinstance(error, InputError | KeyboardInterrupt):
            return error
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        failure = InputError(f"The problem's function{place}: {type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure
