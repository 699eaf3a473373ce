"""The runs that advance together: what an algorithm is handed, and what operators work through."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from gpu_walsh.devices.base import STREAMS_PER_STEP, Array, Device, TensorError
from gpu_walsh.engine.resident import Resident
from gpu_walsh.genomes import words_for

WORST = 2**62
"""The fitness of a row that was not evaluated."""
_MOST_COUNT = 2**40  # Above any budget.


class Batch:
    """Algorithms use `xp`, `runs`, `bits`, `words`, `spent`, `retire` and `constant`. The rest serves the operators."""

    def __init__(
        self,
        device: Device,
        resident: Resident,
        bits: int,
        functions: np.ndarray,
        keys: np.ndarray,
        targets: np.ndarray,
        budget: int,
        capacity: int,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self.device, self.resident, self.xp = device, resident, device.xp
        self.check = check
        """Raises an error if the work is to be abandoned."""
        self._real_xp = device.xp  # While a step is recorded, `xp` is a stand-in.
        self.bits, self.words, self.runs = bits, words_for(bits), len(functions)
        self.functions, self.keys = self.xp.asarray(functions), self.xp.asarray(keys)
        self.books = {
            "spent": self.xp.zeros(self.runs, np.int64),
            "limit": self.xp.full(self.runs, budget, np.int64),
            "best": self.xp.full(self.runs, WORST, np.int64),
            "champion": self.xp.zeros((self.runs, self.words), np.uint64),
            "target": self.xp.asarray(targets),
            "slot": self.xp.arange(self.runs, dtype=np.int64),
        }
        self.log = self.xp.empty((capacity, 3), np.int64)
        self.logged = self.xp.zeros(1, np.uint64)
        self.stream = 0
        self._constants: dict[Hashable, Array] = {}
        self._bind()

    def _bind(self) -> None:
        self._filled: dict[Hashable, Array] = {}
        self.ledger = self.device.bundle(
            "Ledger", **self.books, log=self.log, logged=self.logged, capacity=len(self.log), bits=self.bits
        )

    @property
    def spent(self) -> Array:
        """The evaluations that each run has used."""
        return self.books["spent"].copy()

    def retire(self, where: Array) -> None:
        """End the runs where this bool[runs] is true. They are recorded as converged."""
        if not self.device.owns(where) or where.shape != (self.runs,) or where.dtype != bool:
            raise TensorError(f"retire needs bool[runs] = [{self.runs}] on {self.device.name}.")
        self.books["limit"][:] = self.xp.where(where, self.books["spent"], self.books["limit"])

    def constant(self, name: Hashable, make: Callable[[], np.ndarray]) -> Array:
        """A table that all runs share, made on the host and sent to the device once."""
        if name not in self._constants:
            self._constants[name] = self._real_xp.asarray(make())
        return self._constants[name]

    def per_run(self, value: Any, dtype: type) -> Array:
        """An operator's parameter, given as one number or as one per run."""
        if getattr(value, "ndim", 0):
            if not self.device.owns(value):
                return value  # The launcher refuses it by name.
            if dtype is np.int64 and value.dtype.kind == "f":  # The devices convert large floats differently.
                raise TensorError("counts must be integers. Use .astype(int).")
            return self.xp.ascontiguousarray(value, dtype)
        return self.filled(int(min(max(value, 0), _MOST_COUNT)) if dtype is np.int64 else float(value), dtype)

    def filled(self, value: float, dtype: type, *shape: int) -> Array:
        """dtype[runs, *shape], to be read only."""
        key = (value, dtype, shape)
        if key not in self._filled:
            if len(self._filled) > 64:  # A rate that follows a schedule would pile up.
                self._filled.clear()
            self._filled[key] = self._real_xp.full((self.runs, *shape), value, dtype)
        return self._filled[key]

    def launch_random(self, file: str, name: str, /, **arguments: Any) -> None:
        """Launch a kernel that draws random numbers. Each call of a step has a stream of its own."""
        self.check()
        self.stream += 1
        self.device.launch(file, name, stream=self.stream, key=self.keys, **arguments)

    def next_step(self, steps: int = 1) -> None:
        self.stream += steps * STREAMS_PER_STEP - self.stream % STREAMS_PER_STEP

    def keep(self, rows: Array) -> None:
        """Drop all the other runs."""
        self.runs, self.functions, self.keys = len(rows), self.functions[rows], self.keys[rows]
        self.books = {name: column[rows] for name, column in self.books.items()}
        self._bind()

    def restore(self, books: dict[str, np.ndarray], log: np.ndarray, stream: int) -> None:
        for name, column in books.items():
            self.books[name][:] = self.xp.asarray(column)
        self.log[: len(log)] = self.xp.asarray(log)
        self.logged[:] = len(log)
        self.stream = stream

    def grow_log(self) -> None:
        self.log = self.xp.concatenate([self.log, self.xp.empty_like(self.log)])
        self._bind()
