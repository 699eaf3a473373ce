"""A results folder as a store. Nothing in it changes until there are runs to keep."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.held import Held
from gpu_walsh.data.runs import place_of
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.formats.atomic import UNFINISHED
from gpu_walsh.options import Kind
from gpu_walsh.store import arrays
from gpu_walsh.store.admitting import admitted
from gpu_walsh.store.arrays import Damaged
from gpu_walsh.store.claiming import FORMAT, MANIFEST, read_description, refusal, refuse_strangers
from gpu_walsh.store.key import Identity, with_moving_code
from gpu_walsh.store.manifest import Manifest, Origin, Request
from gpu_walsh.store.memory import Applicant, Earlier, Store
from gpu_walsh.store.records import RUNS, STATE, Records


def _owner_of_files(name: str | None) -> str:
    return "problem" if name is None else f"algorithms.{name}"


class FolderStore(Store):
    keeps_snapshots = True

    def __init__(self, folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> None:
        """`describe` adds files that say what the folder is for."""
        self._folder, self._request, self._origin, self._describe = folder, request, origin, describe
        self._lock, self._open = threading.RLock(), True
        self._earlier: Earlier | None = None
        self._admitted = self._verified = self._written = self._grown = False
        self._unsaved_instances: list[Instances] = []
        self._under_way: dict[Path, tuple[str, np.ndarray]] = {}
        """The label and the places of each snapshot that has been saved."""

    @staticmethod
    @contextmanager
    def at(folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> Iterator["FolderStore"]:
        """A store for as long as the caller holds the folder's lock."""
        store = FolderStore(folder, request, origin, describe)
        try:
            yield store
        finally:
            store._open = False  # A batch that was abandoned may still come to a point where it would save.
            if store._written:
                store._note_moving_code()

    def _read(self, experiment: Applicant) -> Manifest:
        if not (self._folder / MANIFEST).exists():
            refuse_strangers(self._folder)
            return Manifest(experiment.key, self._origin, {experiment.key.budget: self._request})
        if read_description(self._folder / MANIFEST)["identity"].get("experiment") == Kind.ANALYZE:
            raise refusal(self._folder, ["experiment"])
        return Manifest.read(self._folder)

    def admit(self, experiment: Applicant) -> None:
        stored, budget = self._read(experiment), experiment.key.budget
        self._experiment, self._manifest = experiment, stored
        experiment.files_read(None)  # From now on, a file that changes is no input.
        self._names = admitted(self._folder, stored, self._request, experiment)
        others = stored.requests[budget].names if budget in stored.requests else {}
        names = {label: name for label, name in (others | self._names).items() if name != label}
        self._requests = stored.requests | {budget: replace(self._request, names=names)}
        self._records = Records(self._folder, replace(stored, key=experiment.key, requests=self._requests))
        if not self._admitted and (known := stored.identities):
            own = {label: known[name] for label, name in self._names.items() if name in known}
            files = {a: stored.files_read.get(_owner_of_files(a and self._names[a]), {}) for a in (None, *own)}
            self._earlier = Earlier(self._folder, stored.key.problem, own, files, self._held)
        self._admitted = True

    def _held(self, label: str | None) -> Iterator[Held]:
        for name in self._manifest.identities if label is None else [self._names[label]]:
            yield from self._records.held(name, label or name)

    def unverified(self) -> Earlier | None:
        found, self._verified = None if self._verified else self._earlier, True
        return found

    def instances(self) -> Instances | None:
        return Records(self._folder, self._manifest).instances()

    def runs(self, label: str) -> Iterator[Runs]:
        return self._records.runs(label)

    def follows_budget(self, label: str) -> bool:
        return self._records.follows_budget(label)

    def snapshots(self, label: str) -> list[Snapshot]:
        found = []
        for path in self._records.states(label):
            with suppress(Damaged):
                found.append(arrays.load_snapshot(path, label))
        return found

    def save_instances(self, instances: Instances) -> None:
        with self._lock:
            self._unsaved_instances.append(instances)

    def save_runs(self, runs: Runs, follows_budget: bool) -> None:
        self._begin(runs.label)
        arrays.save_runs(self._records.path_for(RUNS, runs, follows_budget), runs)
        with self._lock:
            self._grown = True
            for path, (label, places) in list(self._under_way.items()):
                if label == runs.label and np.isin(places, runs.places).all():
                    path.unlink(missing_ok=True)
                    del self._under_way[path]

    def save_snapshot(self, snapshot: Snapshot) -> None:
        if self._open:
            self._begin(snapshot.label)
            arrays.save_snapshot(path := self._records.path_for(STATE, snapshot, follows_budget=True), snapshot)
            with self._lock:
                self._under_way[path] = snapshot.label, place_of(snapshot.instance, snapshot.repeat)

    def _begin(self, label: str) -> None:
        """Before an algorithm's first file, the manifest must say what it is, and what it has read."""
        with self._lock:
            manifest, name, is_new = self._manifest, self._names[label], not (self._folder / MANIFEST).exists()
            if name not in manifest.identities:
                searched = sorted({*manifest.searched, *{label} & set(self._experiment.searched)})
                begun = manifest.begun | {name: self._experiment.identities[label]}
                manifest = replace(manifest, begun=begun, searched=searched)
            self._write(self._with_files_read(manifest, [label]))
            if is_new:
                self._describe(self._folder)

    def _with_files_read(self, manifest: Manifest, labels: list[str]) -> Manifest:
        files = dict(manifest.files_read)
        for label in (None, *labels):
            owner = _owner_of_files(label and self._names[label])
            known = files.get(owner, {}) | self._experiment.files_read(label)
            files[owner] = {path: digest for path, digest in known.items() if digest}
        return replace(manifest, files_read={owner: own for owner, own in files.items() if own})

    def _write(self, manifest: Manifest) -> None:
        """The manifest, if it has changed, and the instances that wait. A kill at any point leaves a sound folder."""
        if self._manifest.format == 1 and (upgraded := self.instances()):
            arrays.save_instances(self._records.path_for_instances(upgraded), upgraded)
        manifest = replace(manifest, format=FORMAT)
        if manifest != self._manifest or not (self._folder / MANIFEST).exists():
            manifest.write(self._folder)
        self._manifest, self._written = manifest, True
        while self._unsaved_instances:
            instances = self._unsaved_instances.pop(0)
            arrays.save_instances(self._records.path_for_instances(instances), instances)

    def finish(self) -> None:
        old, experiment, extent = self._manifest, self._experiment, self._experiment.extent
        self._write(old)
        finished = dict(old.finished)
        for name in self._names.values():
            if not any(each.covers(extent) for each in finished.get(name, ())):
                finished[name] = [*(each for each in finished.get(name, ()) if not extent.covers(each)), extent]
        manifest = replace(
            old,
            key=experiment.key,
            origin=self._origin if self._grown else replace(old.origin, problem=self._origin.problem),
            requests=self._requests,
            algorithms=old.algorithms | {name: experiment.identities[label] for label, name in self._names.items()},
            begun={name: identity for name, identity in old.begun.items() if name not in self._names.values()},
            searched=sorted({*old.searched} - self._names.keys() | {*experiment.searched}),
            finished=finished,
        )
        self._write(self._with_files_read(manifest, list(self._names)))
        self._describe(self._folder)
        self._remove_needless_files()

    def _remove_needless_files(self) -> None:
        """A larger experiment may have left snapshots of other runs. Those stay."""
        for path in (path for label in self._names for path in self._records.states(label)):
            with suppress(Damaged):
                saved = arrays.load(path, ("instance", "repeat"), others=False)
                if not self._experiment.extent.holds(saved["instance"], saved["repeat"]).all():
                    continue
            path.unlink()
        for path in self._records.folder.glob(f"*{UNFINISHED}"):
            path.unlink()

    def _note_moving_code(self) -> None:
        """What has changed while the runs were made, such as a counter, is no part of what they depend on."""
        manifest, earlier = self._manifest, self._earlier
        labels = {name: label for label, name in self._names.items()}

        def noted(identities: dict[str, Identity]) -> dict[str, Identity]:
            found = dict(identities)
            for name in identities.keys() & labels.keys():
                stored = earlier.algorithms.get(labels[name], {}) if earlier else {}
                found[name] = with_moving_code(identities[name], stored, self._experiment.present_code(labels[name]))
            return found

        stored_problem = earlier.problem if earlier else {}
        problem = with_moving_code(manifest.key.problem, stored_problem, self._experiment.present_code(None))
        key = replace(manifest.key, problem=problem)
        changed = replace(manifest, key=key, algorithms=noted(manifest.algorithms), begun=noted(manifest.begun))
        if changed != manifest:
            changed.write(self._folder)
