"""The CSV table with a row per run."""

import csv
import math
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np

from gpu_walsh.formats import cells
from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.text import fault, natural_order, reading
from gpu_walsh.study import STATED, UNKNOWN, Instances, RunTable, Study

MAX_ROWS = 20_000_000
REQUIRED = ("algorithm", "instance", "evaluations", "solved")
_OPTIONAL = ("repeat", "converged", "best", "optimum")
_PROBLEM = ("problem", "function", "function_id", "function_name", "fid", "suite", "dimension", "dim", "bits")
_REPEAT = ("repeat", "run", "run_id", "seed")  # The first of these in the header numbers the repeats.
_TITLE_LINES = 100


def write_run_table(path: Path, studies: Sequence[Study]) -> None:
    """`converged` and `problem` columns are added only where they say something."""
    converged = any(table.converged.any() for study in studies for table in study.tables.values())
    several = len(studies) > 1

    def shown(values: np.ndarray) -> list[Any]:
        return ["" if math.isnan(value) else value for value in values.tolist()]

    with writing(path) as file:
        rows = csv.writer(file, lineterminator="\n")
        header = ["algorithm", "instance", "repeat", "evaluations", "solved", "best", "optimum"]
        rows.writerow(header + ["converged"] * converged + ["problem"] * several)
        for study in studies:
            names = np.array([cells.as_text(str(name)) for name in study.instances.name.tolist()], object)
            for label, table in study.tables.items():
                columns: list[Any] = [repeat(cells.as_text(label)), names[table.instance]]
                columns += [column.tolist() for column in (table.repeat, table.evaluations, table.solved)]
                columns += [shown(table.best), shown(study.instances.optimum[table.instance])]
                columns += [table.converged.tolist()] * converged + [repeat(cells.as_text(study.title))] * several
                rows.writerows(zip(*columns, strict=False))


