"""Finished batches on their way to the store and the analysis. A thread takes them while the next ones run."""

import queue
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gpu_walsh.allocator import return_freed_memory
from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.abridging import Abridger
from gpu_walsh.store.memory import Store

SECONDS_TO_GATHER = 0.25  # Batches that end within this time share a file,
_MOST_RECORDS = 2**19  # unless they have so many improvements.
_MOST_WAITING = 16


class _Arrival(NamedTuple):
    runs: Runs
    instances: Instances
    follows_budget: bool


class Intake:
    def __init__(self, store: Store, abridge: Abridger | None) -> None:
        self._store, self._abridge = store, abridge
        self._waiting: queue.Queue[_Arrival | None] = queue.Queue(_MOST_WAITING)
        self._kept: defaultdict[str, list[Runs]] = defaultdict(list)
        self._work: Future[None] = Future()

    def keep(self, runs: Runs, instances: Instances | None) -> None:
        """For the analysis alone."""
        if self._abridge and instances and ((rows := instances.rows_of(runs.instance)) >= 0).all():
            runs = self._abridge(runs, instances.target[rows])
        self._kept[runs.label].append(runs)

    def joined(self, label: str) -> Runs:
        """All that was kept of one algorithm. Abridged runs are many, so then memory is handed back on the way."""
        if self._abridge:
            return_freed_memory()
        runs = Runs.concatenate(self._kept.pop(label))
        if self._abridge:
            return_freed_memory()
        return runs

    def add(self, runs: Runs, instances: Instances, follows_budget: bool) -> None:
        """For the store too. An error in saving earlier ones is raised here."""
        self._put(_Arrival(runs, instances, follows_budget))

    def _put(self, arrival: _Arrival | None) -> None:
        while not self._work.done():
            with suppress(queue.Full):
                return self._waiting.put(arrival, timeout=0.05)
        self._work.result()

    @contextmanager
    def running(self) -> Iterator[None]:
        """At the end all that was added has been saved, even if the work within was interrupted."""
        with ThreadPoolExecutor(1) as thread:
            self._work = thread.submit(self._take_all)
            try:
                yield
            finally:
                self._put(None)
        self._work.result()

    def _take_all(self) -> None:
        while first := self._waiting.get():
            arrivals, records, end = [first], len(first.runs.value), time.monotonic() + SECONDS_TO_GATHER
            arrival: _Arrival | None = first
            with suppress(queue.Empty):
                while records < _MOST_RECORDS and (
                    arrival := self._waiting.get(timeout=max(0, end - time.monotonic()))
                ):
                    arrivals.append(arrival)
                    records += len(arrival.runs.value)
            self._take(arrivals)
            if arrival is None:
                return

    def _take(self, arrivals: list[_Arrival]) -> None:
        for label in dict.fromkeys(each.runs.label for each in arrivals):
            own = [each for each in arrivals if each.runs.label == label]
            runs = Runs.concatenate([each.runs for each in own])
            self._store.save_runs(runs, any(each.follows_budget for each in own))
            for each in own:
                self.keep(each.runs, each.instances)
