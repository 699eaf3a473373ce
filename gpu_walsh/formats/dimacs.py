"""DIMACS CNF files."""

from array import array

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.formats.text import Lines
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_ORDER, MAX_TERMS, PoolArrays
from gpu_walsh.problems.builders import clause_links, clause_pool


def read_dimacs(lines: Lines) -> PoolArrays:
    """Tokens count, not lines: a clause may span lines or share one. SATLIB files end at `%`."""
    rows = (tokens for tokens in lines if tokens[0][0] not in "cC")
    header = next(rows, [])
    if [token.lower() for token in header[:2]] != ["p", "cnf"] or len(header) != 4:
        raise lines.fault(f"expected the header 'p cnf VARIABLES CLAUSES', not {' '.join(header)[:40]!r}")
    bits = lines.integer(header[2], "the number of variables", 1, MAX_BITS)
    promised = lines.integer(header[3], "the number of clauses", 0, MAX_TERMS)

    links, ends = array("i"), array("q", [0])
    clause: set[int] = set()
    for tokens in rows:
        if tokens[0][0] == "%":
            break
        for token in tokens:
            literal = lines.integer(token, "a literal", -bits, bits)
            if literal:
                clause.add(literal)
                if len(clause) <= MAX_ORDER:
                    continue
            try:
                links.extend(clause_links(clause, bits))
            except InputError as error:
                raise lines.fault(str(error)) from None
            ends.append(len(links))
            clause.clear()
            if len(ends) - 1 > promised:
                raise lines.fault(f"there are more clauses than the header's {promised:,}. Mend the header")
    if clause:
        raise lines.fault("the last clause has no closing 0. The file may be cut off")
    if len(ends) - 1 < promised:
        raise lines.fault(
            f"the header promises {promised:,} clauses, but there are {len(ends) - 1:,}. "
            "The file is cut off, or its header needs mending"
        )
    return clause_pool(np.array([bits]), np.array([0, promised]), np.array(ends), np.array(links), np.ones(promised))
