"""Experiments read back from their results folders, with shards merged."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_walsh.engine.records import Runs
from gpu_walsh.errors import InputError
from gpu_walsh.formats.results import MANIFEST, Records, differing_keys, read_manifest
from gpu_walsh.study import Instances, Study


@dataclass(frozen=True, eq=False)
class Stored:
    """One experiment: a single folder, or one for each shard."""

    identity: dict[str, Any]
    title: str
    folders: list[Path]

    def study(self) -> Study:
        """Optima that are not known are still open: see Study.settled."""
        shards = [Records(folder, self.identity["algorithms"]) for folder in self.folders]
        parts = []
        for folder, records in zip(self.folders, shards, strict=True):
            if (instances := records.load_instances()) is None:
                raise InputError(
                    f"The experiment in {folder} has not finished. Repeat its command on that folder to resume."
                )
            parts.append(instances)
        traces, pilots = {}, {}
        for label in sorted(self.identity["algorithms"]):
            found = [runs for records in shards for runs in records.load(label)]
            if sum(map(len, found)) != self.identity["functions"] * (
                self.identity["repeats"] + self.identity["pilots"]
            ):
                raise InputError(
                    f"Runs of {label} are missing from {self.folders[0]}. Repeat its command to make them again."
                )
            runs = Runs.concatenate(found)
            traces[label] = runs.take(runs.repeat >= 0)
            if self.identity["pilots"]:
                pilots[label] = runs.take(runs.repeat < 0)
        return Study(self.title, traces[label].maximize, Instances.concatenate(parts), traces, pilots)


def gather(folders: Sequence[Path]) -> tuple[list[Stored], list[str]]:
    """The whole experiments among these folders, and a message for each that lacks a shard."""
    groups: defaultdict[str, dict[int, Path]] = defaultdict(dict)
    titles: dict[str, str] = {}
    for folder in folders:
        manifest = read_manifest(folder / MANIFEST)
        identity = dict(manifest["identity"])
        if identity["experiment"] == "analyze":
            raise InputError(f"{folder} holds an analysis, not runs. Name what it read: {identity['input']}.")
        shard = identity.pop("shard")
        key = json.dumps(identity, sort_keys=True)
        groups[key].setdefault(shard, folder)  # Two folders with one identity hold the same runs.
        titles.setdefault(key, manifest["problem"])
    whole, faults = [], []
    for key, shards in groups.items():
        identity = json.loads(key)
        missing = [str(shard) for shard in range(identity["shards"]) if shard not in shards]
        if not missing:
            whole.append(Stored(identity, titles[key], [shards[shard] for shard in sorted(shards)]))
            continue
        message = (
            f"The experiment in {next(iter(shards.values()))} lacks "
            f"shard {', '.join(missing[:20])} of {identity['shards']}."
        )
        for other, own in groups.items():
            if other != key and (filling := [own[shard] for shard in own if str(shard) in missing]):
                changed = ", ".join(differing_keys(identity, json.loads(other)))
                message += f" The shard in {filling[0]} is from a different config ({changed}), and was not merged."
                break
        faults.append(f"{message} Run what is missing with the same config.")
    return whole, faults
