"""The results folder (docs/results.md). Batches are stored as they finish, and joined at the end."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from gpu_walsh.engine.records import ARRAYS, Runs
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import read_json, write_json, writing
from gpu_walsh.study import Instances

FORMAT = 1
MANIFEST, SWEEP_MANIFEST = "experiment.json", "sweep.json"
_WRITTEN = ("config.yaml", "records", "summary.json", "report.txt", "figures", "runs.csv", "ioh", "tables.tex", "terms")


def differing_keys(a: Any, b: Any, prefix: str = "") -> list[str]:
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return [prefix.rstrip(".")] * (a != b)
    return [
        key
        for name in sorted(a.keys() | b.keys())
        for key in differing_keys(a.get(name), b.get(name), f"{prefix}{name}.")
    ]


def read_manifest(path: Path) -> dict[str, Any]:
    manifest = read_json(path)
    if not isinstance(manifest, dict) or not {"format", "identity"} <= manifest.keys():
        raise InputError(f"{path} was not written by gpu-walsh. Name another folder.")
    if manifest["format"] != FORMAT:
        raise InputError(f"{path} has format {manifest['format']}, and this version reads {FORMAT}. Upgrade gpu-walsh.")
    return manifest


@contextmanager
def claim(folder: Path, identity: dict[str, Any], name: str = MANIFEST, **details: Any) -> Iterator[None]:
    """Hold a folder for one experiment. It must be new to gpu-walsh, or hold this same experiment."""
    advice = "Nothing in it was changed. Name another folder"
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is writing to {folder}. Wait for it, or name another folder.") from None
    try:
        if (folder / name).exists():
            if changed := differing_keys(read_manifest(folder / name)["identity"], identity):
                raise InputError(
                    f"{folder} holds a different experiment (it differs in {', '.join(changed[:6])}). "
                    f"{advice}, or repeat the first command to resume it."
                )
        elif present := [
            each for each in (*_WRITTEN, "sweep.csv", MANIFEST, SWEEP_MANIFEST) if (folder / each).exists()
        ]:
            raise InputError(f"{folder} already holds {present[0]}, from something else. {advice}.")
        else:
            write_json(folder / name, {"format": FORMAT, "identity": identity, **details})
        yield
    finally:
        lock.release()


class _Damaged(InputError):
    pass


def _load(path: Path, names: tuple[str, ...]) -> dict[str, Any]:
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as stored:
            return {name: stored[name] for name in names}
    except (ValueError, KeyError, EOFError, TokenError, zipfile.BadZipFile):
        raise _Damaged(f"{path} is damaged. Delete it, and repeat the command that made it.") from None


class Records:
    """The records in a results folder. Files are named by each label's place in the sorted labels."""

    def __init__(self, folder: Path, labels: Mapping[str, Any]) -> None:
        self.folder = folder / "records"
        self._number = {label: number for number, label in enumerate(sorted(labels))}

    def _save(self, name: str, arrays: dict[str, Any], durable: bool = False) -> None:
        with writing(self.folder / f"{name}.npz", "wb", durable) as file:
            np.savez(file, **arrays)

    def _save_runs(self, name: str, runs: Runs, durable: bool = False) -> None:
        self._save(name, {key: getattr(runs, key) for key in ("maximize", *ARRAYS)}, durable)

    def _batches(self, label: str) -> list[Path]:
        return sorted(self.folder.glob(f"batch-{self._number[label]}-*.npz"))

    def save_batch(self, runs: Runs) -> None:
        self._save_runs(f"batch-{self._number[runs.label]}-{runs.instance[0]}-{runs.repeat[0]}", runs)

    def save_joined(self, runs: Runs) -> None:
        if not (self.folder / f"runs-{self._number[runs.label]}.npz").exists():
            self._save_runs(f"runs-{self._number[runs.label]}", runs, durable=True)
        for path in self._batches(runs.label):
            path.unlink()

    def load(self, label: str, repair: bool = False) -> list[Runs]:
        """All that is stored of one algorithm. `repair` drops batches that a power cut has damaged."""
        joined, parts = self.folder / f"runs-{self._number[label]}.npz", []
        for path in [joined] if joined.exists() else self._batches(label):
            try:
                arrays = _load(path, ("maximize", *ARRAYS))
                parts.append(Runs(label, bool(arrays.pop("maximize")), **arrays))
            except _Damaged:
                if not repair or path == joined:
                    raise
                path.unlink()
        return parts

    def save_instances(self, instances: Instances) -> None:
        self._save("instances", {f.name: getattr(instances, f.name) for f in fields(Instances)})

    def load_instances(self) -> Instances | None:
        """They are stored last, so None means that the experiment has not finished."""
        path = self.folder / "instances.npz"
        return Instances(**_load(path, tuple(f.name for f in fields(Instances)))) if path.exists() else None
