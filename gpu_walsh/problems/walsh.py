"""The first paper's pool: random Walsh polynomials with dense masks."""

from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing, ragged
from gpu_walsh.errors import whole_number
from gpu_walsh.genomes import MAX_BITS, pack, words_for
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

    def __post_init__(self) -> None:
        self.bits = whole_number("problem.bits", self.bits, 1, MAX_BITS)
        self.terms = whole_number("problem.terms (more could overflow the exact sums)", self.terms, 1, _MOST_TERMS)

    @property
    def size(self) -> int:
        return self.terms * (1 + words_for(self.bits)) // 2 + 8

    def build(self, keys: np.ndarray) -> PoolArrays:
        counts = 1 + hashing.below(hashing.draw(keys, 0), min(self.terms, 2**self.bits))
        start = ragged.starts(counts)
        term_keys = hashing.draw(np.repeat(keys, counts), 1 + ragged.places(start))
        draws = hashing.draw(term_keys, 0).view(np.int64)
        magnitude = draws & (2**47 - 1)
        weights = np.where(draws < 0, -magnitude, magnitude)
        masks = self._distinct_masks(term_keys, start)
        varies = masks.any(axis=1)
        return PoolArrays.assemble(
            np.full(len(keys), self.bits),
            np.full(len(keys), 2.0**24),
            constant=ragged.reduce(np.add, weights * ~varies, start),
            term_start=ragged.starts(varies)[start],
            masks=masks[varies],
            weights=weights[varies],
        )

    def _distinct_masks(self, keys: np.ndarray, start: np.ndarray) -> np.ndarray:
        """A term whose mask an earlier term of its function has draws again."""
        inside, owner = pack(np.ones(self.bits)), ragged.owners(start).astype(np.uint64)
        words = 1 + np.arange(len(inside))
        masks = hashing.draw(keys[:, None], words) & inside
        while True:
            fingerprints = hashing.draw(hashing.draw(masks, words).sum(axis=1), owner)
            if np.diff(np.sort(fingerprints)).all():
                return masks
            again = np.ones(len(keys), bool)
            again[np.unique(fingerprints, return_index=True)[1]] = False
            keys = hashing.draw(keys, len(words) + 1)
            masks[again] = hashing.draw(keys[again, None], words) & inside


def random_pool(functions: int, seed: int = 0, *, bits: int = 48, terms: int = 48) -> Pool:
    """The first paper's pool."""
    return Walsh(bits, terms).pool(functions, seed)
