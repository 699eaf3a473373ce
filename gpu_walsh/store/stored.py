"""Experiments read back from their results folders, with shards merged."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.abridging import Abridger
from gpu_walsh.store.finished import Finished, for_reading, unfinished
from gpu_walsh.store.key import Identity, comparable, differing_keys
from gpu_walsh.store.manifest import Manifest


@dataclass(frozen=True, eq=False)
class Stored:
    """One experiment: a single folder, or one for each shard."""

    shards: dict[Path, Manifest]
    notes: Sequence[str] = ()
    """What the folder holds besides."""

    @property
    def folder(self) -> Path:
        return next(iter(self.shards))

    @property
    def manifest(self) -> Manifest:
        return self.shards[self.folder]

    def load(self, checkpoints: Sequence[int] | None = None) -> tuple[Instances, dict[str, Runs]]:
        """All the runs that any finished command has left. With `checkpoints`, they are abridged to those."""
        described, parts = [], defaultdict[str, list[Runs]](list)
        abridge = Abridger(checkpoints, self.manifest.request.instances.start) if checkpoints else None
        for folder, manifest in self.shards.items():
            finished = Finished(folder, manifest)
            described.append(own := finished.instances())
            for label in manifest.algorithms:
                parts[label] += filter(None, [finished.runs(label, own, abridge)])
        joined = {label: Runs.concatenate(own).without_duplicates() for label, own in parts.items()}
        instances = Instances.union(described)
        used = np.zeros(len(instances), bool)
        for runs in joined.values():
            used[instances.rows_of(runs.instance)] = True
        return instances if used.all() else instances.take(np.flatnonzero(used)), joined


def _whole(manifest: Manifest) -> Identity:
    """What the shards of one experiment have in common."""
    request = manifest.request
    sizes = {"functions": request.functions, "repeats": request.repeats, "pilots": request.pilots}
    return asdict(manifest.key) | sizes | {"shards": request.shards, "algorithms": dict(manifest.algorithms)}


def _comparable(manifests: list[Manifest]) -> list[Manifest]:
    problems = comparable([manifest.key.problem for manifest in manifests])
    algorithms = iter(comparable([identity for manifest in manifests for identity in manifest.algorithms.values()]))
    return [
        replace(each, key=replace(each.key, problem=problem), algorithms={a: next(algorithms) for a in each.algorithms})
        for each, problem in zip(manifests, problems, strict=True)
    ]


def gather(folders: Sequence[Path], jobs: Collection[Path] = ()) -> tuple[list[Stored], list[str]]:
    """The whole experiments among these folders, and a message for each that lacks a shard.

    A shard, and one of a sweep's `jobs`, is read at the budget of its last command, which the others share.
    """
    read = {each: for_reading(each, each in jobs or Manifest.read(each).request.shards > 1) for each in folders}
    whole, faults = [], []
    groups: defaultdict[str, dict[int, tuple[Path, Manifest]]] = defaultdict(dict)
    for folder, manifest in zip(read, _comparable([manifest for manifest, _ in read.values()]), strict=True):
        if not manifest.algorithms:
            raise unfinished(folder)
        if manifest.request.shards == 1:
            whole.append(Stored({folder: manifest}, read[folder][1]))
        else:  # Two folders with one identity hold the same runs.
            groups[json.dumps(_whole(manifest), sort_keys=True)].setdefault(manifest.request.shard, (folder, manifest))
    for key, shards in groups.items():
        folder, manifest = next(iter(shards.values()))
        missing = [shard for shard in range(manifest.request.shards) if shard not in shards]
        if not missing:
            whole.append(Stored(dict(shards[shard] for shard in sorted(shards))))
            continue
        numbers = ", ".join(map(str, missing[:20]))
        message = f"The experiment in {folder} lacks shard {numbers} of {manifest.request.shards}."
        others = [own[shard] for other, own in groups.items() if other != key for shard in own if shard in missing]
        for other_folder, other in others[:1]:
            changed = ", ".join(differing_keys(_whole(manifest), _whole(other)))
            message += f" The shard in {other_folder} is from a different config ({changed}), and was not merged."
        faults.append(f"{message} Run what is missing with the same config.")
    return whole, faults
