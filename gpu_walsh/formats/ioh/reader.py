"""Datasets from IOHprofiler's logs, in folders or zip files. A bad log is named, and the rest are read."""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.data import Dataset, Instances, Runs
from gpu_walsh.errors import InputError
from gpu_walsh.formats.ioh.dat import Dat
from gpu_walsh.formats.ioh.listings import Listing, read_info_log, read_json_log
from gpu_walsh.formats.ioh.trees import Tree
from gpu_walsh.formats.ioh.writer import PILOT_SUFFIX
from gpu_walsh.formats.reading import Reading, some_of
from gpu_walsh.formats.text import fault, natural_order
from gpu_walsh.problems.arrays import STATED_TOLERANCE

_LISTINGS = (".json", ".info", PILOT_SUFFIX)


@dataclass(frozen=True, eq=False)
class _Scenario:
    listing: Listing
    folder: Path
    pilot: bool
    runs: Runs


@dataclass
class _Collector:
    maximize: bool | None
    scenarios: list[_Scenario] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    originals: dict[tuple[object, ...], Path] = field(default_factory=dict)

    @contextmanager
    def going_on(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.left_out.append(str(error))

    def add_input(self, path: Path) -> None:
        with ExitStack() as stack, self.going_on():
            if path.suffix.lower() == ".zip":
                self._add_tree(Tree.of_zip(path, stack))
            elif path.is_dir():
                tree = Tree.of_folder(path)
                zips = sorted(name for name in tree.sizes if name.lower().endswith(".zip"))
                tree.seen.update(zips)
                self._add_tree(tree)
                for name in zips:
                    self.add_input(path / name)
            else:
                self._add_log(Tree.of_folder(path.parent), path.name)

    def _add_tree(self, tree: Tree) -> None:
        broken = set()
        for name in sorted(name for name in tree.sizes if name.lower().endswith(_LISTINGS)):
            before = len(self.left_out)
            with self.going_on():
                self._add_log(tree, name)
            if len(self.left_out) > before:
                broken.add(posixpath.dirname(name))
        for name in sorted(tree.sizes.keys() - tree.seen):
            if name.lower().endswith(".zip"):
                self.left_out.append(f"{tree.root / name}: it is a zip within a zip. Unpack the outer one.")
            elif name.lower().endswith(".dat") and posixpath.dirname(posixpath.dirname(name)) not in broken:
                self.left_out.append(f"{tree.root / name}: no .json or .info file lists its runs.")
            else:
                self.others.append(name)

    def _add_log(self, tree: Tree, name: str) -> None:
        file, read = tree.root / name, read_info_log if name.lower().endswith(".info") else read_json_log
        try:
            listings = read(file, tree.read(name))
        except InputError:
            raise
        except ValueError as error:
            raise fault(file, None, f"a number is not one ({error})") from None
        if listings is None:
            self.others.append(name)
        for listing in listings or []:
            with self.going_on():
                self._add_scenario(tree, name, listing)

    def _add_scenario(self, tree: Tree, name: str, listing: Listing) -> None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), listing.path))
        if not len(listing.runs):
            tree.seen.add(path)
            raise fault(tree.root / name, None, f"dimension {listing.bits} has no finished runs")
        data, file = tree.read(path), tree.root / path
        dat = Dat(file, data, listing)
        runs = dat.runs(dat.direction(self.maximize))
        what = listing.algorithm, listing.configuration, listing.pool, listing.function_id, listing.bits
        contents = hashlib.sha256(data + listing.runs.tobytes()).digest()
        if (*what, contents) in self.originals:
            self.notes.append(f"{file} is a copy of {self.originals[*what, contents]}, and was counted once.")
            return
        self.originals[*what, contents] = file
        if dat.unlisted:
            first = len(listing.runs) + 1
            which = f"run {first}" if dat.unlisted == 1 else f"runs {first} to {first + dat.unlisted - 1}"
            self.left_out.append(
                f"{file}: {which}, which {posixpath.basename(name)} does not list. Was it interrupted?"
            )
        self.scenarios.append(_Scenario(listing, (tree.root / name).parent, name.endswith(PILOT_SUFFIX), runs))


def _problems(scenarios: list[_Scenario]) -> dict[str, list[_Scenario]]:
    """Function ids repeat between suites. An old log has no function name, and takes that of the one that fits."""
    names = defaultdict(set)
    for each in scenarios:
        if each.listing.function_name:
            names[each.listing.function_id, each.listing.bits, each.runs.maximize].add(each.listing.function_name)
    problems = defaultdict(list)
    for each in scenarios:
        own = each.listing
        fitting = names[own.function_id, own.bits, each.runs.maximize]
        name = own.function_name or (min(fitting) if len(fitting) == 1 else own.suite)
        problems[own.pool or f"{f'f{own.function_id} {name}'.strip()}, dimension {own.bits}"].append(each)
    return problems


