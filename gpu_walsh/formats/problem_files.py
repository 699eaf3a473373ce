"""Pools from users' own files: one file, a folder, or a glob."""

import glob
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpu_walsh.errors import InputError, Notice, real_number
from gpu_walsh.formats.dimacs import read_dimacs
from gpu_walsh.formats.nk_file import read_nk
from gpu_walsh.formats.reading import some_of
from gpu_walsh.formats.terms_file import KEYWORDS, read_terms
from gpu_walsh.formats.text import COMPRESSIONS, Lines, fault, natural_order
from gpu_walsh.problems.arrays import Kind, PoolArrays
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Fixed

_NOTES = re.compile(r"(readme|licen[cs]e|sources)(\.txt)?|thumbs\.db|desktop\.ini|.*\.(md|pdf|html)", re.IGNORECASE)


def _find(path: str) -> list[Path]:
    place = Path(path).expanduser()
    if place.is_file():
        return [place]
    if place.is_dir():
        found = [f for f in place.rglob("*") if not any(p.startswith(".") for p in f.relative_to(place).parts)]
    else:
        found = [Path(match) for match in glob.glob(str(place), recursive=True)]
    return sorted((file for file in found if file.is_file()), key=natural_order)


def _reader(path: Path, among_others: bool) -> Callable[[Lines], PoolArrays] | None:
    """The first line that is no comment tells the format. None for a note that lies among problem files."""
    if among_others and _NOTES.fullmatch(path.name):
        return None
    lines = Lines(path)
    first = next((tokens for tokens in lines if tokens[0][0] not in "#cC"), [""])
    word = first[0].lower()
    if not lines.number and (not among_others or ".cnf" in path.name.lower()):
        raise fault(path, None, "the file is empty")
    if word == "p" or ".cnf" in path.name.lower():
        return read_dimacs
    if word in KEYWORDS and len(" ".join(first).partition("#")[0].split()) <= 2:
        return read_terms
    if len(first) >= 3 and all(token.isdigit() for token in first[:3]):
        return read_nk
    if among_others and not all(re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", token) for token in first):
        return None
    raise lines.fault(
        "not a problem file. DIMACS starts with 'p cnf', "
        "an NK file with 'BITS K STEP', and a list of terms with 'bits N'"
    )


def _read(path: Path, among_others: bool) -> PoolArrays | None:
    reader = _reader(path, among_others)
    try:
        return reader(Lines(path)) if reader else None
    except InputError as error:
        raise error if str(error).startswith(str(path)) else fault(path, None, str(error)) from None


def _read_all(path: str) -> tuple[dict[Path, PoolArrays], list[str]]:
    """The functions by file, and what was left out."""
    files, found = _find(path), dict[Path, PoolArrays]()
    notes, copies, unpacked = [], [], dict[Path, PoolArrays]()
    for file in files:
        function = _read(file, among_others=not Path(path).expanduser().is_file())
        if function is None:
            notes.append(file.name)
            continue
        twin = unpacked.setdefault(file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file, function)
        if twin is not function and np.array_equal(twin.fingerprint, function.fingerprint):
            copies.append(file.name)
        else:
            found[file] = function
    if not found:
        raise InputError(f"No problem files at {path}. Give a file, a folder, or a glob such as 'uf100/*.cnf'.")
    causes = {"Passed over, as no problem files": notes, "Passed over, as compressed copies of other files": copies}
    return found, [f"{cause}: {some_of(names)}." for cause, names in causes.items() if names]


def _pool(path: str, optimum: float | str | None) -> tuple[Pool, list[str]]:
    if optimum is not None and optimum != "satisfiable":
        real_number("problem.optimum, unless it is 'satisfiable',", optimum)
    found, left_out = _read_all(path)
    first = next(iter(found))
    for file, each in found.items():
        if each.maximize != found[first].maximize:
            raise InputError(f"One of {first} and {file} is maximised and the other minimised. Run them apart.")
        if optimum == "satisfiable" and each.kind[0] != Kind.CLAUSE:
            raise fault(file, None, "problem.optimum=satisfiable is for CNF files only. Leave it out")
    root = os.path.commonpath([file.absolute().parent for file in found])
    names = np.array([file.absolute().relative_to(root).as_posix() for file in found])
    pool = replace(Pool.concatenate(list(found.values())), names=names)
    if optimum is not None:
        pool = pool.with_optimum(pool.bound if optimum == "satisfiable" else optimum)
    return pool, left_out


def read_pool(path: str | os.PathLike[str], optimum: float | str | None = None) -> Pool:
    """The functions in DIMACS CNF files, NK files or lists of terms, in the natural order of their names.

    `optimum` states every function's optimum: a number, or "satisfiable" where all clauses can be met.
    """
    pool, left_out = _pool(os.fspath(path), optimum)
    for message in left_out:
        warnings.warn(message, Notice, stacklevel=2)
    return pool


class Files(Fixed):
    """`problem=files`."""

    def __init__(self, path: str | os.PathLike[str] | None = None, optimum: float | str | None = None) -> None:
        if path is None:
            raise InputError("problem=files needs problem.path=…: a file, a folder or a glob.")
        pool, self.left_out = _pool(str(path), optimum)
        super().__init__(pool, f"files {path}")
