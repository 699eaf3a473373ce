"""Drives one batch from start to end. It owns the budget, the records and the stopping."""

import time
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.engine.algorithm import is_built_in
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.layout import UnknownPart, put_together, taken_apart
from gpu_walsh.engine.pacer import Pacer
from gpu_walsh.engine.resident import Resident
from gpu_walsh.engine.state import checked_size, map_arrays
from gpu_walsh.engine.stepper import Stepper
from gpu_walsh.engine.task import Setting, Task, Watcher, named_failure
from gpu_walsh.errors import InputError
from gpu_walsh.study.runs import Runs
from gpu_walsh.study.snapshot import Snapshot

SECONDS_BETWEEN_SAVES = 15.0
_WORK_PER_SAVE = 50  # A large state is saved less often, so that saving takes under 2% of the time.
_LOG_ROWS_PER_RUN = 24
_MOST_IDLE_STEPS = 10_000
_BOOKS = ("spent", "limit", "best", "champion")


def drive(task: Task, setting: Setting, watcher: Watcher) -> Runs:
    """Run a task whose functions have one length."""
    capacity = len(task) * (_LOG_ROWS_PER_RUN + int(setting.pool.bits[task.functions[0]]) // 2) + 1024
    while True:
        with setting.device.active(), Resident.of(setting.pool, setting.device).alone(), named_failure(task.label):
            attempt = _Drive(task, setting, capacity, watcher)
            if attempt.run():
                return attempt.records()
            capacity = 4 * attempt.logged  # Results are deterministic, so starting again loses only time.


class _Drive:
    def __init__(self, task: Task, setting: Setting, capacity: int, watcher: Watcher) -> None:
        pool, device = setting.pool, setting.device
        self.task, self.setting, self.watcher, self.host = task, setting, watcher, device.to_host
        self.resident = Resident.of(pool, device)
        self.thresholds = self.resident.thresholds(setting.targets[task.functions], task.functions)
        self.batch = Batch(
            device,
            self.resident,
            bits=int(pool.bits[task.functions[0]]),
            functions=task.functions,
            keys=task.keys(setting),
            targets=self.thresholds,
            budget=setting.budget,
            capacity=capacity + (2 * len(task.snapshot.log) if task.snapshot else 0),
            check=watcher.check,
            checks_units=not is_built_in(task.algorithm)
            and not task.snapshot
            and bool(pool.formula or (np.abs(pool.scale) != 1).any()),
        )
        self.books = {name: self.host(self.batch.books[name]).copy() for name in _BOOKS}
        """Of all the task's runs, as of the last time that they were closed."""
        self.elsewhere = 0
        """The evaluations of runs that have left the batch, less those made before this attempt."""
        self.next_save = time.monotonic() + SECONDS_BETWEEN_SAVES

    def run(self) -> bool:
        """False if the log of improvements has overflowed."""
        batch, memory_limit = self.batch, self.batch.device.memory_limit()
        state, before = self._begin()
        stepper, pacer = Stepper(self.task.algorithm, batch), Pacer()
        while self._log_has_room():
            spent = self.host(batch.books["spent"]).copy()
            left = self.host(batch.books["limit"]) - spent
            going = np.flatnonzero(left)
            done = len(self.task) - float(left.sum(dtype=float)) / self.setting.budget
            self.watcher.report(done, self.elsewhere + int(spent.sum()))
            if self.resident.formula:  # A fault of the function's ends the work now, before it could be saved.
                self.resident.in_units(self.host(batch.books["best"]), np.ones(1))
            if not len(going):
                return True
            if checked_size(state, batch) > memory_limit and len(self.task) > 1:
                raise MemoryError
            if self.watcher.stopping:
                self._save(state)
                raise CancelledError
            if time.monotonic() > self.next_save:
                self._save(state)
            steps = pacer.next_stretch(float((spent - before)[going].mean()), int(left.max()), stepper.fused)
            if pacer.idle_steps > _MOST_IDLE_STEPS:
                raise InputError(f"Algorithm {self.task.label} evaluates nothing. Call ops.evaluate in its step.")
            before = spent
            if len(going) <= batch.runs * 15 // 16 and not stepper.fused:
                self.elsewhere += int(spent.sum() - spent[going].sum())
                state, before = self._drop_all_but(going, state), spent[going]
            state = stepper.advance(state, steps)
        return False

    def _begin(self) -> tuple[Any, np.ndarray]:
        """The first state, or the saved one, and the evaluations that its runs are taken to have made before it."""
        batch, saved = self.batch, self.task.snapshot
        if saved is not None:
            with suppress(UnknownPart):
                state = put_together(saved.layout, [batch.xp.asarray(array.copy()) for array in saved.state])
                self.books = {name: getattr(saved, name).copy() for name in _BOOKS}
                batch.restore(self.books, saved.log, saved.stream)
                batch.keep(batch.xp.asarray(np.flatnonzero(saved.held)))
                self.elsewhere = -int(saved.spent[saved.held].sum())
                return state, np.zeros(batch.runs, np.int64)
        return self.task.algorithm.start(batch), np.zeros(batch.runs, np.int64)

    def _drop_all_but(self, going: np.ndarray, state: Any) -> Any:
        self._close_books()
        rows = self.batch.xp.asarray(going)
        self.batch.keep(rows)
        return map_arrays(state, lambda array: array[rows])

    def _log_has_room(self) -> bool:
        self.logged, room = int(self.host(self.batch.logged)[0]), len(self.batch.log)
        if room // 2 < self.logged <= room:
            self.batch.grow_log()
        return self.logged <= room

    def _close_books(self) -> np.ndarray:
        """Gives the positions in the task of the runs that are still in the batch."""
        slots = self.host(self.batch.books["slot"])
        for name, column in self.books.items():
            column[slots] = self.host(self.batch.books[name])
        return slots

    def _save(self, state: Any) -> None:
        began, task = time.monotonic(), self.task
        if self.setting.save:
            with suppress(UnknownPart):
                layout, arrays = taken_apart(state)
                held = np.zeros(len(task), bool)
                held[self._close_books()] = True
                snapshot = Snapshot(
                    label=task.label,
                    instance=self.setting.numbers[task.functions],
                    repeat=task.repeats,
                    **self.books,
                    held=held,
                    log=self.host(self.batch.log[: self.logged]),
                    stream=self.batch.stream,
                    layout=layout,
                    state=[self.host(array) for array in arrays],
                )
                self.setting.save(snapshot)
        self.next_save = time.monotonic() + max(SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * (time.monotonic() - began))

    def records(self) -> Runs:
        task, pool = self.task, self.setting.pool
        self._close_books()
        # A run's rows are in order within the log, so a stable sort by run is enough.
        log = self.host(self.batch.log[: self.logged])
        slots = log[:, 0].astype(np.min_scalar_type(len(task)))
        counts, order = np.bincount(slots, minlength=len(task)), np.argsort(slots, kind="stable")
        spent = self.books["spent"]
        return Runs(
            label=task.label,
            maximize=pool.maximize,
            instance=self.setting.numbers[task.functions],
            repeat=task.repeats,
            spent=spent,
            converged=(spent < self.setting.budget) & (self.books["best"] > self.thresholds),
            genome=self.books["champion"],
            start=ragged.starts(counts),
            evaluation=log[order, 1],
            value=self.resident.in_units(log[order, 2], np.repeat(pool.scale[task.functions], counts)),
        )
