"""The runs that advance together: what an algorithm is handed, and what operators work through."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, Device, TensorError
from gpu_walsh.devices.launch import STREAMS_PER_STEP
from gpu_walsh.engine.resident import Resident
from gpu_walsh.genomes import words_for
from gpu_walsh.tracing import units
from gpu_walsh.tracing.functions import Functions

WORST = 2**62
"""The fitness of a row that was not evaluated."""
MOST_COUNT = 2**40  # Above any budget.


class Batch:
    """Algorithms use `xp`, `runs`, `bits`, `words`, `budget`, `spent`, `running`, `retire`, `only`, `up_to` and
    `constant`. The rest serves the operators."""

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
        checks_units: bool = False,
    ) -> None:
        xp = device.xp
        self.device, self.resident, self.budget = device, resident, budget
        self.check = check
        """Raises an error if the work is to be abandoned."""
        self.checks_units, self.xp = checks_units, Functions(xp, checks_units)
        self.bits, self.words, self.runs = bits, words_for(bits), len(functions)
        self.functions, self.keys = xp.asarray(functions), xp.asarray(keys)
        self.books = {
            "spent": xp.zeros(self.runs, np.int64),
            "limit": xp.asarray(np.full(self.runs, budget)),
            "best": xp.asarray(np.full(self.runs, WORST)),
            "champion": xp.zeros((self.runs, self.words), np.uint64),
            "target": xp.asarray(targets),
            "slot": xp.asarray(np.arange(self.runs)),
        }
        self.log = xp.empty((capacity, 3), np.int64)
        self.logged = xp.zeros(1, np.uint64)
        self.stream = 0
        self._constants: dict[Hashable, Array] = {}
        self._retirements: list[Array] | None = None
        self._bind()

    def _bind(self) -> None:
        self._filled: dict[Hashable, Array] = {}
        self.ledger = self.device.bundle(
            "Ledger", **self.books, log=self.log, logged=self.logged, capacity=len(self.log), bits=self.bits
        )

    def column(self, name: str) -> Array:
        """One of the ledger's columns, as it is now."""
        return self.books[name].copy()

    def set_limit(self, limit: Array) -> None:
        self.books["limit"][:] = limit

    @property
    def spent(self) -> Array:
        """The evaluations that each run has used."""
        return self.column("spent")

    @property
    def running(self) -> Array:
        """bool[runs]: which may still evaluate."""
        return self.spent < self.column("limit")

    def _flags(self, name: str, where: Array) -> Array:
        if not self.device.owns(where) or where.shape != (self.runs,) or where.dtype != bool:
            raise TensorError(f"{name} needs bool[runs] on {self.device.name}.")
        return where

    def retire(self, where: Array) -> None:
        """End the runs where this bool[runs] is true. They are recorded as converged."""
        if self._retirements is None:
            self.set_limit(self.xp.where(self._flags("retire", where), self.spent, self.column("limit")))
        else:
            self._retirements.append(self._flags("retire", where))

    @contextmanager
    def collecting_retirements(self) -> Iterator[list[Array]]:
        """Within this, `retire` ends no run, and only adds its argument to the list."""
        outer, self._retirements = self._retirements, []
        try:
            yield self._retirements
        finally:
            self._retirements = outer

    @contextmanager
    def only(self, where: Array) -> Iterator[None]:
        """Within this, the other runs evaluate nothing."""
        limit = self.column("limit")
        self.set_limit(self.xp.where(self._flags("only", where), limit, self.spent))
        yield
        self.set_limit(self.xp.where(where, self.column("limit"), limit))

    @contextmanager
    def up_to(self, evaluations: Array) -> Iterator[None]:
        """Within this, each run evaluates nothing once it has spent so many in all."""
        limit = self.column("limit")
        self.set_limit(self.xp.minimum(limit, self.xp.maximum(evaluations, self.spent)))
        yield
        self.set_limit(self.xp.where(self.column("best") <= self.column("target"), self.spent, limit))

    def use_stream(self, number: int) -> None:
        """Draw the rest of this step's random numbers as step `number` would. For an unfused step whose place among
        the steps depends on the batch's other runs."""
        self.stream = number * STREAMS_PER_STEP

    def constant(self, name: Hashable, make: Callable[[], np.ndarray]) -> Array:
        """A table that all runs share, made on the host and sent to the device once."""
        if name not in self._constants:
            self._constants[name] = self.device.xp.asarray(make())
        return self._constants[name]

    def per_run(self, value: Any, dtype: type) -> Array:
        """An operator's parameter, given as one number or as one per run."""
        if getattr(value, "ndim", 0):
            if not self.device.owns(value):
                return value  # The launcher refuses it by name.
            if dtype is np.int64 and value.dtype.kind == "f":  # The devices convert large floats differently.
                raise TensorError("counts must be integers. Use .astype(int).")
            return self.xp.ascontiguousarray(value, dtype)
        return self.filled(int(min(max(value, 0), MOST_COUNT)) if dtype is np.int64 else float(value), dtype)

    def filled(self, value: float, dtype: type, *shape: int) -> Array:
        """dtype[runs, *shape], to be read only."""
        key = (value, dtype, shape)
        if key not in self._filled:
            if len(self._filled) > 64:  # A rate that follows a schedule would pile up.
                self._filled.clear()
            self._filled[key] = self.device.xp.asarray(np.full((self.runs, *shape), value, dtype))
        return self._filled[key]

    def per_function(self, table: Array) -> Array:
        """Each run's row of a table that has one for each function of the pool."""
        return table[self.functions]

    def memo(self, words: int) -> Array:
        """Room in which a kernel can keep its work from one step to the next. Only a fused step has any."""
        return self.filled(0, np.uint64, 0)

    def as_fitness(self, array: Array) -> Array:
        return units.scaled(array) if self.checks_units else array

    def stop_checking_units(self) -> None:
        self.checks_units, self.xp = False, Functions(self.device.xp)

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
