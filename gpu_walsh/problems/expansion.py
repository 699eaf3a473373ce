"""A function's factors written out as Walsh terms."""

from collections import defaultdict

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.problems.arrays import MAX_ORDER, MAX_TERMS, Kind, PoolArrays


def walsh_transform(values: np.ndarray) -> np.ndarray:
    """result[j] = Σ_x values[x] · (−1)^popcount(x & j). Applied twice, it multiplies by the length."""
    for _ in range(len(values).bit_length() - 1):
        even, odd = values[0::2], values[1::2]
        values = np.concatenate([even + odd, even - odd])
    return values


def is_expandable(one: PoolArrays) -> bool:
    orders = np.diff(one.link_start)
    return bool(orders.max(initial=0) <= MAX_ORDER and (1 << orders).sum() <= MAX_TERMS)


def exact_terms(pool: PoolArrays, function: int) -> dict[int, int]:
    """Mask → engine weight times 2^MAX_ORDER, which makes every weight a whole number."""
    own = pool[function]
    if pool.formula:
        raise InputError("This function is given as code, and has no list of terms.")
    if own.kind[0] != Kind.PARITY and not is_expandable(own):
        raise InputError(f"Function {function} expands to over {MAX_TERMS:,} terms. Keep it as clauses or tables.")
    terms: defaultdict[int, int] = defaultdict(int, {0: int(own.constant[0]) << MAX_ORDER})
    for mask, weight in zip(own.masks, own.weights.tolist(), strict=True):
        terms[int.from_bytes(mask.astype("<u8").tobytes(), "little")] += weight << MAX_ORDER
    for j in range(len(own.link_start) - 1):
        links = own.links[own.link_start[j] : own.link_start[j + 1]].tolist()
        values = own.values[own.value_start[j] : own.value_start[j + 1]].astype(object)
        if own.kind[0] == Kind.PARITY:
            terms[sum(1 << link // 2 for link in links)] += values[0] << MAX_ORDER
            continue
        if own.kind[0] == Kind.CLAUSE:
            failing_row = sum(link % 2 << place for place, link in enumerate(links))
            values = (np.arange(2 ** len(links)) == failing_row).astype(object) * values[0]
        masks = [0]
        for link in links:
            masks += [mask | 1 << link // 2 for mask in masks]
        for mask, weight in zip(masks, walsh_transform(values), strict=True):
            terms[mask] += weight << MAX_ORDER - len(links)
    return {mask: weight for mask, weight in terms.items() if weight}


def terms_of(pool: PoolArrays, function: int) -> tuple[list[int], list[float]]:
    terms = exact_terms(pool, function)
    return list(terms), [weight / 2**MAX_ORDER / float(pool.scale[function]) for weight in terms.values()]
