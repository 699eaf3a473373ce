"""All that a run depends on, besides its algorithm, its instance and its repeat."""

from dataclasses import dataclass
from typing import TypeAlias

from gpu_walsh.study.arena import Json

Identity: TypeAlias = dict[str, Json]

RESULTS_VERSION = 1
"""Raised by any change that gives one seed other runs, so that old and new batches are never mixed."""


@dataclass(frozen=True)
class Key:
    experiment: str
    """A comparison stops at a stated optimum, and a characterization runs on."""
    problem: Identity
    seed: int
    budget: int
    target: float | None
    results_version: int = RESULTS_VERSION


def differing_keys(a: Json, b: Json, prefix: str = "") -> list[str]:
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return [] if a == b else [prefix.rstrip(".")]
    names = sorted(a.keys() | b.keys())
    return [key for name in names for key in differing_keys(a.get(name), b.get(name), f"{prefix}{name}.")]
