"""Tells which format a problem file has, from its first lines."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from gpu_walsh.errors import InputError
from gpu_walsh.formats.dimacs import read_dimacs, read_wcnf
from gpu_walsh.formats.nk_file import read_nk
from gpu_walsh.formats.quadratic_files import read_biqmac, read_bqp, read_gset, read_qbsolv, read_spin, rows_of
from gpu_walsh.formats.terms_file import KEYWORDS, read_terms
from gpu_walsh.formats.text import Lines, fault
from gpu_walsh.problems.arrays import PoolArrays

READERS: dict[str, Callable[[Lines], PoolArrays]] = {
    "cnf": read_dimacs,
    "wcnf": read_wcnf,
    "nk": read_nk,
    "terms": read_terms,
    "gset": read_gset,
    "biqmac": read_biqmac,
    "bqp": read_bqp,
    "qbsolv": read_qbsolv,
    "spin": read_spin,
}
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def _ask(path: Path, what: str) -> InputError:
    return fault(path, None, f"this could be {what}")


def _of_numbers(path: Path, first: list[str], second: list[str]) -> str | None:
    name = path.name.lower()
    if first[-1] == "0" and (len(first) > 2 or second):
        if any(row[0] in "hH" for row in rows_of(Lines(path))):
            return "wcnf"
        raise _ask(path, "weighted clauses (give problem.format=wcnf), or CNF that lacks its header 'p cnf'")
    if len(first) == 1:
        return {1: "spin", 2: "bqp"}.get(len(second))
    if len(first) == 2 and first[0].isdigit():
        if ".sparse" in name:
            return "biqmac"
        if any(len(row) == 3 and row[0] == row[1] for row in rows_of(Lines(path))):
            raise _ask(path, "a QUBO (give problem.format=biqmac), or a graph with loops (problem.format=gset)")
        return "gset"
    return "nk" if all(token.isdigit() for token in first[:3]) else None


def format_of(path: Path, among_others: bool) -> str | None:
    """None for a note that lies among problem files."""
    lines, name = Lines(path), path.name.lower()
    first, second, *_ = [*islice(rows_of(lines), 2), [""], [""]]
    word, named = first[0].lower(), next((kind for kind in ("wcnf", "cnf") if f".{kind}" in name), None)
    if not lines.number and (named or not among_others):
        raise fault(path, None, "the file is empty")
    if word == "p":
        return {"wcnf": "wcnf", "qubo": "qbsolv"}.get("".join(first[1:2]).lower(), "cnf")
    if named or (word == "h" and first[-1] == "0"):
        return named or "wcnf"
    if word in KEYWORDS and len(" ".join(first).partition("#")[0].split()) <= 2:
        return "terms"
    numeric = all(map(_NUMBER.fullmatch, first))
    if numeric and (found := _of_numbers(path, first, second if second != [""] else [])):
        return found
    if among_others and not numeric:
        return None
    raise fault(
        path,
        None,
        f"not a problem file: it starts with {' '.join(first)[:30]!r}. DIMACS starts with 'p cnf', a graph with "
        "'VERTICES EDGES', an NK file with 'BITS K STEP', and a list of terms with 'bits N'",
    )
