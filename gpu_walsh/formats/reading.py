"""What a reader of runs gives back."""

from dataclasses import dataclass

from gpu_walsh.data import Dataset

_MOST_NAMED = 5


@dataclass(frozen=True)
class Reading:
    datasets: list[Dataset]
    notes: list[str]
    """How the input was understood."""
    left_out: list[str]
    """What could not be used, and why."""


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
