"""Cuts tasks into batches that suit the device, and runs them side by side."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from itertools import islice

import numpy as np

from gpu_walsh.data.runs import Runs
from gpu_walsh.devices.cpu import host_memory
from gpu_walsh.engine.algorithm import Algorithm, is_black_box, is_fused
from gpu_walsh.engine.batch import SplitBatch
from gpu_walsh.engine.conduct import Conducts, tell
from gpu_walsh.engine.evaluate import probe_function
from gpu_walsh.engine.inspection import Inspector
from gpu_walsh.engine.resident import Resident, evaluator_of
from gpu_walsh.engine.task import Setting, Task
from gpu_walsh.errors import InputError

_WORTH_A_THREAD = 6_000_000  # Bytes of genomes times terms: about 400 runs on Kuri-Morales's pool.
_EVALUATIONS_WORTH_A_BATCH = 2**20
_STEPS_A_LAUNCH = 16  # A fused run costs Python about one step in this many.
_GRACE = 0.4  # Seconds that stopped batches get to reach the end of a step, and as many again to save it.
Progress = Callable[[float, int], None]
"""Told of each advance: how many runs' worth of work, and how many evaluations."""


def _footprint(task: Task, bits: int) -> int:
    return int(getattr(type(task.algorithm), "footprint", Algorithm.footprint)(task.algorithm, bits))


def _batch_size(task: Task, bits: int, setting: Setting) -> int:
    device = setting.device
    if is_black_box(task.algorithm):
        return 1  # It cannot be saved part-way, and may be slow.
    footprint = _footprint(task, bits)
    with device.active():
        fits = device.memory_limit() // (8 * footprint)
    # Long runs make smaller batches, so that finished work reaches the disk every few seconds.
    suits = min(device.batch_bytes // footprint, 256 * device.batch_bytes // setting.budget)
    # Very short ones make larger batches, since each batch costs Python some milliseconds.
    suits = max(suits, min(4 * suits, _EVALUATIONS_WORTH_A_BATCH // setting.budget))
    return max(1, min(fits, max(suits, device.least_batch)))


def _threads_worth(task: Task, setting: Setting) -> int:
    """How many threads this task could keep busy for longer than Python takes to launch its work."""
    pool = setting.pool
    terms = 10 + (len(pool.weights) + len(pool.links)) // len(pool)
    footprint = _footprint(task, task.bits(setting))
    steps = max(1, 8 * setting.budget // footprint // _STEPS_A_LAUNCH) if is_fused(task.algorithm) else 1
    return len(task) * footprint * terms * steps // _WORTH_A_THREAD


def _cut(task: Task, setting: Setting, size: int | None) -> Iterator[Task]:
    lengths = setting.pool.bits[task.functions]
    for bits in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == bits)
        pieces = -(-len(rows) // (size or _batch_size(task, bits, setting)))
        if size is None:
            wanted = pieces + -pieces % setting.device.workers
            pieces = max(pieces, min(len(rows), wanted, _threads_worth(task[rows], setting)))
        yield from (task[part] for part in np.array_split(rows, pieces))


class _Stop:
    """Asks the batches that are under way to end."""

    since = math.inf


class _Watcher:
    def __init__(self, stop: _Stop, progress: Progress | None) -> None:
        self._stop, self._progress = stop, progress
        self._done, self._evaluations = 0.0, 0

    @property
    def stopping(self) -> bool:
        return self._stop.since < math.inf

    def check(self) -> None:
        if self.stopping and time.monotonic() > self._stop.since + _GRACE:
            raise CancelledError

    def report(self, done: float, evaluations: int) -> None:
        if self._progress and not self.stopping:
            self._progress(done - self._done, evaluations - self._evaluations)
        self._done, self._evaluations = done, evaluations


def _side_by_side(pieces: list[Task], setting: Setting) -> int:
    """As many batches as the device has workers, unless single runs are so large that memory forbids it."""
    largest = max(_footprint(piece, piece.bits(setting)) for piece in pieces)
    return max(1, min(setting.device.workers, host_memory() // (4 * largest)))


def run_batches(
    tasks: Sequence[Task], setting: Setting, size: int | None = None, progress: Progress | None = None
) -> Generator[Runs, None, None]:
    """Each batch's runs, as it finishes. A batch that runs out of memory is halved and started again."""
    setting.device.expect([evaluator_of(setting.pool), "sample", "survive"])
    stop, small_batch = _Stop(), threading.Lock()
    ceilings: dict[str, int] = {}
    conducts, inspector = Conducts(), Inspector(setting)

    def work(task: Task) -> Runs:
        watcher, conduct = _Watcher(stop, progress), conducts.of(task.algorithm, task.bits(setting))
        while len(task) <= ceilings.get(task.label, len(task)):
            if watcher.stopping:
                raise CancelledError
            try:
                return inspector.run(task, watcher, conduct)
            except MemoryError:
                if len(task) == 1:
                    raise InputError(
                        f"One run of {task.label} does not fit in the memory of {setting.device.name}. "
                        "Use a smaller population or a shorter genome."
                    ) from None
                ceilings[task.label] = (len(task) + 1) // 2
            except SplitBatch as split:
                if split.reason:
                    tell(task.algorithm, "takes its runs one at a time", split.reason)
                if split.most_runs < len(task):
                    ceilings[task.label] = split.most_runs
            watcher.report(0, 0)
        return Runs.concatenate([work(task[: len(task) // 2]), work(task[len(task) // 2 :])])

    def take_turn(task: Task) -> Runs:
        """Small batches are mostly Python. Side by side they would only fight over the interpreter's lock."""
        with nullcontext() if _threads_worth(task, setting) else small_batch:
            return work(task)

    pieces = [piece for task in tasks for piece in _cut(task, setting, size)]
    if not pieces:
        return
    probe_function(setting.pool, setting.device)
    pieces.sort(key=lambda piece: not _threads_worth(piece, setting))
    workers = _side_by_side(pieces, setting)
    threads, waiting = ThreadPoolExecutor(workers), iter(pieces)
    running: set[Future[Runs]] = set()
    try:
        while running := running | {threads.submit(take_turn, p) for p in islice(waiting, 2 * workers - len(running))}:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for each in sorted(finished, key=lambda future: future.exception() is not None):
                yield each.result()
    finally:
        # A kernel cannot be interrupted. One that outlasts the grace is left to end in the background.
        stop.since = time.monotonic()
        late = wait([each for each in running if not each.cancel()], 2 * _GRACE).not_done
        if late and setting.pool.is_own_code and (formula := Resident.of(setting.pool, setting.device).formula):
            formula.halt(late)
        threads.shutdown(wait=False, cancel_futures=True)


def whole_task(label: str, algorithm: object, functions: int, repeats: range) -> Task:
    return Task(label, algorithm, np.repeat(np.arange(functions), len(repeats)), np.tile(repeats, functions))
