"""What the engine is asked to run, and how it keeps in touch with whoever asked."""

import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.devices.base import Device, TensorError
from gpu_walsh.engine.fusion import BrokenDemand
from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Setting:
    """What all the tasks on a pool share."""

    pool: Pool
    device: Device
    seed: int
    budget: int
    targets: np.ndarray
    """For each function, the value at which a run stops; NaN for none."""
    numbers: np.ndarray
    """For each function, its instance's number in the records."""
    save: Callable[[Snapshot], None] | None = None
    """Keeps the state of runs that are under way."""
    horizon: int | None = None
    """For a check: runs are cut off after so many evaluations, though they plan for the whole budget."""
    following: set[str] = field(default_factory=set)
    """It gathers the labels of the algorithms that have asked for their budget."""

    @property
    def limit(self) -> int:
        return min(self.budget, self.horizon or self.budget)


@dataclass(frozen=True)
class Task:
    """Runs of one algorithm: run i is repeat `repeats[i]` on the pool's function `functions[i]`."""

    label: str
    algorithm: Any
    """An Algorithm or a BlackBox."""
    functions: np.ndarray
    repeats: np.ndarray
    snapshot: Snapshot | None = None
    """Where these runs had got to."""

    def __len__(self) -> int:
        return len(self.functions)

    def __getitem__(self, rows: np.ndarray | slice) -> "Task":
        snapshot = self.snapshot and self.snapshot.take(np.arange(len(self))[rows])
        return replace(self, functions=self.functions[rows], repeats=self.repeats[rows], snapshot=snapshot)

    def bits(self, setting: Setting) -> int:
        """For runs on functions of one length."""
        return int(setting.pool.bits[self.functions[0]])

    def keys(self, setting: Setting) -> np.ndarray:
        """Each run's random numbers follow from the seed, the label, the instance and the repeat."""
        root = hashing.root_key(setting.seed, f"run/{self.label}")
        return hashing.draw(hashing.draw(root, setting.pool.instances[self.functions]), self.repeats)


class Enough(BaseException):
    """Raised by a watcher's `check` to end runs where they are, and get their records so far."""


class Watcher(Protocol):
    @property
    def stopping(self) -> bool:
        """Whether the work is to end at the next point where it can be saved."""

    def check(self) -> None:
        """Raises CancelledError once such a point has been awaited long enough."""

    def report(self, done: float, evaluations: int) -> None:
        """So far: the runs' worth of work that is done, and the evaluations."""


@contextmanager
def named_failure(label: str) -> Iterator[None]:
    """A fault in an algorithm's code is reported under its name, with the line."""
    try:
        yield
    except (MemoryError, CancelledError):
        raise
    except (Exception, SystemExit) as caught:
        error: BaseException = caught
        if isinstance(error, InputError) and not isinstance(error, TensorError):
            raise
        stack = traceback.extract_tb(error.__traceback__)
        if isinstance(error, BrokenDemand):
            error, stack = error.demand
        frames = [f for f in stack if f.name in ("start", "step", "optimize", "<lambda>")]
        frames = [f for f in frames if not Path(f.filename).is_relative_to(_PACKAGE)] or frames
        frames = [f for f in frames if Path(f.filename).name != "restarts.py"] or frames
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        kind = "" if isinstance(error, TensorError) else f"{type(error).__name__}: "
        raise InputError(f"Algorithm {label}{place}: {kind}{error}") from error
