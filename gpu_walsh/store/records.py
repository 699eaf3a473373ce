"""The files in records/. Batches are stored as they finish, and joined at the end."""

import hashlib
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from gpu_walsh.data import Instances, Runs, Source
from gpu_walsh.data.runs import ARRAYS, place_of
from gpu_walsh.data.snapshot import PER_RUN, Snapshot
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import UNFINISHED, writing
from gpu_walsh.problems import Trap
from gpu_walsh.problems.arrays import STATED_TOLERANCE
from gpu_walsh.store.manifest import Manifest

_SNAPSHOT = (*PER_RUN, "log")


class Damaged(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. Delete it, and repeat the command that made it.")


def _load(path: Path, needed: tuple[str, ...]) -> dict[str, Any]:
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as stored:
            return {name: stored[name] for name in {*needed, *stored}}
    except (ValueError, KeyError, EOFError, TokenError, TypeError, zipfile.BadZipFile):
        raise Damaged(path) from None


def _save(path: Path, arrays: Mapping[str, Any], durable: bool = False) -> None:
    with writing(path, "wb", durable) as file:
        np.savez(file, **arrays)


def _load_runs(path: Path, label: str) -> Runs:
    arrays = _load(path, ("maximize", *ARRAYS))
    return Runs(label, bool(arrays["maximize"]), **{name: arrays[name] for name in ARRAYS})


def _save_runs(path: Path, runs: Runs, durable: bool = False) -> None:
    _save(path, {name: getattr(runs, name) for name in ("maximize", *ARRAYS)}, durable)


def _tag(label: str) -> str:
    return hashlib.sha256(label.encode(errors="replace")).hexdigest()[:16]


class Records:
    """A finished algorithm's file is numbered by its place in the manifest. All other files are named by a tag of
    the label, so that they mean the same whatever the manifest says."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder / "records", manifest
        self._number = {label: number for number, label in enumerate(sorted(manifest.algorithms))}

    def _numbered(self, label: str) -> Path:
        return self.folder / f"runs-{self._number.get(label)}.npz"

    def _tagged(self, label: str) -> Path:
        return self.folder / f"joined-{_tag(label)}.npz"

    def _part(self, kind: str, runs: Runs | Snapshot) -> Path:
        return self.folder / f"{kind}-{_tag(runs.label)}-{runs.instance[0]}-{runs.repeat[0]}-{len(runs.instance)}.npz"

    def _parts(self, kind: str, label: str) -> list[Path]:
        found = list(self.folder.glob(f"{kind}-{_tag(label)}-*.npz"))
        if self.manifest.format == 1:
            found += self.folder.glob(f"{kind}-{self._number.get(label)}-*.npz")
        return found

    def finished(self, label: str) -> Runs | None:
        for path in (self._tagged(label), self._numbered(label)):
            if path.exists():
                return _load_runs(path, label)
        return None

    def batches(self, label: str) -> list[Runs]:
        """One that a power cut has damaged is passed over, and so made again."""
        found = []
        for path in self._parts("batch", label):
            with suppress(Damaged):
                found.append(_load_runs(path, label))
        return found

    def snapshots(self, label: str) -> list[Snapshot]:
        found = []
        for path in sorted(self._parts("state", label), key=lambda path: -path.stat().st_mtime_ns):
            with suppress(Damaged):
                arrays = _load(path, (*_SNAPSHOT, "stream", "layout", "parts"))
                state = [arrays[f"part{place}"] for place in range(int(arrays["parts"]))]
                plain = {name: arrays[name] for name in _SNAPSHOT}
                stream, layout = int(arrays["stream"]), str(arrays["layout"])
                found.append(Snapshot(label, **plain, stream=stream, layout=layout, state=state))
        return found

    def instances(self) -> Instances | None:
        """They are stored last, so None means that no command has finished."""
        path = self.folder / "instances.npz"
        if not path.exists():
            return None
        arrays = _load(path, ("name", "bits", "optimum", "source", "target", "mean", "bound"))
        return Instances(**arrays) if "number" in arrays else self._format_1_instances(arrays)

    def _format_1_instances(self, arrays: dict[str, Any]) -> Instances:
        """That format had no fingerprints, and a tolerance that grew with a function's constant."""
        key, found = self.manifest.key, Instances.named(arrays.pop("name"), **arrays)
        size = np.minimum(np.abs(found.optimum), np.abs(found.mean - found.bound))
        tolerance = np.where(found.source == Source.STATED, STATED_TOLERANCE * size, 0)
        target = found.optimum + np.sign(found.target - found.optimum) * tolerance
        fingerprint, parameters = found.fingerprint, key.problem
        if parameters["family"] == "trap" and parameters.get("shuffle") is False:  # Its instances are copies.
            fingerprint = fingerprint + Trap(int(found.bits[0]), int(str(parameters["k"]))).pool(1).fingerprint
        return replace(
            found,
            number=found.number + self.manifest.request.instances.start,
            tolerance=tolerance,
            target=target if key.target is None else found.target,
            fingerprint=fingerprint,
        )

    def save_batch(self, runs: Runs) -> None:
        _save_runs(self._part("batch", runs), runs)
        self._part("state", runs).unlink(missing_ok=True)

    def save_snapshot(self, snapshot: Snapshot) -> None:
        arrays = {name: getattr(snapshot, name) for name in (*_SNAPSHOT, "stream", "layout")}
        state = {f"part{place}": array for place, array in enumerate(snapshot.state)}
        _save(self._part("state", snapshot), arrays | state | {"parts": len(state)})

    def save_instances(self, instances: Instances) -> None:
        arrays = {field.name: getattr(instances, field.name) for field in fields(Instances)}
        _save(self.folder / "instances.npz", arrays, durable=True)

    def save_joined(self, runs: Runs) -> None:
        _save_runs(self._tagged(runs.label), runs, durable=True)

    def remove_numbers(self) -> None:
        """To be done before the manifest changes, since the numbers follow from it."""
        for label, number in self._number.items():
            if self._tagged(label).exists():
                self._numbered(label).unlink(missing_ok=True)
            elif self._numbered(label).exists():
                self._numbered(label).rename(self._tagged(label))
            for path in self.folder.glob(f"batch-{number}-*.npz"):
                path.rename(path.with_name(path.name.replace(f"-{number}-", f"-{_tag(label)}-", 1)))

    def give_numbers(self) -> None:
        for label in self._number:
            if self._tagged(label).exists():
                self._tagged(label).replace(self._numbered(label))

    def remove_parts(self, runs: Runs) -> None:
        """Those that these joined runs make needless. A larger experiment may have left snapshots of other runs."""
        for path in self._parts("batch", runs.label):
            path.unlink()
        for path in self._parts("state", runs.label):
            with suppress(Damaged):
                saved = _load(path, ("instance", "repeat"))
                if not np.isin(place_of(saved["instance"], saved["repeat"]), runs.places).all():
                    continue
            path.unlink()
        for path in self.folder.glob(f"*-{_tag(runs.label)}*{UNFINISHED}"):
            path.unlink()
