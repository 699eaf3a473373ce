"""Drives one batch from start to end. It owns the budget, the records and the stopping."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from functools import partial

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.data.runs import Runs
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.devices.base import TensorError
from gpu_walsh.engine.batch import Batch, SplitBatch
from gpu_walsh.engine.conduct import Conduct
from gpu_walsh.engine.fusion import run_that_differs_alone
from gpu_walsh.engine.layout import UnknownPart, put_together, taken_apart
from gpu_walsh.engine.pacer import Pacer
from gpu_walsh.engine.resident import Resident
from gpu_walsh.engine.state import State, arrays_in, is_entangled, map_arrays
from gpu_walsh.engine.stepper import Stepper
from gpu_walsh.engine.task import Enough, Setting, Task, Watcher, named_failure
from gpu_walsh.errors import InputError
from gpu_walsh.tracing.nodes import Unfusable

SECONDS_BETWEEN_SAVES = 15.0
_WORK_PER_SAVE = 50  # A large state is saved less often, so that saving takes under 2% of the time.
_LOG_ROWS_PER_RUN = 24
_MOST_IDLE_STEPS = 10_000
_FIRST_LOOK = 100.0  # Steps. The inspector makes the beginnings of runs again anyway.
_BOOKS = ("spent", "limit", "best", "champion")


def drive(task: Task, setting: Setting, watcher: Watcher, conduct: Conduct | None) -> Runs:
    """Run a task whose functions have one length. A built-in algorithm has no `conduct` to watch."""
    capacity = len(task) * (_LOG_ROWS_PER_RUN + task.bits(setting) // 2) + 1024
    while True:
        with (
            setting.device.active(),
            Resident.of(setting.pool, setting.device).alone(),
            conduct.turn() if conduct else nullcontext() as watched,
            named_failure(task.label),
        ):
            attempt = _Drive(task, setting, capacity, watcher, conduct)
            with suppress(Enough):
                attempt.run(watched)
            if attempt.log_has_room():
                return attempt.records()
            capacity = 4 * attempt.logged  # Results are deterministic, so starting again loses only time.


def _checked_size(state: State, batch: Batch) -> int:
    """The state's bytes, once each array is known to have a row per run."""
    arrays = arrays_in(state).values()
    for array in arrays:
        if not batch.device.owns(array) or len(array) != batch.runs:
            raise TensorError(
                f"the state holds an array of shape {list(array.shape)}. Each must be a batch.xp array with "
                f"one row per run ({batch.runs}); keep shared tables in batch.constant."
            )
    return sum(array.nbytes for array in arrays)


def runs_so_far(task: Task, setting: Setting, books: Mapping[str, np.ndarray], log: np.ndarray) -> Runs:
    """The records in a ledger, which may be a saved one."""
    pool, resident = setting.pool, Resident.of(setting.pool, setting.device)
    # A run's rows are in order within the log, so a stable sort by run is enough.
    slots = log[:, 0].astype(np.min_scalar_type(len(task)))
    counts, order = np.bincount(slots, minlength=len(task)), np.argsort(slots, kind="stable")
    unsolved = books["best"] > resident.thresholds(setting.targets[task.functions], task.functions)
    return Runs(
        label=task.label,
        maximize=pool.maximize,
        instance=setting.numbers[task.functions],
        repeat=task.repeats,
        spent=books["spent"],
        converged=(books["spent"] == books["limit"]) & (books["limit"] < setting.limit) & unsolved,
        genome=books["champion"],
        start=ragged.starts(counts),
        evaluation=log[order, 1],
        value=resident.in_units(log[order, 2], np.repeat(pool.scale[task.functions], counts)),
    )


