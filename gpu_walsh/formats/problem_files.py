"""Pools from users' own files: one file, a folder, or a glob."""

import glob
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from gpu_walsh.errors import InputError, real_number
from gpu_walsh.formats.dimacs import read_dimacs
from gpu_walsh.formats.nk_file import read_nk
from gpu_walsh.formats.terms_file import KEYWORDS, read_terms
from gpu_walsh.formats.text import Lines, fault, natural_order
from gpu_walsh.problems.pool import Kind, Pool

_NOTES = re.compile(r"(\.|readme|licen[cs]e|sources|thumbs\.db|desktop\.ini).*|.*\.(md|pdf|html)", re.IGNORECASE)


def _find(path: str) -> list[Path]:
    place = Path(path).expanduser()
    if place.is_file():
        return [place]
    if place.is_dir():
        found = [f for f in place.rglob("*") if not any(p.startswith(".") for p in f.relative_to(place).parts)]
    else:
        found = [Path(match) for match in glob.glob(str(place), recursive=True)]
    files = sorted((file for file in found if file.is_file() and not _NOTES.fullmatch(file.name)), key=natural_order)
    if not files:
        raise InputError(f"No problem files at {path}. Give a file, a folder, or a glob such as 'uf100/*.cnf'.")
    return files


def _read(path: Path) -> Pool:
    """The first line that is not a # comment tells the format."""
    lines = Lines(path)
    first = next((tokens for tokens in lines if tokens[0][0] != "#"), None)
    if first is None:
        raise fault(path, None, "the file is empty")
    if first[0].lower() in KEYWORDS:
        reader = read_terms
    elif first[0][0] in "cCpP" or ".cnf" in path.name.lower():
        reader = read_dimacs
    elif len(first) >= 3 and all(token.isdigit() for token in first[:3]):
        reader = read_nk
    else:
        raise lines.fault(
            "not a problem file. DIMACS starts with 'p cnf', "
            "an NK file with 'BITS K STEP', and a list of terms with 'bits N'"
        )
    try:
        return reader(Lines(path))
    except InputError as error:
        raise error if str(error).startswith(str(path)) else fault(path, None, str(error)) from None


def read_pool(path: str | os.PathLike[str], optimum: float | str | None = None) -> Pool:
    """The functions in DIMACS CNF files, NK files or lists of terms, in the natural order of their names.

    `optimum` states every function's optimum: a number, or "satisfiable" where all clauses can be met.
    """
    if optimum is not None and optimum != "satisfiable":
        real_number("problem.optimum, unless it is 'satisfiable',", optimum)
    files = _find(os.fspath(path))
    pools = [_read(file) for file in files]
    for file, each in zip(files, pools, strict=True):
        if each.maximize != pools[0].maximize:
            raise InputError(f"One of {files[0]} and {file} is maximised and the other minimised. Run them apart.")
        if optimum == "satisfiable" and each.kind[0] != Kind.CLAUSE:
            raise fault(file, None, "problem.optimum=satisfiable is for CNF files only. Leave it out")
    root = os.path.commonpath([file.absolute().parent for file in files])
    names = np.array([file.absolute().relative_to(root).as_posix() for file in files])
    pool = replace(Pool.concatenate(pools), names=names)
    if optimum is None:
        return pool
    return pool.with_optimum(pool.bound if optimum == "satisfiable" else optimum)


@dataclass
class Files:
    """`problem=files`."""

    path: str | None = None
    optimum: float | str | None = None
    family = "files"

    @cached_property
    def whole(self) -> Pool:
        if self.path is None:
            raise InputError("problem=files needs problem.path=…: a file, a folder or a glob.")
        return read_pool(str(self.path), self.optimum)

    @property
    def size(self) -> int:
        return 1  # They are all in memory already.

    def pool(self, functions: int, seed: int = 0, first: int = 0) -> Pool:
        return self.whole[first : first + functions]
