"""Exact optima of Walsh polynomials, where they are cheap.

Where the masks are independent over GF(2), every term can be given the sign that we want. Each dependence
among them is a parity constraint on the signs; a dynamic programme over the constraints' syndromes finds
the cheapest terms to give up.
"""

import numpy as np

from gpu_walsh.devices import on_host
from gpu_walsh.genomes import words_for
from gpu_walsh.problems.arrays import MAX_ORDER, Kind, PoolArrays
from gpu_walsh.problems.expansion import exact_terms, walsh_transform

MOST_CONSTRAINTS = 14
MOST_ELIMINATED = 8192
EXHAUSTIVE_BITS = 16
_ARRAYS = ("term_start", "masks", "weights", "factor_start", "link_start", "links", "value_start", "values")


def solve(pool: PoolArrays, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the wanted functions: the optimum (NaN where it is not cheap), and a genome that attains it."""
    optimum = np.full(len(pool), np.nan)
    genomes = np.zeros((len(pool), pool.words), np.uint64)
    if pool.formula:
        return optimum, genomes
    counts = np.diff(pool.term_start) + np.diff(pool.factor_start)
    small = counts <= np.minimum(pool.bits + MOST_CONSTRAINTS, MOST_ELIMINATED)
    hopeful = wanted & (pool.kind == Kind.PARITY) & small
    if len(chosen := np.flatnonzero(hopeful)):
        solved, least, genomes[chosen] = _minimise(pool, chosen, int(counts[chosen].max()))
        optimum[chosen] = np.where(solved, (pool.constant[chosen] + least) / pool.scale[chosen], np.nan)
    for function in np.flatnonzero(wanted & np.isnan(optimum) & (pool.bits <= EXHAUSTIVE_BITS)).tolist():
        optimum[function], genomes[function, 0] = _try_every_string(pool, function)
    return optimum + 0.0, genomes


def _minimise(pool: PoolArrays, chosen: np.ndarray, most_terms: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which functions were solved, their minima without the constant, and their genomes."""
    solved, minimum = np.zeros(len(chosen), np.uint8), np.zeros(len(chosen), np.int64)
    genome = np.zeros((len(chosen), pool.words), np.uint64)
    on_host(
        "minimise",
        function=chosen,
        **{name: np.ascontiguousarray(getattr(pool, name)) for name in _ARRAYS},
        solved=solved,
        minimum=minimum,
        genome=genome,
        most=most_terms,
        width=pool.words + words_for(most_terms),
        states=2**MOST_CONSTRAINTS,
    )
    return solved, minimum, genome


def _try_every_string(pool: PoolArrays, function: int) -> tuple[float, int]:
    """The fast Walsh transform finds the best strings in floats, and integers settle near ties."""
    terms = exact_terms(pool, function)
    spectrum = np.zeros(2 ** int(pool.bits[function]))
    spectrum[list(terms)] = [float(weight) for weight in terms.values()]
    values = walsh_transform(spectrum)
    close = np.flatnonzero(values <= values.min() + 1e-14 * np.abs(spectrum).sum())[:64].tolist()
    least, string = min((sum(-w if (x & m).bit_count() % 2 else w for m, w in terms.items()), x) for x in close)
    return (least >> MAX_ORDER) / pool.scale[function], string
