"""A results folder as a store. Nothing in it changes until there are runs to keep."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from gpu_walsh.store.key import Identity, differing_keys
from gpu_walsh.store.manifest import (
    FORMAT,
    MANIFEST,
    Manifest,
    Origin,
    Request,
    read_description,
    refusal,
    refuse_strangers,
)
from gpu_walsh.store.memory import Applicant, Store
from gpu_walsh.store.records import Records
from gpu_walsh.study import Instances, Runs
from gpu_walsh.study.snapshot import Snapshot


class FolderStore(Store):
    keeps_snapshots = True

    def __init__(self, folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> None:
        """`describe` adds files that say what the folder is for."""
        self._folder, self._request, self._origin, self._describe = folder, request, origin, describe
        self._lock, self._open = threading.Lock(), True
        self._identities: Mapping[str, Identity] = {}
        self._joined: dict[str, int] = {}

    @staticmethod
    @contextmanager
    def at(folder: Path, request: Request, origin: Origin, describe: Callable[[Path], None]) -> Iterator["FolderStore"]:
        """The caller holds the folder."""
        store = FolderStore(folder, request, origin, describe)
        try:
            yield store
        finally:
            store._open = False  # A batch that was abandoned may still come to a point where it would save.

    def admit(self, experiment: Applicant) -> None:
        folder, self._identities, self._key = self._folder, experiment.identities, experiment.key
        if not (folder / MANIFEST).exists():
            refuse_strangers(folder)
            self._records = Records(folder, Manifest(experiment.key, self._request, self._origin))
            return
        if read_description(folder / MANIFEST)["identity"].get("experiment") == "analyze":
            raise refusal(folder, ["experiment"])
        stored = Manifest.read(folder)
        self._records = Records(folder, stored)
        key = stored.key
        if experiment.has_problem(key.problem, self._records.instances):
            key = replace(key, problem=experiment.key.problem)
        changed = differing_keys(asdict(key), asdict(experiment.key))
        changed += [
            name for name in ("shard", "shards") if getattr(stored.request, name) != getattr(self._request, name)
        ]
        for label, identity in (stored.begun | stored.algorithms).items():
            if label in self._identities and not experiment.has_algorithm(label, identity):
                keys = differing_keys(identity, self._identities[label], f"algorithms.{label}.")
                changed += keys if identity.keys() == self._identities[label].keys() else [f"algorithms.{label}"]
        if changed:
            raise refusal(folder, changed)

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
            manifest = self._records.manifest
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
