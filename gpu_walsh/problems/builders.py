"""Pools from terms, clauses and tables.

`from_*` take nested lists, as users write them, and check them. `*_pool` take the same things as flat
arrays, as generators and file readers make them: `start` gives each function's items, and `link_start`
each item's variables.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import hashing, ragged
from gpu_walsh.errors import InputError, flag, whole_number
from gpu_walsh.genomes import MAX_BITS, words_for
from gpu_walsh.problems.arrays import MAX_ORDER, MAX_TERMS, Kind, PoolArrays
from gpu_walsh.problems.fixed_point import quantise


def term_pool(
    bits: np.ndarray,
    start: np.ndarray,
    link_start: np.ndarray,
    variables: np.ndarray,
    weights: np.ndarray,
    maximize: bool,
) -> PoolArrays:
    """Each term's variables must be distinct. Terms over the same variables are merged."""
    values, scale = quantise(weights, start)
    sign = -1 if maximize else 1
    owner, order = ragged.owners(start), np.diff(link_start)

    fingerprint = ragged.reduce(np.add, hashing.draw(np.zeros(1, np.uint64), variables), link_start)
    by_mask = np.lexsort((fingerprint, owner))
    first = np.flatnonzero(np.diff(fingerprint[by_mask], prepend=np.uint64(0)) | _changes(owner[by_mask]))
    merged = np.zeros_like(values)
    merged[by_mask[first]] = sign * ragged.reduce(np.add, values[by_mask], np.append(first, len(values)))

    # A one-bit move looks at every dense term, so only terms that it is likely to touch are dense.
    is_dense = (order * 8 > bits[owner]) & (merged != 0)
    is_sparse = ~is_dense & (order > 0) & (merged != 0)
    dense_start, dense_links = ragged.take(link_start, np.flatnonzero(is_dense))
    sparse_start, sparse_links = ragged.take(link_start, np.flatnonzero(is_sparse))
    return PoolArrays.assemble(
        bits,
        sign * scale,
        constant=ragged.reduce(np.add, np.where(order == 0, merged, 0), start),
        term_start=ragged.starts(is_dense)[start],
        masks=masks_of(dense_start, variables[dense_links], words_for(bits.max())),
        weights=merged[is_dense],
        factor_start=ragged.starts(is_sparse)[start],
        link_start=sparse_start,
        links=2 * variables[sparse_links].astype(np.int32),
        value_start=np.arange(len(sparse_start)),
        values=merged[is_sparse],
    )


def _changes(items: np.ndarray) -> np.ndarray:
    return (np.diff(items, prepend=-1) != 0).astype(np.uint64)


def masks_of(link_start: np.ndarray, variables: np.ndarray, words: int) -> np.ndarray:
    """Lists of distinct variables → uint64[lists, words]."""
    masks = np.zeros((len(link_start) - 1) * words, np.uint64)
    ones = np.uint64(1) << (variables & 63).astype(np.uint64)
    np.add.at(masks, ragged.owners(link_start) * words + (variables >> 6), ones)
    return masks.reshape(-1, words)


def clause_pool(
    bits: np.ndarray, start: np.ndarray, link_start: np.ndarray, links: np.ndarray, weights: np.ndarray
) -> PoolArrays:
    """Each clause's links must be distinct, as `clause_links` makes them."""
    values, scale = quantise(weights, start)
    # A tautology has a variable and its negation side by side. It never fails, so it needs no factor.
    opposed = np.append(links[1:] ^ links[:-1] == 1, False)[: len(links)]
    opposed[link_start[1:][np.diff(link_start) > 0] - 1] = False
    can_fail = ragged.reduce(np.add, opposed, link_start, np.int64) == 0
    can_hold = np.diff(link_start) > 0
    kept = can_fail & can_hold
    if not kept.all():
        link_start, kept_links = ragged.take(link_start, np.flatnonzero(kept))
        links = links[kept_links]
    return PoolArrays.assemble(
        bits,
        -scale,
        Kind.CLAUSE,
        constant=-ragged.reduce(np.add, values * can_hold, start),
        factor_start=ragged.starts(kept)[start],
        link_start=link_start,
        links=links.astype(np.int32),
        value_start=np.arange(len(link_start)),
        values=values[kept],
    )


def clause_links(literals: Iterable[int], bits: int) -> list[int]:
    """One clause's literals as sorted links, each once."""
    links = set()
    for literal in literals:
        if not 0 < abs(literal) <= bits:
            raise InputError(f"the literal {literal} is out of range: variables run from 1 to {bits}")
        links.add(2 * (abs(literal) - 1) + (literal < 0))
    return sorted(links)


def table_pool(
    bits: np.ndarray,
    start: np.ndarray,
    link_start: np.ndarray,
    variables: np.ndarray,
    entries: np.ndarray,
    maximize: bool,
) -> PoolArrays:
    """A table's first variable is the most significant in its row numbers."""
    value_start = ragged.starts(1 << np.diff(link_start))
    values, scale = quantise(entries, value_start[start])
    sign = -1 if maximize else 1
    backwards = np.repeat(link_start[1:] - 1, np.diff(link_start)) - ragged.places(link_start)
    return PoolArrays.assemble(
        bits,
        sign * scale,
        Kind.TABLE,
        factor_start=start,
        link_start=link_start,
        links=2 * variables[backwards].astype(np.int32),
        value_start=value_start,
        values=sign * values,
    )


