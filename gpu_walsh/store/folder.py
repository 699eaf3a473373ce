"""A results folder as a store. Nothing in it changes until there are runs to keep."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.store.key import Identity, changed_parameters, differing_keys, with_moving_code
from gpu_walsh.store.manifest import (
    FORMAT,
    MANIFEST,
    Manifest,
    Origin,
    Request,
    read_description,
    refusal,
    refuse_strangers,
    stale_runs,
)
from gpu_walsh.store.memory import Applicant, Earlier, Store
from gpu_walsh.store.records import Records


class FolderStore(Store):
    keeps_snapshots = True

    def __init__(self, folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> None:
        """`describe` adds files that say what the folder is for."""
        self._folder, self._request, self._origin, self._describe = folder, request, origin, describe
        self._lock, self._open = threading.Lock(), True
        self._identities: Mapping[str, Identity] = {}
        self._joined: dict[str, int] = {}
        self._earlier: Earlier | None = None
        self._unverified: Earlier | None = None
        self._written = False

    @staticmethod
    @contextmanager
    def at(folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> Iterator["FolderStore"]:
        """The caller holds the folder."""
        store = FolderStore(folder, request, origin, describe)
        try:
            yield store
        finally:
            store._open = False  # A batch that was abandoned may still come to a point where it would save.
            if store._written:
                store._note_moving_code()

    def admit(self, experiment: Applicant) -> None:
        folder, self._identities, self._key = self._folder, experiment.identities, experiment.key
        self._experiment = experiment
        if not (folder / MANIFEST).exists():
            refuse_strangers(folder)
            self._records = Records(folder, Manifest(experiment.key, self._request, self._origin))
            return
        if read_description(folder / MANIFEST)["identity"].get("experiment") == "analyze":
            raise refusal(folder, ["experiment"])
        stored = Manifest.read(folder)
        self._records = Records(folder, stored)
        changed = differing_keys(asdict(replace(stored.key, problem={})), asdict(replace(self._key, problem={})))
        changed += changed_parameters(stored.key.problem, self._key.problem, "problem.")
        changed += [
            name for name in ("shard", "shards") if getattr(stored.request, name) != getattr(self._request, name)
        ]
        if changed:
            raise refusal(folder, changed)
        for label, identity in (stored.begun | stored.algorithms).items():
            if label in self._identities and (keys := experiment.changes_to(label, identity)):
                raise stale_runs(folder, label, f"it differs in {', '.join(keys[:6])}")
        if self._earlier is None and not self._written:
            self._earlier = self._unverified = Earlier(folder, stored.key.problem, stored.begun | stored.algorithms)

    def unverified(self) -> Earlier | None:
        found, self._unverified = self._unverified, None
        return found

    def _note_moving_code(self) -> None:
        """What has changed while the runs were made, such as a counter, is no part of what they depend on."""
        manifest, earlier = self._records.manifest, self._earlier or Earlier(self._folder, {}, {})

        def noted(label: str | None, identity: Identity) -> Identity:
            if label is not None and label not in self._identities:
                return identity
            stored = earlier.problem if label is None else earlier.algorithms.get(label, {})
            return with_moving_code(identity, stored, self._experiment.present_code(label))

        changed = replace(
            manifest,
            key=replace(manifest.key, problem=noted(None, manifest.key.problem)),
            algorithms={label: noted(label, identity) for label, identity in manifest.algorithms.items()},
            begun={label: noted(label, identity) for label, identity in manifest.begun.items()},
        )
        if changed != manifest:
            changed.write(self._folder)

    def instances(self) -> Instances | None:
        return self._records.instances()

    def runs(self, label: str) -> list[Runs]:
        finished = self._records.finished(label)
        self._joined[label] = len(finished) if finished else 0
        return ([finished] if finished else []) + self._records.batches(label)

    def snapshots(self, label: str) -> list[Snapshot]:
        return self._records.snapshots(label)

    def save_batch(self, runs: Runs) -> None:
        self._begin(runs.label)
        self._records.save_batch(runs)

    def save_snapshot(self, snapshot: Snapshot) -> None:
        if self._open:
            self._begin(snapshot.label)
            self._records.save_snapshot(snapshot)

    def _begin(self, label: str) -> None:
        """Before an algorithm's first file, the manifest must say what it is."""
        with self._lock:
            manifest, self._written = self._records.manifest, True
            if not (self._folder / MANIFEST).exists():
                self._replace_manifest(manifest)
                self._describe(self._folder)
            if label not in manifest.algorithms | manifest.begun:
                self._replace_manifest(replace(manifest, begun=manifest.begun | {label: self._identities[label]}))

    def _replace_manifest(self, manifest: Manifest) -> None:
        """A kill at any point leaves a folder that reads right."""
        old = self._records
        if old.manifest.format < FORMAT and (instances := old.instances()):
            old.save_instances(instances)
        if old.manifest.format < FORMAT or old.manifest.algorithms.keys() != manifest.algorithms.keys():
            old.remove_numbers()
        manifest = replace(manifest, format=FORMAT)
        manifest.write(self._folder)
        self._written = True
        self._records = Records(self._folder, manifest)
        self._records.give_numbers()

    def finish(self, instances: Instances, runs: Mapping[str, Runs]) -> None:
        old, grown = self._records.manifest, [own for label, own in runs.items() if len(own) > self._joined[label]]
        for own in grown:
            self._records.save_joined(own)
        begun = {label: identity for label, identity in old.begun.items() if label not in runs}
        origin = self._origin if grown else replace(old.origin, problem=self._origin.problem)
        self._replace_manifest(
            Manifest(self._key, self._request, origin, {**old.algorithms, **self._identities}, begun)
        )
        self._describe(self._folder)
        stored = self._records.instances()
        if stored is None or len(stored) < len(instances):
            self._records.save_instances(instances)
        for own in runs.values():
            self._records.remove_parts(own)
