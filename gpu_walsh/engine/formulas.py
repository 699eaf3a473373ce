"""A pool's formula on a device: compiled source, or a way back into Python."""

import ctypes
import threading
import time
import traceback
from collections.abc import Collection
from concurrent.futures import Future, wait
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, Device
from gpu_walsh.devices.cpu import symbol
from gpu_walsh.devices.sources import define
from gpu_walsh.errors import InputError
from gpu_walsh.problems.arrays import BENCHMARKS, Formula
from gpu_walsh.problems.c_source import checked_source, fault_at

_TILE = 64
_PLAIN = {int, float}  # These take the quick way.
_POLL, _PATIENCE = 0.02, 2.0  # Seconds.
_NO_NUMBER = (
    "The function gave NaN, or a value whose size is not from 1e-76 to 1e76. "
    "Give inf for an infeasible string, and take the logarithm of extreme values."
)
_KINDS = 8  # As in kernels/user.cuh, like the numbers below.
_FAULTS = {
    1: "an index lies past the string's end, or outside its array.",
    2: "it divides by zero. Test for that case, and give INFINITY if the string is infeasible.",
    3: "it shifts by a negative count, or by more bits than the number has. Write 1ull for a number of 64 bits.",
    4: "this loop does not end. One evaluation may go round 8 billion times, or 500 million with a for inside.",
}
_UNPLACED = {
    1: "The function read a bit past the string's end.",
    5: _NO_NUMBER,
    6: "The function crashed. Look for a stray pointer, arrays too large for the stack, or a division that overflows.",
}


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
                self._take(self._function(strings) if self._vectorized else self._one_by_one(strings), count)
                return
        except BaseException as error:
            self.error = error
        self.values[:] = np.nan

    def _one_by_one(self, strings: np.ndarray) -> list[Any]:
        """The function may give the same array each time, filled anew."""
        return [value.copy() if type(value) is np.ndarray else value for value in map(self._function, strings)]

    def _take(self, found: Any, count: int) -> None:
        if type(found) is list and set(map(type, found)) <= _PLAIN and len(found) == count:
            self.values[:count] = found
            if self.values[:count].tolist() == found:
                return
        found = np.asarray(found)
        if found.size != count or found.dtype.kind not in "biufO" or (found.dtype == object and None in found):
            odd = [each for each in found.ravel().tolist() if not isinstance(each, Real)] or found.ravel().tolist()
            raise InputError(f"The function must give one number for each string, not {odd[:3]}.")
        self.values[:count] = found.ravel()
        if found.dtype.kind in "iuO" and np.abs(self.values[:count]).max() >= 2**53:
            for exact, rounded in zip(found.ravel().tolist(), self.values[:count].tolist(), strict=True):
                if exact != rounded:
                    raise InputError(f"The function gave {exact}, which a double cannot hold. Subtract a constant.")


class BoundFormula:
    def __init__(self, formula: Formula, device: Device) -> None:
        self.address = self.context = 0
        self.lock = threading.RLock()
        """A Python function has one set of buffers, and may have a state of its own."""
        self._caller: _Caller | None = None
        self._faults: Array | None = None
        """For C: how often each kind of fault has happened on each line (kernels/user.cuh)."""
        self._last_fault: BaseException = InputError(_NO_NUMBER)
        self._device, self._on_cpu, entry = device, device.name == "cpu", "formula"
        if formula.source:
            self._file, entry = define("formula", checked_source(formula.source, formula.bits)), "guarded_formula"
            self._faults = device.xp.zeros(_KINDS * (formula.source.count("\n") + 2), np.uint64)
            self.context = device.address(self._faults)
        elif formula.function is None:
            self._file = define("formula", BENCHMARKS)
        elif self._on_cpu:
            self._file = define("formula", '#include "callback.cuh"')
            self._caller = _Caller(formula.function, formula.vectorized, formula.bits)
            buffers = self._caller.strings.ctypes.data, self._caller.values.ctypes.data
            self._callback = _Callback(_Callback._fields_[0][1](self._caller), *buffers)  # type: ignore[operator]
            self.context = ctypes.addressof(self._callback)
        else:
            raise InputError("A Python function runs on the CPU. Use device=cpu, or write it for Pool.from_source.")
        if self._on_cpu:
            self.address = symbol(self._file, entry).value or 0

    def variant(self, file: str) -> str:
        """A kernel file that can call it."""
        if self._on_cpu:
            return file
        return define(file, f'#define WITH_FORMULA\n#include "{self._file}.cu"\n#include "{file}.cu"\n')

    @property
    def can_halt(self) -> bool:
        return self._on_cpu and self._faults is not None

    def halt(self, running: Collection[Future[Any]]) -> None:
        """Makes a user's C give up, however long its loops, and waits for the work that was calling it."""
        if self._on_cpu and self._faults is not None:
            patience = time.monotonic() + _PATIENCE
            while running := wait(running, _POLL).not_done:
                self._faults[0] = 1
                if time.monotonic() > patience:  # It is held up by something else.
                    break
            self._faults[:] = 0

    def fault(self) -> BaseException:
        """For a value that had no rank. Threads that come later get the fault that the first one found."""
        if self._faults is not None:
            for code in np.flatnonzero(self._device.to_host(self._faults)[1:])[:1].tolist():
                line, kind = divmod(code + 1, _KINDS)
                self._last_fault = fault_at(line, _FAULTS[kind]) if line else InputError(_UNPLACED[kind])
                self._faults[:] = 0
        elif self._caller:
            error, self._caller.error = self._caller.error, None
            return self._in_python(error) if error else InputError(_NO_NUMBER)
        return self._last_fault

    @staticmethod
    def _in_python(error: BaseException) -> BaseException:
        if isinstance(error, InputError | KeyboardInterrupt):
            return error
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        failure = InputError(f"The problem's function{place}: {type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure
