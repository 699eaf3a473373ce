"""Experiments read back from their results folders, with shards merged."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.errors import InputError
from gpu_walsh.store.key import Identity, comparable, differing_keys
from gpu_walsh.store.manifest import Manifest
from gpu_walsh.store.records import Records


def _unfinished(folder: Path) -> InputError:
    return InputError(f"The experiment in {folder} has not finished. Repeat its command on that folder to resume.")


@dataclass(frozen=True, eq=False)
class Stored:
    """One experiment: a single folder, or one for each shard."""

    shards: dict[Path, Manifest]

    @property
    def folder(self) -> Path:
        return next(iter(self.shards))

    @property
    def manifest(self) -> Manifest:
        return self.shards[self.folder]

    def load(self) -> tuple[Instances, dict[str, Runs]]:
        """All the runs that any finished command has left."""
        instances, parts = [], defaultdict(list)
        for folder, manifest in self.shards.items():
            records = Records(folder, manifest)
            if (own := records.instances()) is None:
                raise _unfinished(folder)
            instances.append(own)
            for label in manifest.algorithms:
                if (runs := records.finished(label)) is None:
                    raise InputError(
                        f"Runs of {label} are missing from {folder}. Repeat its command to make them again."
                    )
                if not np.isin(runs.instance[runs.first_on_instance], own.number).all():
                    raise _unfinished(folder)
                parts[label].append(runs)
        joined = {label: Runs.concatenate(own).without_duplicates() for label, own in parts.items()}
        return Instances.union(instances), joined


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


def gather(folders: Sequence[Path]) -> tuple[list[Stored], list[str]]:
    """The whole experiments among these folders, and a message for each that lacks a shard."""
    whole, faults = [], []
    groups: defaultdict[str, dict[int, tuple[Path, Manifest]]] = defaultdict(dict)
    for folder, manifest in zip(folders, _comparable([Manifest.read(each) for each in folders]), strict=True):
        if not manifest.algorithms:
            raise _unfinished(folder)
        if manifest.request.shards == 1:
            whole.append(Stored({folder: manifest}))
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