def _flatten(name: str, functions: Iterable[Any], like: np.ndarray | None = None) -> tuple[np.ndarray, list[Any]]:
    """One list per function → their starts, and all the items."""
    try:
        functions = [functions] if isinstance(functions, Mapping) or hasattr(functions, "columns") else list(functions)
        if any(
            isinstance(items, Mapping) or hasattr(items, "columns") or (like is not None and isinstance(items, Set))
            for items in functions
        ):
            raise TypeError  # Going through it would give its keys, or no order to pair it by.
        lists = [items.tolist() if isinstance(items, np.ndarray) else list(items) for items in functions]
        start = ragged.starts([len(items) for items in lists])
    except TypeError:
        raise InputError(f"{name} must hold one list per function, as in [[1, 6], [3]].") from None
    if not lists or np.diff(start).max() > MAX_TERMS:
        raise InputError(f"{name} must hold at least one function, each with at most {MAX_TERMS:,} entries.")
    if like is not None and not np.array_equal(start, like):
        raise InputError(f"{name} must have as many functions, and as many entries in each, as the first argument.")
    return start, list(chain.from_iterable(lists))


def _lengths(bits: Any, functions: int) -> np.ndarray:
    lengths = [whole_number("bits", each, 1, MAX_BITS) for each in np.ravel(bits).tolist()]
    if len(lengths) not in (1, functions):
        raise InputError(f"bits must be one number, or one for each of the {functions:,} functions.")
    return np.resize(lengths, functions)


def _numbers(name: str, items: Any) -> np.ndarray:
    try:
        return np.fromiter(items, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold numbers only, in one flat list each.") from None


def _integers(name: str, items: Any) -> list[int]:
    try:
        return list(map(operator.index, items))
    except TypeError:
        raise InputError(f"{name} must be lists of whole numbers (int, not float).") from None


def from_terms(
    masks: Iterable[Iterable[int]], weights: Iterable[ArrayLike], bits: ArrayLike, maximize: bool
) -> PoolArrays:
    start, flat = _flatten("masks", masks)
    lengths = _lengths(bits, len(start) - 1)
    flat = _integers("masks", flat)
    for function, mask, length in zip(
        ragged.owners(start), flat, np.repeat(lengths, np.diff(start)).tolist(), strict=True
    ):
        if mask >> length:
            raise InputError(
                f"Function {function} has the mask {mask:#x}, which does not fit a genome of {length} bits. "
                "Raise bits, or mend the mask."
            )
    size, step = 8 * words_for(lengths.max()), 4096
    variables = [np.zeros(0, np.int32)]
    for first in range(0, len(flat), step):
        raw = np.frombuffer(b"".join(mask.to_bytes(size, "little") for mask in flat[first : first + step]), np.uint8)
        used = np.flatnonzero(raw)
        ones = np.flatnonzero(np.unpackbits(raw[used], bitorder="little"))
        variables.append(((used % size * 8)[ones >> 3] + (ones & 7)).astype(np.int32))
    link_start = ragged.starts([mask.bit_count() for mask in flat])
    numbers = _numbers("weights", _flatten("weights", weights, start)[1])
    return term_pool(lengths, start, link_start, np.concatenate(variables), numbers, flag("maximize", maximize))


def from_clauses(
    clauses: Iterable[Iterable[Sequence[int]]], bits: ArrayLike, weights: Iterable[ArrayLike] | None
) -> PoolArrays:
    start, flat = _flatten("clauses", clauses)
    lengths = _lengths(bits, len(start) - 1)
    linked = []
    for function, clause in zip(ragged.owners(start).tolist(), flat, strict=True):
        literals = _integers("clauses", clause)
        try:
            linked.append(clause_links(literals, int(lengths[function])))
        except InputError as error:
            raise InputError(f"In function {function}, {error}.") from None
    numbers = np.ones(len(flat)) if weights is None else _numbers("weights", _flatten("weights", weights, start)[1])
    link_start = ragged.starts([len(links) for links in linked])
    return clause_pool(lengths, start, link_start, np.fromiter(chain.from_iterable(linked), np.int32), numbers)


def from_tables(
    variables: Iterable[Iterable[Sequence[int]]], tables: Iterable[Iterable[ArrayLike]], bits: ArrayLike, maximize: bool
) -> PoolArrays:
    start, flat = _flatten("variables", variables)
    lengths = _lengths(bits, len(start) - 1)
    scopes = [_integers("variables", scope) for scope in flat]
    entries = [_numbers("tables", np.ravel(table)) for table in _flatten("tables", tables, start)[1]]
    for function, scope, table in zip(ragged.owners(start), scopes, entries, strict=True):
        if len(set(scope)) < len(scope) or len(scope) > MAX_ORDER or not all(0 <= v < lengths[function] for v in scope):
            raise InputError(
                f"Function {function} has a table over {scope}. "
                f"Give up to {MAX_ORDER} distinct variables from 0 to {lengths[function] - 1}."
            )
        if len(table) != 2 ** len(scope):
            raise InputError(
                f"Function {function}'s table over {scope} needs {2 ** len(scope)} values, not {len(table)}."
            )
    link_start = ragged.starts([len(scope) for scope in scopes])
    linked = np.fromiter(chain.from_iterable(scopes), np.int32)
    return table_pool(
        lengths, start, link_start, linked, np.concatenate([np.zeros(0), *entries]), flag("maximize", maximize)
    )
