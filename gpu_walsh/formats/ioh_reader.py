"""Reads IOHprofiler's JSON logs, from folders or zip files."""

import io
import math
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.engine.records import Runs
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import parse_json
from gpu_walsh.formats.ioh_writer import PILOT_SUFFIX, POOL_ATTRIBUTE, RUN_ATTRIBUTES
from gpu_walsh.formats.text import fault, natural_order, reading
from gpu_walsh.study import Instances, Study

MAX_FILE_BYTES = 2**31
_HEADER = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*evaluations\b.*$")
_RUN = np.dtype([(name, float) for name in ("instance", "evals", "best", *RUN_ATTRIBUTES)])


@dataclass(frozen=True)
class _Tree:
    """A folder or a zip file: the size of each file in it, and how to read one."""

    root: Path
    sizes: dict[str, int]
    fetch: Callable[[str], bytes]

    def read(self, name: str) -> bytes:
        if name not in self.sizes:
            raise fault(self.root / name, None, "a log names this file, but it is missing. Copy the whole folder")
        if self.sizes[name] > MAX_FILE_BYTES:
            raise fault(self.root / name, None, "a log file may have up to 2 GiB. Log improvements only")
        with reading(self.root / name):
            return self.fetch(name)


def _open(path: Path, stack: ExitStack) -> tuple[_Tree, list[str]]:
    """The tree, and the descriptions in it."""
    if path.suffix.lower() == ".zip":
        with reading(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
        tree = _Tree(path, {each.filename: each.file_size for each in archive.infolist()}, archive.read)
    else:
        root = path if path.is_dir() else path.parent
        sizes = {file.relative_to(root).as_posix(): file.stat().st_size for file in root.rglob("*") if file.is_file()}
        tree = _Tree(root, sizes, lambda name: (root / name).read_bytes())
        if not path.is_dir():
            return tree, [path.name]
    wanted = re.compile(rf"(.*/)?[^./][^/]*(\.json|{re.escape(PILOT_SUFFIX)})", re.IGNORECASE)
    return tree, sorted(name for name in tree.sizes if wanted.fullmatch(name))


def _compact(entry: dict[str, Any]) -> Any:
    """Turns each run into a tuple as it is parsed, since a million dictionaries would fill the memory."""
    if "evals" in entry and "y" in entry:
        return entry["y"]
    if "evals" in entry and "instance" in entry:
        own = (
            [entry.get(name, 0) for name in RUN_ATTRIBUTES] if "optimum_source" in entry else [0] * len(RUN_ATTRIBUTES)
        )
        return entry["instance"], entry["evals"], entry.get("best"), *own
    return entry


def _rows(file: Path, data: bytes) -> np.ndarray:
    """[rows, 2]: evaluation and value, with a row of −1 for each header."""
    header = _HEADER.search(data)
    names = header[0].lower().split() if header else []
    if b"raw_y" not in names:
        raise fault(file, 1, "expected a header that starts with 'evaluations raw_y'. Is the file empty or cut off?")
    place = names.index(b"raw_y")
    data = _HEADER.sub(b"-1 " * (place + 1), data)
    try:
        rows = np.loadtxt(io.BytesIO(data), usecols=(0, place), ndmin=2, comments=None)
        if np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    for number, line in enumerate(data.splitlines(), 1):
        try:
            cells = line.split()
            if cells and not math.isfinite(float(cells[0]) + float(cells[place])):
                raise ValueError
        except (ValueError, IndexError):
            raise fault(
                file, number, "expected an evaluation number and a finite value. Is the file cut off?"
            ) from None
    raise fault(file, None, "its rows cannot be read as numbers")


def _read_runs(file: Path, data: bytes, listed: np.ndarray, label: str, maximize: bool) -> Runs:
    """Runs match the description by position. A row is an improvement only if it beats all before it."""
    rows = _rows(file, data)
    heads = np.flatnonzero(rows[:, 0] < 0)

    def faulty(row: int, problem: str) -> InputError:
        filled = [number for number, line in enumerate(data.splitlines(), 1) if line.strip()]
        return fault(file, filled[row], problem)

    if len(heads) != len(listed) or heads[0] != 0:
        raise faulty(-1, f"it holds {len(heads)} runs, but its .json lists {len(listed)}. One of the two is cut off")
    ends = np.append(heads[1:], len(rows)) - 1
    if (short := np.flatnonzero(rows[ends, 0] != listed["evals"])).size:
        problem = (
            f"run {short[0] + 1} ends here, but its .json says that it made {listed['evals'][short[0]]:.0f} evaluations"
        )
        raise faulty(ends[short[0]], f"{problem}. The log is cut off")
    if (backwards := np.flatnonzero((np.diff(rows[:, 0]) < 0) & (rows[1:, 0] >= 0) | (rows[1:, 0] == 0))).size:
        raise faulty(backwards[0] + 1, "evaluations must count upward from 1 within a run")
    # A number that has lost its last digits is still a number, so a file with no line end must prove itself.
    best = (np.max if maximize else np.min)(rows[heads[-1] + 1 :, 1])
    if not data.endswith(b"\n") and not math.isclose(best, listed["best"][-1], rel_tol=1e-9, abs_tol=1e-9):
        raise faulty(-1, "the last run's best value is not the one in its .json. The log is cut off")

    start = np.append(heads, len(rows))
    level = np.unique(-rows[:, 1] if maximize else rows[:, 1], return_inverse=True)[1]
    level[heads] = len(rows)
    level -= ragged.owners(start) * (len(rows) + 1)  # Each run lies below the last, so one scan serves all.
    improves = np.diff(np.minimum.accumulate(level), prepend=0) < 0
    improves[heads] = False
    return Runs(
        label=label,
        maximize=maximize,
        instance=listed["instance"].astype(np.int64),
        repeat=listed["repeat"].astype(np.int64),
        spent=listed["evals"].astype(np.int64),
        converged=listed["converged"] == 1,
        genome=np.zeros((len(listed), 0), np.uint64),
        start=ragged.starts(improves)[start],
        evaluation=rows[improves, 0].astype(np.int64),
        value=rows[improves, 1],
    )


@dataclass(frozen=True, eq=False)
class _Scenario:
    problem: str
    folder: Path
    pilot: bool
    exported: bool
    bits: int
    listed: np.ndarray
    runs: Runs


def _scenarios(tree: _Tree, name: str, notes: list[str]) -> Iterator[_Scenario]:
    description = parse_json(tree.root / name, tree.read(name), object_hook=_compact)
    if not isinstance(description, dict) or "scenarios" not in description:
        notes.append(f"Left out {tree.root / name}: it is not an IOHprofiler log.")
        return
    try:
        label, maximize = str(description["algorithm"]["name"]), description["maximization"] is True
        function = f"f{description['function_id']} {description['function_name']}"
        pools = [
            each[POOL_ATTRIBUTE] for each in description.get("experiment_attributes", []) if POOL_ATTRIBUTE in each
        ]
        found = [
            (int(each["dimension"]), each["path"].replace("\\", "/"), np.array(each.pop("runs"), _RUN))
            for each in description["scenarios"]
        ]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise fault(tree.root / name, None, f"this is not a complete IOHprofiler log ({error!r})") from None
    for bits, path, listed in found:
        if not len(listed):
            notes.append(f"Left out dimension {bits} of {tree.root / name}: it has no runs.")
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        if pools:
            listed["instance"] = listed["number"]
        runs = _read_runs(tree.root / path, tree.read(path), listed, label, maximize)
        problem = str(pools[0]) if pools else f"{function}, dimension {bits}"
        yield _Scenario(
            problem, (tree.root / name).parent, name.endswith(PILOT_SUFFIX), bool(pools), bits, listed, runs
        )


def _labels(scenarios: list[_Scenario], notes: list[str]) -> dict[tuple[str, Path], str]:
    """An algorithm goes by its name, or by its folder where two folders use one name on one problem."""
    folders = defaultdict(set)
    for each in scenarios:
        folders[each.runs.label, each.problem].add(each.folder)
    labels = {(each.runs.label, each.folder): each.runs.label for each in scenarios}
    for name in sorted({name for (name, _), own in folders.items() if len(own) > 1}):
        own = sorted(folder for label, folder in labels if label == name)
        short = len({folder.name for folder in own} - set(labels.values())) == len(own)
        labels |= {(name, folder): folder.name if short else f"{name} ({folder})" for folder in own}
        notes.append(f"{len(own)} folders use the name {name!r}, so they are kept apart under the folders' names.")
    return labels


def _study(title: str, scenarios: list[_Scenario], labels: dict[tuple[str, Path], str]) -> Study:
    if len({each.runs.maximize for each in scenarios}) > 1:
        raise InputError(
            f"The logs of {title} disagree on whether it is maximised. Mend 'maximization' in their .json."
        )
    listed = np.concatenate([each.listed for each in scenarios])
    names, first = np.unique(listed["instance"].astype(np.int64), return_index=True)
    known = {"bits": np.concatenate([np.full(len(each.runs), each.bits) for each in scenarios])[first]}
    if scenarios[0].exported:
        known |= {name: listed[name][first] for name in ("optimum", "target")}
        known["source"] = listed["optimum_source"][first].astype(int)
    groups = defaultdict(list)
    for each in scenarios:
        label = labels[each.runs.label, each.folder]
        groups[each.pilot, label].append(
            replace(each.runs, label=label, instance=np.searchsorted(names, each.runs.instance))
        )
    joined: dict[bool, dict[str, Runs]] = {False: {}, True: {}}
    for (pilot, label), parts in groups.items():
        runs = Runs.concatenate(parts)
        repeats = runs.repeat if scenarios[0].exported else ragged.places(ragged.starts(np.bincount(runs.instance)))
        joined[pilot][label] = replace(runs, repeat=repeats)
    return Study(title, scenarios[0].runs.maximize, Instances.named(names, **known), joined[False], joined[True])


def read_ioh(paths: Sequence[Path]) -> tuple[list[Study], list[str]]:
    """A study for each function and dimension, and notes on what was left out."""
    notes: list[str] = []
    scenarios: list[_Scenario] = []
    with ExitStack() as stack:
        for path in paths:
            tree, names = _open(path, stack)
            found = [scenario for name in names for scenario in _scenarios(tree, name, notes)]
            if not any(not each.pilot for each in found):
                old = any(name.endswith(".info") for name in tree.sizes)
                cause = " The older .info logs are not read: log again with ioh 0.3.3 or later." if old else ""
                raise InputError(
                    f"{path} holds no results, "
                    f"no sweep and no IOHprofiler JSON logs.{cause} For a CSV table, name the file."
                )
            scenarios += found
    labels, problems = _labels(scenarios, notes), defaultdict(list)
    for each in scenarios:
        problems[each.problem].append(each)
    return [_study(title, problems[title], labels) for title in sorted(problems, key=natural_order)], notes
