"""A pool's arrays on a device."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.devices.base import Bundle, Device
from gpu_walsh.devices.signature import bundle_named
from gpu_walsh.problems.pool import Pool

_lock = threading.Lock()


class Resident:
    def __init__(self, pool: Pool, device: Device) -> None:
        self._device = device
        # No reference to the pool itself: a cycle would keep large arrays alive until a collection.
        self._host = {p.name: getattr(pool, p.name) for p in bundle_named("Problem").arrays}
        self.problem = self._upload("Problem", **self._host)
        self.functions = device.xp.arange(len(pool), dtype=np.int64)
        self.scale = device.xp.asarray(pool.scale)

    @staticmethod
    def of(pool: Pool, device: Device) -> "Resident":
        with _lock:
            if device not in pool.residences:
                pool.residences[device] = Resident(pool, device)
            return pool.residences[device]

    def _upload(self, name: str, **arrays: Any) -> Bundle:
        return self._device.bundle(name, **{key: self._device.xp.asarray(value) for key, value in arrays.items()})

    @cached_property
    def touches(self) -> Bundle:
        """For each variable, the factors that read it. Only algorithms that make moves need it."""
        factor_start, link_start, links = (self._host[name] for name in ("factor_start", "link_start", "links"))
        variable_start = ragged.starts(self._host["bits"] * (np.diff(factor_start) > 0))
        variables = np.repeat(variable_start[:-1], np.diff(link_start[factor_start])) + (links >> 1)
        factors = np.repeat(ragged.places(factor_start), np.diff(link_start))
        return self._upload(
            "Touches",
            variable_start=variable_start,
            start=ragged.starts(np.bincount(variables, minlength=variable_start[-1])),
            factors=np.sort(variables << 32 | factors).astype(np.int32),
        )
