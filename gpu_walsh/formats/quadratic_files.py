"""Files of lines `i j weight`: graphs, QUBO matrices and spin glasses. docs/reference/problems.md has the formats."""

from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np

from gpu_walsh.formats.text import Lines
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.quadratic import MAX_ENTRIES, Entries, Form, quadratic_pool

Rows = Iterator[list[str]]


def rows_of(lines: Lines) -> Rows:
    """Without comments. Commas and semicolons separate numbers too."""
    for tokens in lines:
        line = " ".join(tokens)
        row = line.replace(",", " ").replace(";", " ").split() if "," in line or ";" in line else tokens
        if row and row[0][0] not in "#%cC":
            yield row


def _header(lines: Lines, rows: Rows, form: str) -> list[str]:
    row = next(rows, [])
    if len(row) != len(form.split()):
        raise lines.fault(f"expected '{form}', not {' '.join(row)[:40] or 'the end of the file'!r}")
    return row


def _entries(lines: Lines, rows: Rows, bits: int, count: int | None, first: int = 1) -> Entries:
    """The next `count` lines, or all that are left."""
    ends, weights, last = array("q"), array("d"), first + bits - 1
    what = f"a variable (they count from {first})"
    for row in islice(rows, MAX_ENTRIES if count is None else count):
        if len(row) != 3:
            raise lines.fault(f"expected 'i j weight', not {' '.join(row)[:40]!r}")
        ends.extend((lines.integer(row[0], what, first, last), lines.integer(row[1], what, first, last)))
        weights.append(lines.real(row[2], "a weight"))
    if count not in (None, len(weights)):
        raise lines.fault(f"the header promises {count:,} entries, but there are {len(weights):,}. Is it cut off?")
    i, j = (np.array(ends, np.int64) - first).reshape(-1, 2).T
    return Entries(bits, i, j, np.array(weights))


def _the_end(lines: Lines, rows: Rows) -> None:
    if next(rows, None):
        raise lines.fault("there are more entries than the header promises. Mend the header")


def _each_pair_once(lines: Lines, found: Entries, first: int = 1) -> Entries:
    bits, up, down = found.bits, found.i < found.j, found.i > found.j
    for key in np.intersect1d((found.i * bits + found.j)[up], (found.j * bits + found.i)[down])[:1]:
        pair = f"{key // bits + first} {key % bits + first}"
        raise lines.fault(f"the pair {pair} is listed both ways. List each pair once")
    return found


def _upper_half(lines: Lines, rows: Rows) -> Entries:
    """`n m`, and then m entries of a symmetric matrix."""
    size, count = _header(lines, rows, "VARIABLES ENTRIES")
    bits = lines.integer(size, "the number of variables", 1, MAX_BITS)
    entries = lines.integer(count, "the number of entries", 0, MAX_ENTRIES)
    return _each_pair_once(lines, _entries(lines, rows, bits, entries))


def _symmetric(entries: Entries) -> Entries:
    return entries._replace(weights=entries.weights * np.where(entries.i == entries.j, 1, 2))


def read_gset(lines: Lines) -> PoolArrays:
    graph = _upper_half(lines, rows := rows_of(lines))
    _the_end(lines, rows)
    return quadratic_pool([graph], Form.CUT, maximize=True)


def read_biqmac(lines: Lines) -> PoolArrays:
    matrix = _upper_half(lines, rows := rows_of(lines))
    _the_end(lines, rows)
    return quadratic_pool([_symmetric(matrix)], Form.QUBO, maximize=False)


def read_bqp(lines: Lines) -> PoolArrays:
    rows = rows_of(lines)
    count = lines.integer(_header(lines, rows, "INSTANCES")[0], "the number of instances", 1, 10**6)
    matrices = [_symmetric(_upper_half(lines, rows)) for _ in range(count)]
    _the_end(lines, rows)
    return quadratic_pool(matrices, Form.QUBO, maximize=True)


def read_qbsolv(lines: Lines) -> PoolArrays:
    rows = rows_of(lines)
    *_, size, diagonals, couplers = _header(lines, rows, "p qubo 0 VARIABLES DIAGONALS COUPLERS")
    bits = lines.integer(size, "the number of variables", 1, MAX_BITS)
    count = sum(lines.integer(each, "a number of entries", 0, MAX_ENTRIES // 2) for each in (diagonals, couplers))
    matrix = _each_pair_once(lines, _entries(lines, rows, bits, count, first=0), first=0)
    _the_end(lines, rows)
    return quadratic_pool([matrix], Form.QUBO, maximize=False)


def read_spin(lines: Lines) -> PoolArrays:
    rows = rows_of(lines)
    bits = lines.integer(_header(lines, rows, "SPINS")[0], "the number of spins", 1, MAX_BITS)
    optimum = -bits * lines.real(_header(lines, rows, "ENERGY")[0], "the ground energy per spin")
    glass = _each_pair_once(lines, _entries(lines, rows, bits, None))
    _the_end(lines, rows)
    if (glass.weights % 1 == 0).all() and abs(optimum - round(optimum)) < 1e-4 * bits:  # The energy was rounded.
        optimum = round(optimum)
    return quadratic_pool([glass], Form.ISING, maximize=True).with_optimum(optimum)
