"""Work for a device, with its arguments checked and turned into integers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

ALIGNMENT = 64
STREAMS_PER_STEP = 2**24

Replay: TypeAlias = Callable[[int, int], Iterator[None]]
"""replay(stream, steps) takes every run through an even number of steps, and yields now and then."""


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


class Launch(NamedTuple):
    file: str
    name: str
    runs: int
    scratch_bytes: int
    stream: int
    values: list[int]
    in_frame: tuple[int, ...] = ()
    """Which of the values are offsets in a run's frame, and not addresses."""


class Window(NamedTuple):
    """An array that lies in the frame: memory that a run has to itself while it is taken through its steps."""

    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        return 0, *(self.dtype.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(1, self.ndim))


class StatePart(NamedTuple):
    """One of the state's arrays. A run's slice is copied into the frame before its steps, and back after them."""

    address: int
    size: int
    offset: int
    changes: bool


@dataclass(frozen=True)
class Program:
    """A recorded step. The state passes back and forth between two places in the frame, so steps come in two kinds."""

    even: list[Launch]
    odd: list[Launch]
    frame_bytes: int
    state: list[StatePart]
    memos: list[int]
    """Offsets of words that must be 0 before a run's first step."""
    spent: int
    limit: int
    """The addresses of those two columns of the ledger."""

    @property
    def runs(self) -> int:
        return self.even[0].runs

    @property
    def scratch_bytes(self) -> int:
        return max(launch.scratch_bytes for launch in self.even)