def _are_jobs(scenarios: list[_Scenario]) -> bool:
    """Whether folders that use one name on one problem are parts of one experiment: they describe the algorithm
    alike, and each has instances of its own."""
    owners: dict[int, Path] = {}
    for each in scenarios:
        if any(owners.setdefault(number, each.folder) != each.folder for number in set(each.runs.instance.tolist())):
            return False
    return len({each.listing.configuration for each in scenarios}) == 1


def _labels(problems: dict[str, list[_Scenario]], notes: list[str]) -> dict[tuple[str, Path], str]:
    """An algorithm goes by its name, or by its folder where two folders could be two settings of it."""
    labels, apart = {}, set()
    for scenarios in problems.values():
        by_name = defaultdict(list)
        for each in scenarios:
            by_name[each.runs.label].append(each)
            labels[each.runs.label, each.folder] = each.runs.label
        apart |= {name for name, own in by_name.items() if len({e.folder for e in own}) > 1 and not _are_jobs(own)}
    for name in sorted(apart):
        own = sorted(folder for label, folder in labels if label == name)
        short = len({folder.name for folder in own} - set(labels.values())) == len(own)
        labels |= {(name, folder): folder.name if short else f"{name} ({folder})" for folder in own}
        notes.append(
            f"{len(own)} folders use the name {name!r} on the same instances, or describe it differently. "
            "They may be different settings, so they are kept apart under the folders' names."
        )
    return labels


def _dataset(title: str, scenarios: list[_Scenario], labels: dict[tuple[str, Path], str]) -> Dataset:
    if len({each.runs.maximize for each in scenarios}) > 1:
        raise InputError(f"The logs of {title} disagree on whether it is maximised. Mend 'maximization' in them.")
    names, first = np.unique(np.concatenate([each.runs.instance for each in scenarios]), return_index=True)
    known = {"bits": np.concatenate([np.full(len(each.runs), each.listing.bits) for each in scenarios])[first]}
    exported = scenarios[0].listing.pool is not None
    if exported:
        listed = np.concatenate([each.listing.runs for each in scenarios])[first]
        known |= {
            "optimum": listed["optimum"],
            "target": listed["target"],
            "source": listed["optimum_source"].astype(int),
        }
        known["tolerance"] = np.fmin(
            np.abs(listed["target"] - listed["optimum"]), STATED_TOLERANCE * np.abs(listed["optimum"])
        )
    groups = defaultdict(list)
    for each in scenarios:
        label = labels[each.runs.label, each.folder]
        groups[each.pilot, label].append(
            replace(each.runs, label=label, instance=np.searchsorted(names, each.runs.instance))
        )
    joined: dict[bool, dict[str, Runs]] = {False: {}, True: {}}
    for (pilot, label), parts in groups.items():
        runs = Runs.concatenate(parts)
        repeats = runs.repeat if exported else ragged.places(ragged.starts(np.bincount(runs.instance)))
        joined[pilot][label] = replace(runs, repeat=repeats)
    instances, function = Instances.named(names, **known), re.sub(r", dimension \d+$|\bbits=\d+", "", title)
    return Dataset(title, scenarios[0].runs.maximize, instances, joined[False], joined[True], function=function)


def read_ioh(paths: Sequence[Path], maximize: bool | None = None) -> Reading:
    """A dataset for each function and dimension. `maximize` is for logs that give no direction."""
    found = _Collector(maximize)
    for path in paths:
        before = len(found.scenarios), len(found.left_out), len(found.notes)
        found.add_input(path)
        if before == (len(found.scenarios), len(found.left_out), len(found.notes)):
            found.left_out.append(
                f"{path} holds no results, no sweep and no IOHprofiler logs. For a CSV table, name the file."
            )
    problems = _problems(found.scenarios)
    labels, datasets = _labels(problems, found.notes), []
    for title in sorted(problems, key=natural_order):
        with found.going_on():
            if all(each.pilot for each in problems[title]):
                raise InputError(f"The logs of {title} hold only pilot runs.")
            datasets.append(_dataset(title, problems[title], labels))
    if not datasets:
        raise InputError(found.left_out[0])
    if found.others:
        found.notes.append(f"Other files, which were not read: {some_of(sorted(found.others))}.")
    return Reading(datasets, found.notes, found.left_out)
