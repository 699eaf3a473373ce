"""Exact optima of Walsh polynomials, where they are cheap.

Where the masks are independent over GF(2), every term can be given the sign that we want. Each dependence
among them is a parity constraint on the signs; a dynamic programme over the constraints' syndromes finds
the cheapest terms to give up. Arrays here have the functions on their last axis.
"""

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.genomes import pack, unpack, words_for
from gpu_walsh.problems.arrays import MAX_ORDER, Kind, PoolArrays
from gpu_walsh.problems.builders import masks_of
from gpu_walsh.problems.expansion import exact_terms, walsh_transform

MOST_CONSTRAINTS = 14
MOST_ELIMINATED = 8192
EXHAUSTIVE_BITS = 16
_WORKING_WORDS = 2**17


def solve(pool: PoolArrays, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the wanted functions: the optimum (NaN where it is not cheap), and a genome that attains it."""
    optimum = np.full(len(pool), np.nan)
    genomes = np.zeros((len(pool), pool.words), np.uint64)
    counts = np.diff(pool.term_start) + np.diff(pool.factor_start)
    small = counts <= np.minimum(pool.bits + MOST_CONSTRAINTS, MOST_ELIMINATED)
    hopeful = wanted & (pool.kind == Kind.PARITY) & small
    for count in np.unique(counts[hopeful]).tolist():
        group = np.flatnonzero(hopeful & (counts == count))
        step = max(16, _WORKING_WORDS // max(1, count * (pool.words + words_for(count))))
        for first in range(0, len(group), step):
            chosen = group[first : first + step]
            masks, weights = _terms(pool, chosen, count)
            # The rank is at most the number of variables in use, which rules most hard cases out at once.
            in_use = np.bitwise_count(np.bitwise_or.reduce(masks, axis=0)).sum(axis=0, dtype=np.int64)
            if not (possible := count - in_use <= MOST_CONSTRAINTS).all():
                chosen, masks, weights = chosen[possible], masks[..., possible], weights[..., possible]
            if len(chosen):
                solved, least, strings = _minimise(masks, weights)
                optimum[chosen] = np.where(solved, (pool.constant[chosen] + least) / pool.scale[chosen], np.nan)
                genomes[chosen] = strings.T
    for function in np.flatnonzero(wanted & np.isnan(optimum) & (pool.bits <= EXHAUSTIVE_BITS)).tolist():
        optimum[function], genomes[function, 0] = _try_every_string(pool, function)
    return optimum + 0.0, genomes


def _terms(pool: PoolArrays, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks [count, words, functions] and weights [count, functions], of dense and sparse terms alike."""
    dense_start, dense = ragged.take(pool.term_start, chosen)
    masks, weights = pool.masks[dense, : pool.words], pool.weights[dense]
    sparse_start, sparse = ragged.take(pool.factor_start, chosen)
    if len(sparse):
        link_start, links = ragged.take(pool.link_start, sparse)
        order = np.argsort(np.concatenate([ragged.owners(dense_start), ragged.owners(sparse_start)]), kind="stable")
        masks = np.concatenate([masks, masks_of(link_start, pool.links[links] >> 1, pool.words)])[order]
        weights = np.concatenate([weights, pool.values[pool.value_start[sparse]]])[order]
    return masks.reshape(len(chosen), count, pool.words).transpose(1, 2, 0), weights.reshape(len(chosen), count).T


def _parity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.bitwise_count(np.bitwise_xor.reduce(a & b, axis=-2)) & 1


def _minimise(masks: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which functions were solved, their minima, and their genomes [words, functions]."""
    count, words, functions = masks.shape
    rows, pivots = _eliminate(masks)
    reduced, recipes = rows[:, :words], rows[:, words:]
    dependent = np.bitwise_or.reduce(pivots, axis=1) == 0
    constraints = dependent.sum(axis=0)

    odd = weights > 0  # The parity that makes each term negative.
    given_up = np.zeros_like(odd)
    for number in np.unique(constraints[(constraints > 0) & (constraints <= MOST_CONSTRAINTS)]).tolist():
        group = np.flatnonzero(constraints == number)
        for part in np.array_split(group, 1 + (len(group) << number) // _WORKING_WORDS):
            which = np.nonzero(dependent[:, part].T)[1].reshape(-1, number)
            members = unpack(recipes[which, :, part[:, None]], count)  # [function, constraint, term]
            syndromes = (members.astype(np.int64) << np.arange(number)[:, None]).sum(axis=1)
            broken = np.bitwise_xor.reduce(syndromes * odd[:, part].T, axis=1)
            given_up[:, part] = _cheapest_repair(syndromes, np.abs(weights[:, part].T), broken, number).T

    needed = _parity(recipes, pack((odd ^ given_up).T).T)
    genomes = np.zeros((words, functions), np.uint64)
    for t in reversed(range(count)):
        genomes ^= pivots[t] * (_parity(reduced[t], genomes) ^ needed[t])
    return constraints <= MOST_CONSTRAINTS, (np.abs(weights) * (2 * given_up - 1)).sum(axis=0), genomes


def _eliminate(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row echelon form. Each row is followed by its recipe: the set of original rows that it sums."""
    count, words, functions = masks.shape
    rows = np.zeros((count, words + words_for(count), functions), np.uint64)
    rows[:, :words] = masks
    index, each = np.arange(count), np.arange(functions)
    rows[index, words + index // 64] = np.uint64(1) << (index % 64).astype(np.uint64)[:, None]
    pivots = np.zeros(masks.shape, np.uint64)
    for t, row in enumerate(rows):
        later = rows[t + 1 :]
        if words == 1:
            pivots[t] = row[0] & -row[0]
            later ^= row * ((later[:, :1] & pivots[t]) != 0)
        else:  # Long rows are mostly sparse: touch only those that hold the pivot.
            word = (row[:words] != 0).argmax(axis=0)
            pivot = pivots[t, word, each] = row[word, each] & -row[word, each]
            hit, function = np.nonzero(later[:, word, each] & pivot)
            later[hit, :, function] ^= row[:, function].T
    return rows, pivots


def _cheapest_repair(syndromes: np.ndarray, costs: np.ndarray, broken: np.ndarray, constraints: int) -> np.ndarray:
    """For each function (first axis), the cheapest set of terms whose syndromes xor to `broken`."""
    functions, count = costs.shape
    never = 2**61
    # Of the terms that share a syndrome, only the cheapest can be part of the answer.
    by_syndrome = np.lexsort((costs, syndromes))
    useful = np.empty(costs.shape, bool)
    np.put_along_axis(useful, by_syndrome, np.diff(np.take_along_axis(syndromes, by_syndrome, 1), prepend=0) != 0, 1)
    costs = np.where(useful, costs, never)
    order = np.argsort(costs, axis=1)
    states = np.arange(2**constraints)
    least = np.tile(np.where(states == 0, 0, never), (functions, 1))
    active, history = np.arange(functions), []
    for step in range(count):
        # Terms come cheapest first, so one that costs more than the best repair ends a function's search.
        term = order[active, step]
        going = costs[active, term] < least[np.arange(len(active)), broken[active]]
        if not going.all():
            active, term, least = active[going], term[going], least[going]
        if not len(active):
            break
        own_rows = np.arange(len(active)) << constraints | syndromes[active, term]
        with_term = least.take(states ^ own_rows[:, None], mode="wrap")
        with_term += costs[active, term, None]
        history.append((active, term, with_term < least))
        np.minimum(least, with_term, out=least)
    repair, left = np.zeros(costs.shape, bool), broken.copy()
    for active, term, used in reversed(history):
        repair[active, term] = used[np.arange(len(active)), left[active]]
        left[active] ^= syndromes[active, term] * repair[active, term]
    return repair


def _try_every_string(pool: PoolArrays, function: int) -> tuple[float, int]:
    """The fast Walsh transform finds the best strings in floats, and integers settle near ties."""
    terms = exact_terms(pool, function)
    spectrum = np.zeros(2 ** int(pool.bits[function]))
    spectrum[list(terms)] = [float(weight) for weight in terms.values()]
    values = walsh_transform(spectrum)
    close = np.flatnonzero(values <= values.min() + 1e-14 * np.abs(spectrum).sum())[:64].tolist()
    least, string = min((sum(-w if (x & m).bit_count() % 2 else w for m, w in terms.items()), x) for x in close)
    return (least >> MAX_ORDER) / pool.scale[function], string
