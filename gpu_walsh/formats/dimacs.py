"""DIMACS files: CNF, and weighted CNF in the old style and in that of 2022."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from gpu_walsh.formats.text import Lines
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_TERMS, PoolArrays
from gpu_walsh.problems.builders import clause_links, clause_pool

_MOST_WEIGHT = 2**53


def _rows(lines: Lines) -> Iterator[list[str]]:
    """SATLIB files end at `%`."""
    for tokens in lines:
        if tokens[0][0] == "%":
            return
        if tokens[0][0] not in "cC":
            yield tokens


def _weight(lines: Lines, token: str, top: float) -> float:
    """Infinite for a hard clause."""
    if token in "hH" or (weight := lines.integer(token, "a weight", 0, 2**64)) >= top:
        return math.inf
    if weight > _MOST_WEIGHT:
        raise lines.fault("a soft clause's weight must be under 9e15, to be summed exactly. Scale the weights down")
    return weight


def _clauses(
    lines: Lines, rows: Iterator[list[str]], bits: int, promised: int | None, top: float | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their ends, links and, given a `top`, weights. Tokens count, not lines: a clause may span lines or share one."""
    links, ends, weights = array("i"), array("q", [0]), array("d")
    clause: set[int] = set()
    for token in chain.from_iterable(rows):
        if top is not None and len(weights) < len(ends):
            weights.append(_weight(lines, token, top))
        elif literal := lines.integer(token, "a literal", -bits, bits):
            clause.add(literal)
        else:
            links.extend(clause_links(clause, bits))
            ends.append(len(links))
            clause.clear()
            if promised is not None and len(ends) - 1 > promised:
                raise lines.fault(f"there are more clauses than the header's {promised:,}. Mend the header")
            if len(ends) - 1 > MAX_TERMS:
                raise lines.fault(f"a function may have up to {MAX_TERMS:,} clauses")
    if clause or len(weights) == len(ends):
        raise lines.fault("the last clause has no closing 0. The file may be cut off")
    if len(ends) - 1 < (promised or 0):
        raise lines.fault(
            f"the header promises {promised:,} clauses, but there are {len(ends) - 1:,}. "
            "The file is cut off, or its header needs mending"
        )
    return np.array(ends), np.array(links), np.array(weights)


def _sizes(lines: Lines, header: list[str], kind: str) -> tuple[int, int]:
    if [token.lower() for token in header[:2]] != ["p", kind] or len(header) not in (4, 4 + (kind == "wcnf")):
        raise lines.fault(f"expected the header 'p {kind} VARIABLES CLAUSES', not {' '.join(header)[:40]!r}")
    bits = lines.integer(header[2], "the number of variables", 1, MAX_BITS)
    return bits, lines.integer(header[3], "the number of clauses", 0, MAX_TERMS)


def read_dimacs(lines: Lines) -> PoolArrays:
    rows = _rows(lines)
    bits, promised = _sizes(lines, next(rows, []), "cnf")
    ends, links, _ = _clauses(lines, rows, bits, promised)
    return clause_pool(np.array([bits]), np.array([0, promised]), ends, links, np.ones(promised))


def read_wcnf(lines: Lines) -> PoolArrays:
    """The weight of the violated clauses, minimised. A hard one weighs more than all the soft ones together."""
    rows = _rows(lines)
    header = next(rows, ["p"])
    if header[0].lower() == "p":
        bits, promised = _sizes(lines, header, "wcnf")
        top = lines.integer(header[4], "the top weight", 1, 2**64) if header[4:] else math.inf
        ends, links, weights = _clauses(lines, rows, bits, promised, top)
    else:
        ends, links, weights = _clauses(lines, chain([header], rows), MAX_BITS, None, math.inf)
        bits = int(links.max(initial=0)) // 2 + 1
    hard = np.isinf(weights)
    soft_total = weights[~hard].sum()
    weights[hard] = soft_total + 1
    if weights.sum() > _MOST_WEIGHT:
        raise lines.fault("with the hard clauses' penalties the weights pass 9e15. Scale the soft weights down")
    met = clause_pool(np.array([bits]), np.array([0, len(weights)]), ends, links, weights)
    constant = met.constant + int(weights.sum()) * np.abs(met.scale).astype(np.int64)
    return replace(met, constant=constant, scale=-met.scale, feasible=np.array([soft_total if hard.any() else np.nan]))
