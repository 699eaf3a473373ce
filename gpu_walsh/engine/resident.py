"""A pool's arrays on a device."""

import threading
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.devices.base import Bundle, Device
from gpu_walsh.devices.signature import bundle_named
from gpu_walsh.problems.pool import Pool

_lock = threading.Lock()
_residents: "WeakKeyDictionary[Pool, dict[Device, Resident]]" = WeakKeyDictionary()


class Resident:
    def __init__(self, pool: Pool, device: Device) -> None:
        self._device = device
        # No reference to the pool itself: that would keep it in _residents for ever.
        self._host = {p.name: getattr(pool, p.name) for p in bundle_named("Problem").arrays}
        self.problem = device.bundle("Problem", **{name: device.xp.asarray(each) for name, each in self._host.items()})
        self.evaluator = "evaluate" if pool.factor_start[-1] else "evaluate_dense"
        self.functions = device.xp.arange(len(pool), dtype=np.int64)
        self.scale = device.xp.asarray(pool.scale)

    @staticmethod
    def of(pool: Pool, device: Device) -> "Resident":
        with _lock:
            copies = _residents.setdefault(pool, {})
            if device not in copies:
                copies[device] = Resident(pool, device)
            return copies[device]

    @cached_property
    def touches(self) -> Bundle:
        """For each variable, the factors that read it. Only algorithms that make moves need it."""
        xp, host = self._device.xp, self._host
        variable_start = ragged.starts(host["bits"] * (np.diff(host["factor_start"]) > 0))
        lists = {
            "start": xp.zeros(int(variable_start[-1]) + 1, np.uint64),
            "factors": xp.empty(len(host["links"]), np.int32),
        }
        firsts = xp.asarray(variable_start)
        self._device.launch(
            "touches",
            "list_touches",
            problem=self.problem,
            function=self.functions,
            first_variable=firsts[:-1],
            **lists,
        )
        return self._device.bundle("Touches", variable_start=firsts, **lists)