class _Drive:
    def __init__(self, task: Task, setting: Setting, capacity: int, watcher: Watcher, conduct: Conduct | None) -> None:
        pool, device = setting.pool, setting.device
        self.task, self.setting, self.watcher, self.host = task, setting, watcher, device.to_host
        self.resident, self.conduct = Resident.of(pool, device), conduct
        self.batch = Batch(
            device,
            self.resident,
            bits=task.bits(setting),
            functions=task.functions,
            keys=task.keys(setting),
            targets=self.resident.thresholds(setting.targets[task.functions], task.functions),
            budget=setting.budget,
            capacity=capacity + (2 * len(task.snapshot.log) if task.snapshot else 0),
            check=watcher.check,
            checks_units=bool(conduct and not conduct.is_pure and (pool.formula or (np.abs(pool.scale) != 1).any())),
            trusted=not conduct,
            on_budget=partial(setting.following.add, task.label),
        )
        if task.snapshot and task.snapshot.follows_budget:
            self.batch.on_budget()
        if setting.horizon:
            self.batch.set_limit(setting.limit)
        self.stepper = Stepper(task.algorithm, self.batch, fuses=conduct.fuses if conduct else True)
        self.books = {name: self.host(self.batch.books[name]).copy() for name in _BOOKS}
        """Of all the task's runs, as of the last time that they were closed."""
        self.elsewhere = 0
        """The evaluations of runs that have left the batch, less those made before this attempt."""
        self.next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
        self.steps, self.next_look = 0, _FIRST_LOOK

    def run(self, watched: Callable[[], None] | None) -> None:
        """Until all runs have ended, or the log of improvements has overflowed."""
        batch, stepper, memory_limit = self.batch, self.stepper, self.batch.device.memory_limit()
        state, before, pacer = self._begin(), np.zeros(len(batch.keys), np.int64), Pacer()
        if self.conduct and watched and not self.conduct.is_pure:
            state = self._watch(self.conduct, state)
            watched()
        while self.log_has_room():
            spent = self.host(batch.books["spent"]).copy()
            left = self.host(batch.books["limit"]) - spent
            going = np.flatnonzero(left)
            done = len(self.task) - float(left.sum(dtype=float)) / self.setting.budget
            self.watcher.report(done, self.elsewhere + int(spent.sum()))
            if self.resident.formula:  # A fault of the function's ends the work now, before it could be saved.
                self.resident.in_units(self.host(batch.books["best"]), np.ones(1))
            if not len(going):
                return self._look_again()
            if _checked_size(state, batch) > memory_limit and len(self.task) > 1:
                raise MemoryError
            if self.watcher.stopping:
                self._save(state)
                raise CancelledError
            if time.monotonic() > self.next_save:
                self._save(state)
            self.watcher.check()
            steps = pacer.next_stretch(float((spent - before)[going].mean()), int(left.max()), stepper.fused)
            if pacer.idle_steps > _MOST_IDLE_STEPS:
                raise InputError(f"Algorithm {self.task.label} evaluates nothing. Call ops.evaluate in its step.")
            before = spent
            if len(going) <= batch.runs * 15 // 16 and not stepper.fused and self._is_whole(state):
                self.elsewhere += int(spent.sum() - spent[going].sum())
                state, before = self._drop_all_but(going, state), spent[going]
            self._look_for_dependence(state, steps)
            state = stepper.advance(state, steps)
            if self.conduct and self.conduct.fuses is None:
                self.conduct.fuses = stepper.fuses

    def _begin(self) -> State:
        """The first state, or the saved one."""
        batch, saved = self.batch, self.task.snapshot
        if saved is not None:
            with suppress(UnknownPart):
                state = put_together(saved.layout, [batch.xp.asarray(array.copy()) for array in saved.state])
                if self.conduct:  # A user's start may set things up outside the state. It evaluates nothing here.
                    self.task.algorithm.start(batch.sample(batch.device.xp.arange(batch.runs), 0))
                self.books = {name: vars(saved)[name].copy() for name in _BOOKS}
                batch.restore(self.books, saved.log, saved.stream)
                batch.keep(batch.device.xp.asarray(np.flatnonzero(saved.held)))
                self.elsewhere = -int(saved.spent[saved.held].sum())
                return state
        return self.task.algorithm.start(batch)

    def _watch(self, conduct: Conduct, state: State) -> State:
        """Takes the first two steps unfused, and notes what each changes outside the state."""
        conduct.note(conduct.set_up)
        for changes in (conduct.cached, conduct.kept):
            _checked_size(state, self.batch)
            self.batch.restless = bool(conduct.cached or conduct.kept)
            state = self.stepper.call(state, 1)
            conduct.note(changes)
        self.batch.restless = bool(conduct.cached or conduct.kept)
        if conduct.kept:
            cause = f"it changes {conduct.kept[0]}, which is no part of its state. Return that in the state"
            self.stepper.give_up_fusing(Unfusable(cause))
        return self.stepper.stop_checking_units(state)

    def _look_again(self) -> None:
        """An unfused step can begin to change things at any time. Batches that ran side by side then start again."""
        if self.conduct and not self.stepper.fused and not self.batch.restless:
            self.conduct.note(self.conduct.kept)
            self.batch.restless = bool(self.conduct.kept)
            if self.batch.restless and self.conduct.overlapped:
                raise SplitBatch(len(self.task))

    def _look_for_dependence(self, state: State, steps: int) -> None:
        """Now and then, ever less often. A fused step cannot read another run's row."""
        self.steps += steps
        if self.conduct and not self.stepper.fused and self.steps >= self.next_look and self.batch.runs > 1:
            self.next_look = 1.5 * self.steps
            can_be_copied = self.conduct.is_pure and self._is_whole(state)
            if can_be_copied and (row := run_that_differs_alone(self.task.algorithm, self.batch, state)) is not None:
                place, self.next_look = int(self.host(self.batch.books["slot"])[row]), np.inf
                self.conduct.doubted.add((int(self.task.functions[place]), int(self.task.repeats[place])))

    def _is_whole(self, state: State) -> bool:
        """Whether a copy of the state holds all that the runs need."""
        return self.batch.trusted or not (self.batch.restless or is_entangled(state))

    def _drop_all_but(self, going: np.ndarray, state: State) -> State:
        self._close_books()
        rows = self.batch.device.xp.asarray(going)
        self.batch.keep(rows)
        return map_arrays(state, lambda array: array[rows])

    def log_has_room(self) -> bool:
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

    def _save(self, state: State) -> None:
        began, task = time.monotonic(), self.task
        self._look_again()
        if self.setting.save and self._is_whole(state):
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
                    follows_budget=task.label in self.setting.following,
                )
                self.setting.save(snapshot)
        self.next_save = time.monotonic() + max(SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * (time.monotonic() - began))

    def records(self) -> Runs:
        self._close_books()
        return runs_so_far(self.task, self.setting, self.books, self.host(self.batch.log[: self.logged]))
