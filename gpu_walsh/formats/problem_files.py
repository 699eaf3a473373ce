"""Pools from users' own files: one file, a folder, or a glob."""

import glob
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.errors import InputError, Notice, real_number, suggestion
from gpu_walsh.formats.problem_formats import READERS, format_of
from gpu_walsh.formats.reading import some_of
from gpu_walsh.formats.text import COMPRESSIONS, Lines, fault, natural_order
from gpu_walsh.problems.arrays import Kind, PoolArrays
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Fixed

Optimum: TypeAlias = float | str | Sequence[float | None] | Mapping[str, float] | None
_KINDS = {Kind.PARITY: "terms", Kind.CLAUSE: "clauses", Kind.TABLE: "tables"}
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


def _read(path: Path, among_others: bool, form: str | None) -> PoolArrays | None:
    if among_others and _NOTES.fullmatch(path.name):
        return None
    form = form or format_of(path, among_others)
    try:
        return READERS[form](Lines(path)) if form else None
    except InputError as error:
        raise error if str(error).startswith(str(path)) else fault(path, None, str(error)) from None


def _read_all(path: str, form: str | None) -> tuple[dict[Path, PoolArrays], list[str]]:
    """The functions by file, and what was left out."""
    files, found = _find(path), dict[Path, PoolArrays]()
    notes, copies, unpacked = [], [], dict[Path, PoolArrays]()
    for file in files:
        function = _read(file, not Path(path).expanduser().is_file(), form)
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


def _stated(pool: Pool, optimum: Optimum) -> ArrayLike:
    if isinstance(optimum, Mapping):
        stems = [re.sub(r"(\.[A-Za-z]\w*)+(?=#|$)", "", name) for name in pool.names.tolist()]
        stated = pool.given.copy()
        for name, value in optimum.items():
            named = (pool.names == str(name)) | (np.array(stems) == str(name))
            if not named.any():
                raise InputError(
                    f"problem.optimum names {name}, which is no instance. {suggestion(str(name), stems[:20])}"
                )
            stated[named] = real_number(f"problem.optimum of {name}", value)
        return stated
    if isinstance(optimum, list | tuple | np.ndarray):
        return [np.nan if each is None else real_number("each problem.optimum", each) for each in optimum]
    return (
        pool.bound if optimum == "satisfiable" else real_number("problem.optimum, unless it is 'satisfiable',", optimum)
    )


def _found(path: str, form: str | None, maximize: bool | None) -> tuple[dict[Path, PoolArrays], list[str]]:
    if form is not None and (form := str(form).lower()) not in READERS:
        raise InputError(f"problem.format must be one of {', '.join(READERS)}, not {form!r}.")
    if maximize is not None and not isinstance(maximize, bool):
        raise InputError(f"problem.maximize must be true or false, not {maximize!r}.")
    found, left_out = _read_all(path, form)
    if maximize is not None:
        found = {file: each.towards(maximize) for file, each in found.items()}
    return found, left_out


def _pool(found: dict[Path, PoolArrays], optimum: Optimum) -> Pool:
    first = next(iter(found))
    for file, each in found.items():
        if each.maximize != found[first].maximize:
            raise InputError(f"One of {first} and {file} is maximised and the other minimised. Run them apart.")
        if str(optimum) == "satisfiable" and each.kind[0] != Kind.CLAUSE:
            raise fault(file, None, "problem.optimum=satisfiable is for CNF files only. Leave it out")
    root = os.path.commonpath([file.absolute().parent for file in found])
    names = [
        file.absolute().relative_to(root).as_posix() + f"#{place + 1}" * (len(each) > 1)
        for file, each in found.items()
        for place in range(len(each))
    ]
    pool = replace(Pool.concatenate(list(found.values())), names=np.array(names))
    if optimum is not None:
        pool = pool.with_optimum(_stated(pool, optimum))
    return pool


def read_pool(
    path: str | os.PathLike[str], optimum: Optimum = None, format: str | None = None, maximize: bool | None = None
) -> Pool:
    """The functions in problem files, in the natural order of their names.

    `optimum` states the optimum or best known value: one number, a list with one for each function, a dict by name,
    or "satisfiable" where all clauses can be met. `maximize` overrides the format's direction.
    """
    found, left_out = _found(os.fspath(path), format, maximize)
    for message in left_out:
        warnings.warn(message, Notice, stacklevel=2)
    return _pool(found, optimum)


def _given(path: object) -> str:
    if path is None:
        raise InputError("problem=files needs problem.path=…: a file, a folder or a glob.")
    return str(path)


class Files(Fixed):
    """`problem=files`."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        optimum: Optimum = None,
        format: str | None = None,
        maximize: bool | None = None,
    ) -> None:
        found, left_out = _found(_given(path), format, maximize)
        super().__init__(_pool(found, optimum), f"files {path}", left_out)

    @staticmethod
    def by_kind(
        path: str | None = None, optimum: Optimum = None, format: str | None = None, maximize: bool | None = None
    ) -> dict[str, Fixed]:
        """One problem for each subfolder and each kind of function in it."""
        found, left_out = _found(_given(path), format, maximize)
        root, groups = (
            os.path.commonpath([file.absolute().parent for file in found]),
            dict[str, dict[Path, PoolArrays]](),
        )
        for file, each in found.items():
            kind = f"{_KINDS[Kind(each.kind[0])]}, {'maximised' if each.maximize else 'minimised'}"
            groups.setdefault(f"{file.absolute().parent.relative_to(Path(root).parent)} ({kind})", {})[file] = each
        if len(groups) == 1:
            return {"": Fixed(_pool(found, optimum), f"files {path}", left_out)}
        if isinstance(optimum, list | tuple | Mapping):
            raise InputError("These files are several problems. To state optima, list the problems in a suite's file.")
        return {name: Fixed(_pool(own, optimum), name, left_out) for name, own in groups.items()}