def _find_header(path: Path, file: IO[str]) -> tuple[str, list[str], int]:
    """The separator, the column names, and the header's line. Anything above it is a title."""
    nearest: tuple[int, list[str]] = (1, list(REQUIRED))
    for line in range(1, _TITLE_LINES + 1):
        text = file.readline(2**16)
        for separator in ",;\t| ":
            row = next(csv.reader([text.strip("\r\n")], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip().lower().replace(" ", "_") for cell in row]
            missing = [name for name in REQUIRED if name not in names]
            if not missing:
                return separator, names, line
            if len(missing) < len(nearest[1]):
                nearest = line, missing
    raise fault(path, nearest[0], f"there is no column {', '.join(nearest[1])}. The header needs {', '.join(REQUIRED)}")


def _parsers(separator: str) -> dict[str, tuple[str, Callable[[str], Any]]]:
    """For each column that holds values: its array type, and how to read a cell."""

    def evaluations(cell: str) -> int:
        value = int(cell) if cell.isdecimal() else cells.number(cell, separator, strict=True)
        if not 1 <= value <= 2**53 or value % 1:
            raise ValueError("must be a whole number from 1 up: for an unsolved run, the number that it spent")
        return int(value)

    def flag(cell: str) -> bool:
        try:
            return cells.FLAGS[cell.strip().lower()]
        except KeyError:
            raise ValueError("must be true or false (or yes or no, 1 or 0)") from None

    def real(cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            return cells.number(cell, separator)

    converged = ("b", lambda cell: bool(cell.strip()) and flag(cell))
    return {
        "evaluations": ("q", evaluations),
        "solved": ("b", flag),
        "converged": converged,
        "best": ("d", real),
        "optimum": ("d", real),
    }


class _Table:
    """Reads the rows into compact columns. A column of names holds each name's number in order of appearance."""

    def __init__(self, path: Path, file: IO[str]) -> None:
        self.path = path
        self.notes: list[str] = []
        self.separator, header, self.first_line = _find_header(path, file)
        repeats = next((name for name in _REPEAT if name in header), None)
        self.header = ["repeat" if name == repeats else name for name in header]
        self.used = [name for name in self.header if name in (*REQUIRED, *_OPTIONAL, *_PROBLEM)]
        if twice := [name for name in self.used if self.used.count(name) > 1]:
            raise fault(path, self.first_line, f"there are two columns called {twice[0]}. Keep one")
        parsers = _parsers(self.separator)
        numbering = {name: defaultdict(count().__next__) for name in self.used if name not in parsers}  # type: ignore[var-annotated]
        parsers |= {name: ("q", numbers.__getitem__) for name, numbers in numbering.items()}
        columns, lines = {name: array(parsers[name][0]) for name in self.used}, array("q")
        steps = [(self.header.index(name), parsers[name][1], columns[name].append) for name in self.used]
        for line, row in self._rows(file):
            lines.append(line)
            for place, parse, append in steps:
                try:
                    append(parse(row[place]))
                except ValueError as error:
                    raise fault(path, line, f"{self.header[place]} {row[place][:40]!r} {error}") from None
        if not lines:
            raise fault(path, self.first_line, "there are no runs under the header")
        self.lines = np.asarray(lines)
        self.columns = {name: np.asarray(column) for name, column in columns.items()}
        self.names = {name: self._tidy(name, list(numbering.pop(name))) for name in list(numbering)}

    def _rows(self, file: IO[str]) -> Iterator[tuple[int, list[str]]]:
        rows = csv.reader(file, delimiter=self.separator, skipinitialspace=True)
        width, solved = len(self.header), self.header.index("solved")
        least = 1 + max(self.header.index(name) for name in self.used if name in (*REQUIRED, "repeat", *_PROBLEM))
        try:
            for row in rows:
                line = self.first_line + rows.line_num
                if line > MAX_ROWS:
                    raise fault(self.path, line, f"a table may have up to {MAX_ROWS:,} rows. Split it by problem")
                if len(row) != width or not row[solved].strip():
                    if not "".join(row).strip() or row[0].startswith("#"):
                        continue
                    if len(row) < least or "".join(row[width:]).strip():
                        problem = f"the row has {len(row)} cells and the header {width}"
                        raise fault(self.path, line, f"{problem}. Is it cut off, or does a cell need quotes?")
                    row += [""] * (width - len(row))
                if row[solved].strip().lower() != "solved":  # Joined files repeat their header.
                    yield line, row
        except csv.Error as error:
            raise fault(self.path, self.first_line + rows.line_num, f"{error}. Is a quote left open?") from None

    def _tidy(self, column: str, raw: list[str]) -> np.ndarray:
        """Trim a column's names, and renumber it in their sorted order."""
        trimmed = [cells.from_text(name.strip()) for name in raw]
        if "" in trimmed and column in REQUIRED:
            raise fault(
                self.path, self.lines[np.argmax(self.columns[column] == trimmed.index(""))], f"{column} is empty"
            )
        # Two spellings of one name are merged. Were they meant to differ, their runs would show as duplicates.
        keys = [
            name if name.isdigit() else unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in trimmed
        ]
        spelling = dict(sorted(zip(keys, trimmed, strict=True), reverse=True))
        self.notes += [
            f"Read {name!r} as {spelling[key]!r}."
            for key, name in zip(keys, trimmed, strict=True)
            if name != spelling[key]
        ][:5]
        order = sorted(sorted(spelling), key=len)  # Whole numbers then come in their own order.
        place = dict(zip(order, count(), strict=False))
        self.columns[column] = np.array([place[key] for key in keys])[self.columns[column]]
        return np.array([spelling[key] for key in order], object)

    def refuse_duplicates(self) -> None:
        keys = [self.columns[name] for name in self.names]
        order = np.lexsort(keys)
        same = np.flatnonzero(np.all([np.diff(key[order]) == 0 for key in keys], axis=0))
        if len(same):
            first = same[self.lines[order[same + 1]].argmin()]
            fix = (
                "Remove one, or give it another repeat"
                if "repeat" in self.names
                else "Number repeats in a repeat column"
            )
            earlier, later = self.lines[order[first : first + 2]]
            raise fault(self.path, later, f"this run is a duplicate of the one on line {earlier}. {fix}")

    def study(self, title: str, rows: np.ndarray) -> Study:
        def column(name: str, missing: float = 0) -> np.ndarray:
            return self.columns[name][rows] if name in self.columns else np.full(len(rows), missing)

        used, instance = np.unique(column("instance"), return_inverse=True)
        solved, best = column("solved").astype(bool), column("best", np.nan)
        optimum = np.full(len(used), np.nan)
        np.fmax.at(optimum, instance, column("optimum", np.nan))
        gaps = (best - optimum[instance])[~solved]
        directions = {bool(gap) for gap in np.unique(gaps[np.abs(gaps) > 0] < 0)}
        whole = RunTable(
            instance, column("repeat"), column("evaluations"), solved, column("converged").astype(bool) & ~solved, best
        )
        algorithm = column("algorithm")
        order = np.lexsort((whole.repeat, instance, algorithm))
        groups = np.split(order, np.flatnonzero(np.diff(algorithm[order])) + 1)
        return Study(
            title,
            maximize=directions.pop() if len(directions) == 1 else None,
            instances=Instances.named(
                self.names["instance"][used], optimum=optimum, source=np.where(np.isnan(optimum), UNKNOWN, STATED)
            ),
            rows={
                self.names["algorithm"][algorithm[own[0]]]: RunTable(*(c[own] for c in vars(whole).values()))
                for own in groups
            },
        )


def read_run_table(path: Path) -> tuple[list[Study], list[str]]:
    """A study for each problem and dimension in the table, and notes on what was left out."""
    with reading(path), open(path, encoding="utf-8-sig", newline="") as file:
        table = _Table(path, file)
    table.refuse_duplicates()
    ignored = [name for name in table.header if name and name not in table.used]
    notes = sorted(table.notes) + [f"Columns that were not used: {', '.join(ignored)}."] * bool(ignored)
    splits = [name for name in _PROBLEM if name in table.names]
    if not splits:
        return [table.study(path.name, np.arange(len(table.lines)))], notes
    keys = np.stack([table.columns[name] for name in splits])
    order = np.lexsort(keys)
    studies = []
    for rows in np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1):
        parts = {name: table.names[name][table.columns[name][rows[0]]] for name in splits}
        studies.append(table.study(", ".join(v if k == "problem" else f"{k} {v}" for k, v in parts.items()), rows))
    return sorted(studies, key=lambda study: natural_order(study.title)), notes
