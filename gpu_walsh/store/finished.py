"""The runs that finished commands have left in one folder, under one of its budgets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.abridging import Abridger
from gpu_walsh.errors import InputError
from gpu_walsh.store.arrays import Damaged, load_places
from gpu_walsh.store.manifest import Extent, Manifest
from gpu_walsh.store.records import Records


def unfinished(folder: Path) -> InputError:
    return InputError(f"The experiment in {folder} has not finished. Repeat its command on that folder to resume.")


class Finished:
    """What a command asked for counts whole or not at all. Under a longer budget than its own only the quick runs
    would be known, and those alone would flatter."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest, self._records = folder, manifest, Records(folder, manifest)
        self.leaves_some_out = False

    def _fault(self, otherwise: InputError) -> InputError:
        return Damaged(self._records.damaged[0]) if self._records.damaged else otherwise

    def _missing(self, label: str) -> InputError:
        message = f"Runs of {label} are missing from {self._folder}. Repeat its command to make them again."
        return self._fault(InputError(message))

    def instances(self) -> Instances:
        if (found := self._records.instances()) is None:
            raise self._fault(unfinished(self._folder))
        return found

    def _asked_for(self, name: str, runs: Runs) -> Iterator[tuple[int, np.ndarray, int]]:
        """For each finished command: its budget, which of these runs are its own, and how many it had."""
        for extent in self._manifest.finished.get(name, ()):
            yield extent.budget, extent.holds(runs.instance, runs.repeat), extent.size
        for file, own in self._manifest.inherited.items():
            if own.algorithm == name and own.finished and (path := self._records.folder / file).exists():
                places = load_places(path)
                yield own.budget, np.isin(runs.places, places), len(places)

    def runs(self, label: str, instances: Instances, abridge: Abridger | None = None) -> Runs | None:
        """None where the algorithm ran only under other budgets."""
        name, budget, parts = self._manifest.name_of(label), self._manifest.key.budget, []
        for runs in self._records.runs(label):
            rows = instances.rows_of(runs.instance)
            runs = runs.take(rows >= 0)
            parts.append(abridge(runs, instances.target[rows[rows >= 0]]) if abridge else runs)
        known = Runs.concatenate(parts).without_duplicates() if parts else Runs.none(label)
        wanted, commands = np.zeros(len(known), bool), 0
        for asked_under, own, count in self._asked_for(name, known):
            commands += 1
            if np.count_nonzero(own) == count:
                wanted |= own
            elif asked_under == budget:
                raise self._missing(label)
            else:
                self.leaves_some_out = True
        if not commands:
            raise self._missing(label)
        return known.take(wanted) if wanted.any() else None


class _View(NamedTuple):
    """A folder under one budget. The greatest is the best to read."""

    is_complete: bool
    algorithms: int
    budget: int
    manifest: Manifest


def for_reading(folder: Path, as_last_asked: bool) -> tuple[Manifest, list[str]]:
    """The manifest at the longest budget under which all the runs are known, or else most algorithms; and a
    note of what the folder holds besides."""
    stored = Manifest.read(folder)
    if len(stored.requests) == 1:
        return stored.at(stored.key.budget), []
    views = []
    for budget in [stored.key.budget] if as_last_asked else sorted(stored.requests, reverse=True):
        finished = Finished(folder, manifest := stored.at(budget))
        instances = finished.instances()
        present = {label: own for label, own in manifest.algorithms.items() if finished.runs(label, instances)}
        views.append(_View(not finished.leaves_some_out, len(present), budget, replace(manifest, algorithms=present)))
        if views[-1].is_complete:
            break
    best = max(views)
    if best.is_complete and (as_last_asked or best.budget == max(stored.requests)):
        return best.manifest, []
    absent = sorted(stored.at(best.budget).algorithms.keys() - best.manifest.algorithms.keys())
    without = f", which leaves out {', '.join(absent)}" if absent else ""
    others = ", ".join(f"{each:,}" for each in sorted(stored.requests) if each != best.budget)
    note = f"{folder} is read at budget={best.budget:,}{without}. For its runs at {others}, repeat their command."
    return best.manifest, [note]


def runs_within(folder: Path, extent: Extent, labels: list[str]) -> dict[str, Runs]:
    """Those of one command that has finished."""
    manifest = Manifest.read(folder).at(extent.budget)
    finished, found = Finished(folder, manifest), {}
    instances = finished.instances()
    for label in labels:
        runs = finished.runs(label, instances) or Runs.none(label)
        found[label] = runs.take(extent.holds(runs.instance, runs.repeat))
    return found
