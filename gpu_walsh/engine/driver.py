"""Drives one batch from start to end. It owns the budget, the records and the stopping."""

import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.devices.base import Device, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.records import Runs
from gpu_walsh.engine.resident import Resident
from gpu_walsh.engine.state import checked_size, map_arrays
from gpu_walsh.engine.stepper import Stepper
from gpu_walsh.errors import InputError
from gpu_walsh.problems.fixed_point import threshold
from gpu_walsh.problems.pool import Pool

_LOG_ROWS_PER_RUN = 24
_MOST_IDLE_STEPS = 10_000
_STRETCH = 0.02  # The seconds of fused steps that are worth a reading of the books.


@dataclass(frozen=True)
class Task:
    """Runs of one algorithm: run i is repeat `repeats[i]` on the pool's function `functions[i]`."""

    label: str
    algorithm: Any
    """An Algorithm or a BlackBox."""
    functions: np.ndarray
    repeats: np.ndarray

    def __len__(self) -> int:
        return len(self.functions)

    def __getitem__(self, rows: np.ndarray | slice) -> "Task":
        return replace(self, functions=self.functions[rows], repeats=self.repeats[rows])

    def keys(self, setting: "Setting") -> np.ndarray:
        """Each run's random numbers follow from the seed, the label, the instance and the repeat."""
        root = hashing.root_key(setting.seed, f"run/{self.label}")
        return hashing.draw(hashing.draw(root, setting.pool.instances[self.functions]), self.repeats)


@dataclass(frozen=True)
class Setting:
    """What all the tasks on a pool share."""

    pool: Pool
    device: Device
    seed: int
    budget: int
    targets: np.ndarray
    """For each function, the value at which a run stops; NaN for none."""


class _LogFull(Exception):
    pass


@contextmanager
def named_failure(label: str) -> Iterator[None]:
    """A fault in an algorithm's code is reported under its name, with the line."""
    try:
        yield
    except (MemoryError, CancelledError, _LogFull):
        raise
    except Exception as error:
        if isinstance(error, InputError) and not isinstance(error, TensorError):
            raise
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name in ("start", "step", "optimize")]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        kind = "" if isinstance(error, TensorError) else f"{type(error).__name__}: "
        raise InputError(f"Algorithm {label}{place}: {kind}{error}") from error


def drive(task: Task, setting: Setting, report: Callable[[float, int], None]) -> Runs:
    """Run a task whose functions have one length. `report` gets the runs' worth done, and the evaluations."""
    capacity = len(task) * (_LOG_ROWS_PER_RUN + int(setting.pool.bits[task.functions[0]]) // 2) + 1024
    while True:
        try:
            with setting.device.active(), named_failure(task.label):
                return _Drive(task, setting, capacity, report).run()
        except _LogFull as full:  # Results are deterministic, so starting again loses only time.
            capacity = 4 * full.args[0]


class _Drive:
    def __init__(self, task: Task, setting: Setting, capacity: int, report: Callable[[float, int], None]) -> None:
        pool, device = setting.pool, setting.device
        self.task, self.setting, self.report, self.host = task, setting, report, device.to_host
        self.thresholds = threshold(setting.targets[task.functions], pool.scale[task.functions])
        self.batch = Batch(
            device,
            Resident.of(pool, device),
            bits=int(pool.bits[task.functions[0]]),
            functions=task.functions,
            keys=task.keys(setting),
            targets=self.thresholds,
            budget=setting.budget,
            capacity=capacity,
        )
        self.final = {name: self.host(self.batch.books[name]).copy() for name in ("spent", "best", "champion")}

    def run(self) -> Runs:
        batch, algorithm = self.batch, self.task.algorithm
        state = algorithm.start(batch)
        steps, idle, dropped, before = 1, 0, 0, np.zeros(batch.runs, np.int64)
        stepper, patience, began = Stepper(algorithm, batch), 1, -np.inf
        memory_limit = batch.device.memory_limit()
        while True:
            spent = self.host(batch.books["spent"]).copy()
            left = self.host(batch.books["limit"]) - spent
            going = np.flatnonzero(left)
            self._check_log()
            done = len(self.task) - float(left.sum(dtype=float)) / self.setting.budget
            report = partial(self.report, done, dropped + int(spent.sum()))
            report()
            if not len(going):
                self._close_books()
                return self._records()
            if checked_size(state, batch) > memory_limit and len(self.task) > 1:
                raise MemoryError

            # The books are read about every 1,000 evaluations a run, and no later than the budget's end. Fused
            # steps can be so quick that reading would be most of the work, and then it is done less often.
            if stepper.fused:
                patience = int(np.clip(patience * min(4, _STRETCH / (time.perf_counter() - began)), 1, 2**16))
            pace = (spent - before)[going].mean() / steps
            idle = 0 if pace else idle + steps
            if idle > _MOST_IDLE_STEPS:
                raise InputError(f"Algorithm {self.task.label} evaluates nothing. Call ops.evaluate in its step.")
            most = min(32 * patience, 2 * patience * steps + 2)
            steps = int(np.clip(np.ceil(min(1000 * patience, left.max()) / max(pace, 1)), 1, most))
            before = spent
            if len(going) <= batch.runs * 15 // 16 and not (stepper.fused and batch.device.skips_ended_runs):
                self._close_books()
                dropped += int(spent.sum() - spent[going].sum())
                rows, before = batch.xp.asarray(going), spent[going]
                state = map_arrays(state, lambda array, rows=rows: array[rows])  # type: ignore[misc]
                batch.keep(rows)
            began = time.perf_counter()
            state = stepper.advance(state, steps, report)

    def _check_log(self) -> None:
        logged = int(self.host(self.batch.logged)[0])
        if logged > len(self.batch.log):
            raise _LogFull(logged)
        if logged > len(self.batch.log) // 2:
            self.batch.grow_log()

    def _close_books(self) -> None:
        slots = self.host(self.batch.books["slot"])
        for name, column in self.final.items():
            column[slots] = self.host(self.batch.books[name])

    def _records(self) -> Runs:
        task, pool, batch = self.task, self.setting.pool, self.batch
        # A run's rows are in order within the log, so a stable sort by run is enough.
        log = self.host(batch.log[: int(self.host(batch.logged)[0])])
        slots = log[:, 0].astype(np.min_scalar_type(len(task)))
        counts, order = np.bincount(slots, minlength=len(task)), np.argsort(slots, kind="stable")
        spent = self.final["spent"]
        return Runs(
            label=task.label,
            maximize=pool.maximize,
            instance=pool.instances[task.functions],
            repeat=task.repeats,
            spent=spent,
            converged=(spent < self.setting.budget) & (self.final["best"] > self.thresholds),
            genome=self.final["champion"],
            start=ragged.starts(counts),
            evaluation=log[order, 1],
            value=log[order, 2] / np.repeat(pool.scale[task.functions], counts) + 0.0,
        )
