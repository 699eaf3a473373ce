"""A pool's arrays on a device."""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.devices.base import Bundle, Device
from gpu_walsh.devices.signature import bundle_named
from gpu_walsh.engine.formulas import BoundFormula
from gpu_walsh.errors import InputError
from gpu_walsh.problems import fixed_point, ranks
from gpu_walsh.problems.arrays import PoolArrays

_lock = threading.Lock()
_residents: "WeakKeyDictionary[PoolArrays, dict[Device, Resident]]" = WeakKeyDictionary()


def evaluator_of(pool: PoolArrays) -> str:
    return "evaluate" if pool.factor_start[-1] else "evaluate_dense"


class Resident:
    def __init__(self, pool: PoolArrays, device: Device) -> None:
        self._device, xp = device, device.xp
        # No reference to the pool itself: that would keep it in _residents for ever.
        self._host = {p.name: getattr(pool, p.name) for p in bundle_named("Problem").arrays}
        self._host_scale, self.quadratic, self.maximize = pool.scale, pool.quadratic, pool.maximize
        self.formula = pool.formula and BoundFormula(pool.formula, device)
        self.in_python = pool.in_python
        self.probed = False
        """Whether a user's function has been seen to give the same values twice."""
        try:
            arrays = {name: xp.asarray(each) for name, each in self._host.items()}
        except MemoryError:
            size = sum(each.nbytes for each in self._host.values()) / 1e6
            raise InputError(
                f"The pool ({size:,.0f} MB) does not fit in the memory of {device.name}. Run it in slices, such as "
                "pool[:1000], or give gw.compare its generator, which makes a block at a time."
            ) from None
        address, context = (self.formula.address, self.formula.context) if self.formula else (0, 0)
        self.problem = device.bundle("Problem", **arrays, formula=address, context=context)
        self.evaluator = self.file(evaluator_of(pool))
        self.one_word = pool.masks.shape[1] == 1 and not pool.factor_start[-1]
        self.functions, self.scale = xp.asarray(np.arange(len(pool))), xp.asarray(pool.scale)

    @staticmethod
    def of(pool: PoolArrays, device: Device) -> "Resident":
        with _lock:
            copies = _residents.setdefault(pool, {})
            if device not in copies:
                copies[device] = Resident(pool, device)
            return copies[device]

    def file(self, name: str) -> str:
        """The form of a kernel file that can evaluate this pool."""
        return self.formula.variant(name) if self.formula else name

    def alone(self) -> AbstractContextManager[Any]:
        """Within this, no other thread calls the pool's Python function."""
        return self.formula.lock if self.formula and self.in_python else nullcontext()

    def thresholds(self, targets: np.ndarray, functions: np.ndarray) -> np.ndarray:
        """The largest fitness that reaches each target."""
        scale = self._host_scale[functions]
        return ranks.threshold(targets * scale) if self.formula else fixed_point.threshold(targets, scale)

    def in_units(self, fitness: np.ndarray, scale: np.ndarray) -> np.ndarray:
        if not self.formula:
            return fitness / scale + 0.0
        if (fitness <= ranks.OUT_OF_RANGE).any():
            raise self.formula.fault()
        return ranks.cost_of_rank(fitness) / scale + 0.0

    def checked(self, values: Any) -> Any:
        """For what the kernel `values` gives."""
        if self.formula and self._device.xp.isnan(values).any():
            raise self.formula.fault()
        return values

    @cached_property
    def touches(self) -> Bundle:
        """For each variable, the factors that read it. Only algorithms that make moves need it."""
        xp, host = self._device.xp, self._host
        variable_start = ragged.starts(host["bits"] * (np.diff(host["factor_start"]) > 0))
        pairs = len(host["links"]) if self.quadratic else 0
        lists = {
            "start": xp.zeros(int(variable_start[-1]) + 1, np.uint64),
            "factors": xp.empty(len(host["links"]), np.int32),
            "partners": xp.empty(pairs, np.int32),
            "couplings": xp.empty(pairs, np.int64),
        }
        firsts = xp.asarray(variable_start)
        if len(host["links"]) and not self.formula:
            given = {"problem": self.problem, "function": self.functions, "first_variable": firsts[:-1]}
            self._device.launch("touches", "list_touches", **given, **lists, quadratic=int(self.quadratic))
        return self._device.bundle("Touches", variable_start=firsts, **lists)
