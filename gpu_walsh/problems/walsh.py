"""Kuri-Morales's pool: random Walsh polynomials with dense masks."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.devices import on_host
from gpu_walsh.errors import whole_number
from gpu_walsh.genomes import MAX_BITS, words_for
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.generator import Generator
from gpu_walsh.problems.pool import Pool

_MOST_TERMS = 8192  # Weights are below 2^47 in fixed point, and their sum must stay below 2^60.


@dataclass
class Walsh(Generator):
    """1 to `terms` distinct uniform masks, with weights uniform in the ±23.24 format. Minimised."""

    bits: int = 48
    terms: int = 48
    family = "walsh"
    step_numbers = 2**24

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)
        self.terms = whole_number("problem.terms (more could overflow the exact sums)", self.terms, 1, _MOST_TERMS)

    @property
    def size(self) -> int:
        return self.terms * (1 + words_for(self.bits)) // 2 + 8

    def build(self, keys: np.ndarray) -> PoolArrays:
        counts = 1 + hashing.below(hashing.draw(keys, 0), min(self.terms, 2**self.bits))
        start = ragged.starts(counts)
        masks, weights = np.empty((start[-1], words_for(self.bits)), np.uint64), np.empty(start[-1], np.int64)
        sizes = {"bits": self.bits, "most": self.terms}
        on_host("walsh_terms", key=keys, first=start[:-1], count=counts, masks=masks, weights=weights, **sizes)
        constant = np.zeros(len(keys), np.int64)
        if np.count_nonzero(masks) < masks.size and not (varies := masks.any(axis=1)).all():
            constant = ragged.reduce(np.add, weights * ~varies, start)
            start, masks, weights = ragged.starts(varies)[start], masks[varies], weights[varies]
        lengths, scale = np.full(len(keys), self.bits), np.full(len(keys), 2.0**24)
        return PoolArrays.assemble(lengths, scale, constant=constant, term_start=start, masks=masks, weights=weights)


def random_pool(functions: int, seed: int = 0, *, bits: int = 48, terms: int = 48) -> Pool:
    """Kuri-Morales's pool."""
    return Walsh(bits, terms).pool(functions, seed)
