"""The files in records/. Each is written once, and its name says what it holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.held import Held, at_budget
from gpu_walsh.data.instances import COLUMNS
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.store import arrays
from gpu_walsh.store.arrays import Damaged
from gpu_walsh.store.key import tag_of
from gpu_walsh.store.manifest import Manifest
from gpu_walsh.store.upgrade import instances_of_format_1

RUNS, STATE = "runs", "state"
_NAME = re.compile(r"\w+-\w+-(upto|for)(\d+)-(\d+)-(-?\d+)-\d+\.npz")


class Part(NamedTuple):
    path: Path
    budget: int
    follows_budget: bool
    """Whether the algorithm asked for its budget, so that these runs say nothing of any other."""


class Records:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder / "records", manifest
        self.damaged: list[Path] = []
        """The files that were passed over, as after a power cut."""

    def path_for(self, kind: str, runs: Runs | Snapshot, follows_budget: bool) -> Path:
        tag, budget = tag_of(self.manifest.name_of(runs.label)), self.manifest.key.budget
        where = f"{runs.instance[0]}-{runs.repeat[0]}-{len(runs.instance)}"
        return self.folder / f"{kind}-{tag}-{'for' if follows_budget else 'upto'}{budget}-{where}.npz"

    def path_for_instances(self, instances: Instances) -> Path:
        return self.folder / f"instances-{instances.number[0]}-{len(instances)}.npz"

    def parts(self, kind: str, name: str) -> list[Part]:
        """An algorithm's files of runs or of states, in the order of their instances."""
        found = [
            Part(self.folder / file, own.budget, own.follows_budget)
            for file, own in self.manifest.inherited.items()
            if own.algorithm == name and file.startswith(STATE) == (kind == STATE) and (self.folder / file).exists()
        ]
        matches = [_NAME.fullmatch(path.name) for path in self.folder.glob(f"{kind}-{tag_of(name)}-*.npz")]
        ordered = sorted(filter(None, matches), key=lambda match: (int(match[3]), int(match[4])))
        return found + [Part(self.folder / match[0], int(match[2]), match[1] == "for") for match in ordered]

    def follows_budget(self, label: str) -> bool:
        """Whether it is known to. Earlier formats only suspect it, but for annealing."""
        name = self.manifest.name_of(label)
        seen = (part for part in self.parts(RUNS, name) if part.path.name not in self.manifest.inherited)
        is_annealing = self.manifest.identities.get(name, {}).get("class") == "Annealing"
        return is_annealing or any(part.follows_budget for part in seen)

    def _load(self, part: Part, label: str) -> Iterator[Runs]:
        try:
            runs = arrays.load_runs(part.path, label)
        except Damaged:
            self.damaged.append(part.path)
        else:
            yield runs

    def runs(self, label: str) -> Iterator[Runs]:
        """All that is known under the manifest's budget, a file at a time. The nearest budget is taken first."""
        budget, parts = self.manifest.key.budget, self.parts(RUNS, self.manifest.name_of(label))
        parts = [part for part in parts if part.budget == budget or not part.follows_budget]
        parts.sort(key=lambda part: (part.budget != budget, part.budget))
        seen, is_mixed = list[np.ndarray](), len({part.budget for part in parts}) > 1
        for _, group in groupby(parts, lambda part: part.budget):
            earlier = np.sort(np.concatenate(seen)) if seen else None
            for part in group:
                for runs in self._load(part, label):
                    if earlier is not None:
                        nearest = earlier[np.searchsorted(earlier, runs.places).clip(max=len(earlier) - 1)]
                        runs = runs.take(nearest != runs.places)
                    if len(runs := at_budget(runs, part.budget, budget)):
                        seen += [runs.places] if is_mixed else []
                        yield runs

    def held(self, name: str, label: str) -> Iterator[Held]:
        """The runs as they were made, finished or not. Those of the longest budget come first."""
        for part in sorted(self.parts(RUNS, name), key=lambda part: -part.budget):
            yield from (Held(runs, part.budget) for runs in self._load(part, label))
        for part in self.parts(STATE, name):
            with suppress(Damaged):
                yield Held(arrays.load_snapshot(part.path, label), part.budget)

    def states(self, label: str) -> list[Path]:
        """The files of runs that were under way with the manifest's budget, the latest first."""
        parts = self.parts(STATE, self.manifest.name_of(label))
        paths = [part.path for part in parts if part.budget == self.manifest.key.budget]
        return sorted(paths, key=lambda path: -path.stat().st_mtime_ns)

    def _instances_in(self, path: Path) -> Iterator[Instances]:
        columns = arrays.load(path, ("name", "bits", "optimum", "source", "target", "mean", "bound"))
        if columns.keys() == set(COLUMNS):
            yield arrays.instances_from(columns)
        elif self.manifest.format == 1:  # The first write to such a folder stores them anew.
            yield instances_of_format_1(columns, self.manifest.key, self.manifest.request.instances.start)

    def instances(self) -> Instances | None:
        found: list[Instances] = []
        for path in self.folder.glob("instances*.npz"):
            try:
                found += self._instances_in(path)
            except Damaged:
                self.damaged.append(path)
        return Instances.union(sorted(found, key=lambda part: part.number[0])) if found else None
