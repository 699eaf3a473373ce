"""The runs that advance together: what an algorithm is handed, and what operators work through."""

import copy
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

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


class _Retirements(NamedTuple):
    flags: list[Array]
    depth: int
    """How many of the open contexts they do not reach."""


class SplitBatch(BaseException):
    """These runs cannot go on together, and must start again in smaller batches. No `except Exception` stops it."""

    def __init__(self, most_runs: int, reason: str | None = None) -> None:
        self.most_runs, self.reason = most_runs, reason


class Batch:
    """Algorithms use `xp`, `runs`, `bits`, `words`, `budget`, `spent`, `running`, `retire`, `only`, `up_to` and
    `constant`. The rest serves the operators."""

    __slots__ = (  # State that a step kept here would be lost when the step is fused or resumed.
        *(
            "device",
            "resident",
            "known_budget",
            "on_budget",
            "check",
            "checks_units",
            "trusted",
            "xp",
            "bits",
            "words",
            "runs",
        ),
        *("functions", "keys", "books", "ledger", "log", "logged", "stream", "draws_to_start", "restless"),
        *("_constants", "_filled", "_outer_limits", "_retirements"),
    )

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
        trusted: bool = False,
        on_budget: Callable[[], None] = lambda: None,
    ) -> None:
        xp = device.xp
        self.device, self.resident, self.on_budget = device, resident, on_budget
        self.known_budget = budget
        """For the engine's own use. An algorithm reads `budget`."""
        self.check = check
        """Raises an error if the work is to be abandoned."""
        self.trusted = trusted
        """Whether the algorithm is a built-in one, which the tests hold to all that is otherwise checked as it runs."""
        self.restless = False
        """Whether the algorithm's step changes something outside its state."""
        self.checks_units, self.xp = checks_units, Functions(xp if trusted else device.portable, checks_units)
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
        self.draws_to_start: dict[int, int] = {}
        """By an algorithm's id, the random streams that its start takes."""
        self._outer_limits: list[Array] = []
        """For each context that is open, the limit that returns at its end."""
        self._retirements: _Retirements | None = None
        self._bind()

    def _bind(self) -> None:
        self._filled: dict[Hashable, Array] = {}
        self.ledger = self.device.bundle(
            "Ledger", **self.books, log=self.log, logged=self.logged, capacity=len(self.log), bits=self.bits
        )

    def column(self, name: str) -> Array:
        """One of the ledger's columns, as it is now."""
        return self.xp.asarray(self.books[name].copy())

    def set_limit(self, limit: Array) -> None:
        self.books["limit"][:] = limit

    @property
    def budget(self) -> int:
        """The evaluations that each run may use. Runs that ask for it are never reused under another."""
        self.on_budget()
        return self.known_budget

    @property
    def spent(self) -> Array:
        """The evaluations that each run has used."""
        return self.column("spent")

    @property
    def running(self) -> Array:
        """bool[runs]: which may still evaluate."""
        return self.spent < self.column("limit")

    @property
    def unfinished(self) -> Array:
        """bool[runs]: which have not ended, though a context may hold them back."""
        return self.spent < self._outer_limits[0] if self._outer_limits else self.running

    def _flags(self, name: str, where: Array) -> Array:
        if not self.device.owns(where) or where.shape != (self.runs,) or where.dtype != bool:
            raise TensorError(f"{name} needs bool[runs] on {self.device.name}.")
        return where

    def retire(self, where: Array) -> None:
        """End the runs where this bool[runs] is true. They are recorded as converged."""
        where, spent, depth = self._flags("retire", where), self.spent, 0
        if self._retirements:
            self._retirements.flags.append(where.copy())
            depth = self._retirements.depth
        self._outer_limits[depth:] = [self.xp.where(where, spent, limit) for limit in self._outer_limits[depth:]]
        self.set_limit(self.xp.where(where, spent, self.column("limit")))

    @contextmanager
    def _limited(self, inner: Callable[[Array], Array]) -> Iterator[None]:
        """Within this, the limit is `inner` of the present one."""
        self._outer_limits.append(self.column("limit"))
        self.set_limit(inner(self._outer_limits[-1]))
        try:
            yield
        finally:
            solved = self.column("best") <= self.column("target")
            self.set_limit(self.xp.where(solved, self.spent, self._outer_limits.pop()))

    def only(self, where: Array) -> AbstractContextManager[None]:
        """Within this, the other runs evaluate nothing."""
        return self._limited(lambda limit: self.xp.where(self._flags("only", where), limit, self.spent))

    def up_to(self, evaluations: int | Array) -> AbstractContextManager[None]:
        """Within this, each run evaluates nothing once it has spent so many in all."""
        most = self.per_run(evaluations, np.int64)
        return self._limited(lambda limit: self.xp.minimum(limit, self.xp.maximum(most, self.spent)))

    @contextmanager
    def collecting_retirements(self) -> Iterator[list[Array]]:
        """For use inside `only` or `up_to`. Within it, `retire` stops a run only until that ends, and is listed."""
        outer, self._retirements = self._retirements, _Retirements([], len(self._outer_limits))
        try:
            yield self._retirements.flags
        finally:
            self._retirements = outer

    def use_stream(self, number: int) -> None:
        """Draw the rest of this step's random numbers as step `number` would. For an unfused step whose place among
        the steps depends on the batch's other runs."""
        self.stream = number * STREAMS_PER_STEP

    def constant(self, name: Hashable, make: Callable[[], np.ndarray]) -> Array:
        """A table that all runs share, made on the host and sent to the device once."""
        if name not in self._constants:
            table = self.xp.asarray(make()).view()
            if isinstance(table, np.ndarray) and not self.trusted:
                table.flags.writeable = False
            self._constants[name] = table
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
            self._filled[key] = self.xp.asarray(np.full((self.runs, *shape), value, dtype))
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
        self.checks_units, self.xp = False, self.xp.without_units()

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

    def sample(self, rows: Array, evaluations: int) -> "Batch":
        """Copies of some runs, which may each make so many more evaluations, and whose books are thrown away."""
        sample, xp = copy.copy(self), self.device.xp
        sample.log, sample.logged = xp.empty((1, 3), np.int64), xp.zeros(1, np.uint64)
        sample.keep(rows)
        sample.set_limit(xp.minimum(sample.books["limit"], sample.books["spent"] + evaluations))
        return sample

    def restore(self, books: dict[str, np.ndarray], log: np.ndarray, stream: int) -> None:
        for name, column in books.items():
            self.books[name][:] = self.xp.asarray(column)
        self.log[: len(log)] = self.xp.asarray(log)
        self.logged[:] = len(log)
        self.stream = stream

    def grow_log(self) -> None:
        self.log = self.device.xp.concatenate([self.log, self.device.xp.empty_like(self.log)])
        self._bind()
