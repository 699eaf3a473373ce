"""A CSV file's rows as compact columns, under the names that we know them by."""

import csv
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.formats import cells
from gpu_walsh.formats.reading import some_of
from gpu_walsh.formats.text import fault
from gpu_walsh.options.keys import COLUMNS

MAX_ROWS = 20_000_000
SIZE = ("dimension", "dim", "bits")
PROBLEM = ("problem", "function", "function_id", "function_name", "fid", "suite", *SIZE)
OPTIONAL = ("converged", "best", "optimum", "optimum_label")
_REPEAT = ("repeat", "run", "run_id", "seed")  # The first of these in the header numbers the repeats.
_TITLE_LINES = 100


def _key(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def _known_names(row: list[str], theirs: Mapping[str, str]) -> list[str]:
    """A column that has one of our names is set aside, if the user gives that name to another."""
    ours = {_key(name): role for role, name in theirs.items()}
    names = [ours.get(key, f"{key} (replaced)" if key in theirs else key) for key in map(_key, row)]
    repeats = next((name for name in _REPEAT if name in names), None)
    return ["repeat" if name == repeats else name for name in names]


def _find_header(path: Path, file: IO[str], theirs: Mapping[str, str], outcome: str) -> tuple[str, list[str], int]:
    """The separator, the column names, and the header's line. Anything above it is a title."""
    nearest: tuple[int, list[str]] | None = None
    for line in range(1, _TITLE_LINES + 1):
        text = file.readline(2**16).strip("\r\n")
        for separator in ",;\t| ":
            names = _known_names(next(csv.reader([text], delimiter=separator, skipinitialspace=True), []), theirs)
            needed = {"algorithm", "evaluations", outcome, "repeat" if "repeat" in names else "instance", *theirs}
            if outcome == "best" and "solved" in names:
                raise InputError(f"{path} has its own solved column, so target does not apply. Leave it out.")
            if not (missing := sorted(needed - set(names))):
                return separator, names, line
            if nearest is None or len(missing) < len(nearest[1]):
                nearest = line, missing
    line, missing = nearest or (1, [])
    if named := [theirs[name] for name in missing if name in theirs]:
        raise fault(path, line, f"there is no column {', '.join(named)}. Check the names that you gave in columns")
    fix = f"Say which of yours it is, as in columns.{missing[0]}=NAME"
    fix += ", or give columns.best=NAME and target=VALUE in place of solved" if "solved" in missing else ""
    raise fault(path, line, f"there is no column {', '.join(missing)}. {fix}")


def _parsers(separator: str) -> dict[str, tuple[str, Callable[[str], Any]]]:
    """For each column that holds values: its array type, and how to read a cell."""

    def real(cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            return cells.real(cell, separator)

    return {
        "evaluations": ("q", partial(cells.count, separator=separator)),
        "solved": ("b", cells.flag),
        "converged": ("b", lambda cell: bool(cell.strip()) and cells.flag(cell)),
        "optimum_label": ("b", lambda cell: _key(cell) == "best_found"),
        "best": ("d", real),
        "optimum": ("d", real),
    }


class Columns:
    """A column of names holds each name's number in their sorted order."""

    def __init__(self, path: Path, file: IO[str], theirs: Mapping[str, str], outcome: str) -> None:
        """`outcome` is the column that must say how each run ended."""
        self.path = path
        self.notes: list[str] = []
        self._comments: list[str] = []
        self._separator, self._header, self._first_line = _find_header(path, file, theirs, outcome)
        self._count_title = _key(theirs.get("evaluations", "evaluations"))
        used = [name for name in self._header if name in (*COLUMNS, *OPTIONAL, *PROBLEM)]
        self.unused = [name for name in self._header if name and name not in used]
        if twice := [name for name in used if used.count(name) > 1]:
            raise fault(path, self._first_line, f"there are two columns called {twice[0]}. Keep one")
        parsers = _parsers(self._separator)
        numbering = {name: defaultdict[str, int](count().__next__) for name in used if name not in parsers}
        parsers |= {name: ("q", numbers.__getitem__) for name, numbers in numbering.items()}
        columns, lines = {name: array(parsers[name][0]) for name in used}, array("q")
        steps = [(self._header.index(name), parsers[name][1], columns[name].append) for name in used]
        least = 1 + max(self._header.index(name) for name in used if name == outcome or name not in OPTIONAL)
        for line, row in self._rows(file, least):
            lines.append(line)
            for place, parse, append in steps:
                try:
                    append(parse(row[place]))
                except ValueError as error:
                    raise fault(path, line, f"{self._header[place]} {row[place][:40]!r} {error}") from None
        if not lines:
            raise fault(path, self._first_line, "there are no runs under the header")
        if self._comments:
            self.notes.append(f"Lines that were taken for comments: {some_of(self._comments)}.")
        self.lines = np.asarray(lines)
        self.values = {name: np.asarray(column) for name, column in columns.items()}
        self._naming = list(numbering)
        self.names = {name: self._tidy(name, list(numbering.pop(name))) for name in self._naming}

    def _lines(self, file: IO[str]) -> Iterator[str]:
        for line, text in enumerate(file, self._first_line + 1):
            if "\0" in text:
                raise fault(
                    self.path, line, "it holds NUL bytes, as a write that was interrupted leaves. Mend the line"
                )
            if line > MAX_ROWS:
                raise fault(self.path, line, f"a table may have up to {MAX_ROWS:,} rows. Split it by problem")
            yield text

    def _rows(self, file: IO[str], least: int) -> Iterator[tuple[int, list[str]]]:
        rows = csv.reader(self._lines(file), delimiter=self._separator, skipinitialspace=True)
        width, evaluations = len(self._header), self._header.index("evaluations")
        try:
            for row in rows:
                line = self._first_line + rows.line_num
                plain = len(row) == width and row[evaluations].isdecimal()
                if plain or self._is_run(line, row, least):
                    yield line, row if plain else row + [""] * (width - len(row))
        except csv.Error as error:
            raise fault(self.path, self._first_line + rows.line_num, f"{error}. Is a quote left open?") from None

    def _is_run(self, line: int, row: list[str], least: int) -> bool:
        """Blank rows and comments are not, nor is the header where joined files repeat it."""
        width, place = len(self._header), self._header.index("evaluations")
        if not "".join(row).strip():
            return False
        counted = len(row) > place and row[place].strip()[:1].isdigit()
        if not counted and row[0].startswith("#"):
            self._comments.append(str(line))
            return False
        if len(row) < least or "".join(row[width:]).strip():
            cause = "Is a cell missing?" if len(row) < least else "Does a cell need quotes?"
            raise fault(self.path, line, f"the row has {len(row)} cells and the header {width}. {cause}")
        return counted or _key(row[place]) != self._count_title

    def _name_the_same_runs(self, column: str, spellings: list[int]) -> bool:
        """Whether each of these names has a row for each of the others' rows."""
        others = np.stack([self.values[name] for name in self._naming if name != column])
        first, *rest = (np.unique(others[:, self.values[column] == each], axis=1) for each in spellings)
        return all(np.array_equal(first, each) for each in rest)

    def _tidy(self, column: str, raw: list[str]) -> np.ndarray:
        """Trim a column's names, and renumber it in their sorted order."""
        trimmed = [cells.from_text(name.strip()) for name in raw]
        if "" in trimmed and column in ("algorithm", "instance"):
            raise fault(
                self.path, self.lines[np.argmax(self.values[column] == trimmed.index(""))], f"{column} is empty"
            )
        # Two spellings of one name are merged, unless both have all the runs, as two things with like names would.
        keys = [
            name if name.isdigit() else unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in trimmed
        ]
        alike = defaultdict[str, dict[str, int]](dict)
        for number, (key, name) in enumerate(zip(keys, trimmed, strict=True)):
            alike[key].setdefault(name, number)
        apart = {
            key
            for key, own in alike.items()
            if len(own) > 1 and column in ("algorithm", "problem") and self._name_the_same_runs(column, [*own.values()])
        }
        keys = [f"{key}\0{name}" if key in apart else key for key, name in zip(keys, trimmed, strict=True)]
        spelling = dict(sorted(zip(keys, trimmed, strict=True), reverse=True))
        merged = [
            f"{name!r} as {spelling[key]!r}" for key, name in zip(keys, trimmed, strict=True) if name != spelling[key]
        ]
        if merged:
            self.notes.append(f"Read {some_of(sorted(merged))}.")
        order = sorted(sorted(spelling), key=len)  # Whole numbers then come in their own order.
        place = dict(zip(order, count(), strict=False))
        self.values[column] = np.array([place[key] for key in keys])[self.values[column]]
        return np.array([spelling[key] for key in order], object)
