"""Runs, instances and snapshots as .npz files. They are read without pickle."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.runs import ARRAYS, place_of
from gpu_walsh.data.snapshot import PER_RUN, Snapshot
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import writing

_SNAPSHOT = (*PER_RUN, "log")
_COUNTS = ("instance", "repeat", "spent", "start", "evaluation", "number", "bits")
"""These are stored in the narrowest type that holds them."""


class Damaged(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. Delete it, and repeat the command that made it.")


def load(path: Path, needed: tuple[str, ...], others: bool = True) -> dict[str, np.ndarray]:
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as stored:
            found = {name: stored[name] for name in {*needed, *(stored if others else ())}}
            return {name: own.astype(np.int64, copy=False) if name in _COUNTS else own for name, own in found.items()}
    except (ValueError, KeyError, EOFError, TokenError, TypeError, zipfile.BadZipFile):
        raise Damaged(path) from None


def _narrow(counts: np.ndarray) -> np.ndarray:
    least, most = int(counts.min(initial=0)), int(counts.max(initial=0))
    return counts.astype(np.min_scalar_type(min(least, -most - 1) if least < 0 else most))


def _save(path: Path, arrays: Mapping[str, Any]) -> None:
    narrow: dict[str, Any] = {name: _narrow(own) if name in _COUNTS else own for name, own in arrays.items()}
    with writing(path, "wb") as file:
        np.savez(file, **narrow)


def load_places(path: Path) -> np.ndarray:
    arrays = load(path, ("instance", "repeat"), others=False)
    return place_of(arrays["instance"], arrays["repeat"])


def load_runs(path: Path, label: str) -> Runs:
    arrays = load(path, ("maximize", *ARRAYS), others=False)
    return Runs(label, bool(arrays.pop("maximize")), **arrays)


def save_runs(path: Path, runs: Runs) -> None:
    _save(path, {name: vars(runs)[name] for name in ("label", "maximize", *ARRAYS)})


def load_snapshot(path: Path, label: str) -> Snapshot:
    arrays = load(path, (*_SNAPSHOT, "stream", "layout", "parts"))
    state = [arrays[f"part{place}"] for place in range(int(arrays["parts"]))]
    plain = {name: arrays[name] for name in _SNAPSHOT}
    follows = bool(arrays.get("follows_budget", True))
    return Snapshot(
        label, **plain, stream=int(arrays["stream"]), layout=str(arrays["layout"]), state=state, follows_budget=follows
    )


def save_snapshot(path: Path, snapshot: Snapshot) -> None:
    arrays = {name: vars(snapshot)[name] for name in (*_SNAPSHOT, "stream", "layout", "follows_budget")}
    state = {f"part{place}": array for place, array in enumerate(snapshot.state)}
    _save(path, arrays | state | {"parts": len(state)})


def instances_from(arrays: dict[str, np.ndarray]) -> Instances:
    count = len(arrays["number"])
    return Instances(**{name: np.broadcast_to(column, count) for name, column in arrays.items()}).compact()


def save_instances(path: Path, instances: Instances) -> None:
    """A column that is the same throughout is stored as one value."""
    _save(path, {name: own[:1] if own.strides == (0,) else own for name, own in instances.columns.items()})
