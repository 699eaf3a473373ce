"""Cuts tasks into batches that suit the device, and runs them side by side."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.devices import Device, get_device
from gpu_walsh.engine.algorithm import Algorithm, check_algorithm, default_label, is_fused
from gpu_walsh.engine.black_box import BlackBox, drive_black_box
from gpu_walsh.engine.driver import Setting, Task, drive
from gpu_walsh.engine.records import Runs
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.problems.pool import MAX_FUNCTIONS, Pool

MAX_BUDGET = 10**12
MAX_REPEATS = 1_000_000
_WORTH_A_THREAD = 6_000_000  # Bytes of genomes times terms: about 400 runs on the first paper's pool.
_STEPS_A_LAUNCH = 16  # A fused run costs Python about one step in this many.
Progress = Callable[[float, int], None]
"""Told of each advance: how many runs' worth of work, and how many evaluations."""


def _footprint(task: Task, bits: int) -> int:
    return int(getattr(type(task.algorithm), "footprint", Algorithm.footprint)(task.algorithm, bits))


def _batch_size(task: Task, bits: int, setting: Setting) -> int:
    device = setting.device
    if hasattr(task.algorithm, "optimize"):
        return max(1, 2**18 // setting.budget)
    footprint = _footprint(task, bits)
    with device.active():
        fits = device.memory_limit() // (8 * footprint)
    # Long runs make smaller batches, so that finished work reaches the disk every few seconds.
    suits = min(device.batch_bytes // footprint, 256 * device.batch_bytes // setting.budget)
    return max(1, min(fits, max(suits, device.least_batch)))


def _threads_worth(task: Task, setting: Setting) -> int:
    """How many threads this task could keep busy for longer than Python takes to launch its work."""
    pool = setting.pool
    terms = 10 + (len(pool.weights) + len(pool.links)) // len(pool)
    footprint = _footprint(task, int(pool.bits[task.functions[0]]))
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


def run_batches(
    tasks: Sequence[Task], setting: Setting, size: int | None = None, progress: Progress | None = None
) -> Iterator[Runs]:
    """Each batch's runs, as it finishes. A batch that runs out of memory is halved and started again."""
    stop, small_batch = threading.Event(), threading.Lock()
    ceilings: dict[str, int] = {}

    def work(task: Task) -> Runs:
        told = [0.0, 0]

        def report(done: float, evaluations: int) -> None:
            if stop.is_set():
                raise CancelledError
            if progress:
                progress(done - told[0], evaluations - int(told[1]))
            told[:] = done, evaluations

        if len(task) <= ceilings.get(task.label, len(task)):
            try:
                return (drive_black_box if hasattr(task.algorithm, "optimize") else drive)(task, setting, report)
            except MemoryError:
                if len(task) == 1:
                    raise InputError(
                        f"One run of {task.label} does not fit in the memory of {setting.device.name}. "
                        "Use a smaller population or a shorter genome."
                    ) from None
                ceilings[task.label] = (len(task) + 1) // 2
                report(0, 0)
        return Runs.concatenate([work(task[: len(task) // 2]), work(task[len(task) // 2 :])])

    def take_turn(task: Task) -> Runs:
        """Small batches are mostly Python. Side by side they would only fight over the interpreter's lock."""
        with nullcontext() if _threads_worth(task, setting) else small_batch:
            return work(task)

    pieces = [piece for task in tasks for piece in _cut(task, setting, size)]
    pieces.sort(key=lambda piece: not _threads_worth(piece, setting))
    with ThreadPoolExecutor(setting.device.workers) as threads:
        try:
            for finished in as_completed([threads.submit(take_turn, piece) for piece in pieces]):
                yield finished.result()
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)


def whole_task(label: str, algorithm: Algorithm | BlackBox, functions: int, repeats: range) -> Task:
    check_algorithm(algorithm, label)
    return Task(label, algorithm, np.repeat(np.arange(functions), len(repeats)), np.tile(repeats, functions))


def certain_optimum(pool: Pool) -> np.ndarray:
    """For each function, a value that no string beats. Stopping there loses nothing."""
    return np.where(pool.exact, pool.optimum, pool.bound)


def run(
    algorithm: Algorithm | BlackBox,
    pool: Pool,
    evaluations: int = 7_550,
    *,
    seed: int = 0,
    device: str | Device = "auto",
    repeats: int = 1,
    target: ArrayLike | Literal["optimum"] | None = "optimum",
    label: str | None = None,
    batch: int | None = None,
    threads: int | None = None,
) -> Runs:
    """Run an algorithm `repeats` times on each function, with a budget of `evaluations` a run.

    A run stops early at its `target`: an exact optimum by default, or one value, or one per function.
    With None, every run uses its whole budget. Results depend on `seed` and `label`, and never on
    `device`, `batch` or `threads`.
    """
    repeats = whole_number("repeats", repeats, 1, min(MAX_REPEATS, MAX_FUNCTIONS // len(pool)))
    task = whole_task(label or default_label(algorithm), algorithm, len(pool), range(repeats))
    budget = whole_number("evaluations", evaluations, 1, MAX_BUDGET)
    size = None if batch is None else whole_number("batch", batch, 1, MAX_FUNCTIONS)
    try:
        optimum = isinstance(target, str) and target == "optimum"
        goals = certain_optimum(pool) if optimum else np.broadcast_to(np.array(target, float), len(pool))
    except ValueError:
        raise InputError('target must be "optimum", None, one number or one per function.') from None
    setting = Setting(pool, get_device(device, threads), seed, budget, goals)
    return Runs.concatenate(list(run_batches([task], setting, size)))
