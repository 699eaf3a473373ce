"""The plain list of terms (docs/reference/problems.md), in which any function can also be written."""

from array import array
from pathlib import Path

import numpy as np

from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.text import Lines
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_TERMS, PoolArrays
from gpu_walsh.problems.builders import term_pool
from gpu_walsh.problems.pool import Pool

DIRECTIONS = {"minimize": False, "minimise": False, "maximize": True, "maximise": True}
KEYWORDS = {"bits", "terms", "optimum", *DIRECTIONS}


def read_terms(lines: Lines) -> PoolArrays:
    bits, promised, optimum, maximize = 0, None, np.nan, False
    weights, variables, ends = array("d"), array("i"), array("q", [0])
    seen: set[str] = set()
    for row in lines:
        tokens = " ".join(row).partition("#")[0].split()
        if not tokens:
            continue
        word, rest = tokens[0].lower(), " ".join(tokens[1:])
        if word in KEYWORDS:
            setting = "the direction" if word in DIRECTIONS else word
            if setting in seen:
                raise lines.fault(f"{setting} is given twice. Put each function in a file of its own")
            seen.add(setting)
        if word == "bits":
            bits = lines.integer(rest, "bits", 1, MAX_BITS)
        elif word == "terms":
            promised = lines.integer(rest, "terms", 0, MAX_TERMS)
        elif word == "optimum":
            optimum = lines.real(rest, "the optimum")
        elif word in DIRECTIONS:
            maximize = DIRECTIONS[word]
        elif not bits:
            raise lines.fault("a list of terms must start with its length, as in 'bits 48'")
        elif len(weights) == MAX_TERMS:
            raise lines.fault(f"a function may have up to {MAX_TERMS:,} terms")
        else:
            weights.append(lines.real(tokens[0], "a weight"))
            term = [lines.integer(token, "a variable (they count from 0)", 0, bits - 1) for token in tokens[1:]]
            if len(set(term)) < len(term):
                raise lines.fault("a term names a variable twice. List each once")
            variables.extend(term)
            ends.append(len(variables))
    if promised not in (None, len(weights)):
        raise lines.fault(
            f"the header promises {promised:,} terms, but there are {len(weights):,}. Is the file cut off?"
        )
    if not bits or (not weights and promised is None):
        raise lines.fault("there are no terms. After 'bits N', give one a line: a weight, then its variables")
    start = np.array([0, len(weights)])
    pool = term_pool(np.array([bits]), start, np.array(ends), np.array(variables), np.array(weights), maximize)
    return pool.with_optimum(optimum)


def write_terms(pool: Pool, function: int, path: str | Path) -> None:
    """Write one function of a pool, with its optimum where that is known."""
    own = pool[function]
    masks, weights = own.terms(0)
    lines = [f"bits {own.bits[0]}", f"terms {len(masks)}", "maximize" if pool.maximize else "minimize"]
    if not np.isnan(pool.optimum[function]):
        lines.append(f"optimum {float(pool.optimum[function])!r}")
    for mask, weight in zip(masks, weights, strict=True):
        tokens = [repr(weight)]
        while mask:
            tokens.append(str((mask & -mask).bit_length() - 1))
            mask &= mask - 1
        lines.append(" ".join(tokens))
    with writing(Path(path)) as file:
        file.write("\n".join(lines) + "\n")
