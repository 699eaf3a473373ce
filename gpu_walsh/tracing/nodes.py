"""What is known of an array while a step is recorded: its shape, its type, and how its values come about."""

import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gpu_walsh.devices.signature import DTYPES

RUNS = 1_000_003
"""The length of the runs' axis in a recording. No other axis is as long, so the two cannot be confused."""
CTYPES = {np.dtype(code): name for name, code in DTYPES.items()}


class Unfusable(BaseException):
    """The message says what the step does that cannot be recorded. A step's `except Exception` does not hide it."""

    latest = threading.local()
    """Its `raised` shows one that a bare `except` has hidden."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        Unfusable.latest.raised = message


class Literal(float):
    """A number that is written into a kernel's code. Any other is an argument, so that changing it compiles nothing."""


@dataclass(frozen=True, eq=False)
class Node:
    shape: tuple[int, ...]
    dtype: np.dtype

    def __post_init__(self) -> None:
        if self.dtype not in CTYPES:
            raise Unfusable(f"it makes an array of {self.dtype}. Use bool, int64, uint64 or float64")
        if RUNS in self.shape[1:]:
            raise Unfusable("it puts the runs on another axis than the first. Add [:, None] to a number per run")

    @property
    def per_run(self) -> bool:
        return self.shape[:1] == (RUNS,)


@dataclass(frozen=True, eq=False)
class Buffer(Node):
    """Memory in the run's frame. It is written once in a step, unless it is a memo."""

    memo: bool = False


@dataclass(frozen=True, eq=False)
class Given(Node):
    """A real array."""

    array: Any = field(repr=False)


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: Any


@dataclass(frozen=True, eq=False)
class Range(Node):
    """0, 1, 2, …"""


@dataclass(frozen=True, eq=False)
class Formula(Node):
    """C++ in which {0}, {1}, … are the operands, broadcast, and {T} is the result's type."""

    code: str
    operands: tuple[Node, ...]


class Along(NamedTuple):
    """An index into one axis: start + step · (the index on this axis of the view, if any)."""

    axis: int | None
    start: int = 0
    step: int = 1


@dataclass(frozen=True, eq=False)
class View(Node):
    source: Node
    indices: tuple["Along | Node", ...]
    """For each axis of the source. A node holds indices, and is broadcast to the view's shape."""


@dataclass(frozen=True, eq=False)
class Joined(Node):
    parts: tuple[Node, ...]
    axis: int


@dataclass(frozen=True, eq=False)
class Reduction(Node):
    """It is always written to a Buffer at once."""

    kind: str
    source: Node
    axis: int


def not_the_batchs_size(number: float) -> float:
    """A step that is recorded sees a stand-in for that size, which must not end up in its code."""
    if abs(number - RUNS) <= 1:
        raise Unfusable("it computes with the number of runs in its batch")
    return number
