"""Genomes as words: bit i of a string is bit i % 64 of word i // 64."""

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.errors import InputError

MAX_BITS = 65_536
_FRACTION_BITS, _SIGN_BIT = 24, np.uint64(47)


def words_for(bits: int) -> int:
    return (int(bits) + 63) // 64


def pack(strings: ArrayLike) -> np.ndarray:
    """0/1 values [..., bits] → uint64[..., words]."""
    packed = np.packbits(np.asarray(strings, bool), axis=-1, bitorder="little")
    padding = [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % 8)]
    return np.ascontiguousarray(np.pad(packed, padding)).view("<u8")


def unpack(genomes: ArrayLike, bits: int) -> np.ndarray:
    """uint64[..., words] → uint8[..., bits]."""
    as_bytes = np.ascontiguousarray(genomes, "<u8").view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=bits, bitorder="little")


def widen(genomes: np.ndarray, words: int) -> np.ndarray:
    """uint64[n, fewer words] → uint64[n, words]."""
    return genomes if genomes.shape[1] == words else np.pad(genomes, [(0, 0), (0, words - genomes.shape[1])])


def encode(numbers: ArrayLike) -> np.ndarray:
    """Numbers → 48-bit strings in the first paper's ±23.24 format (sign and magnitude)."""
    numbers = np.asarray(numbers, float)
    magnitude = np.rint(np.abs(numbers) * 2**_FRACTION_BITS)
    if not np.all(magnitude < 2**47):
        raise InputError("The ±23.24 format holds finite numbers smaller than 2^23 in size. Scale them down.")
    return magnitude.astype(np.uint64) | np.signbit(numbers).astype(np.uint64) << _SIGN_BIT


def decode(strings: ArrayLike) -> np.ndarray:
    """48-bit strings in the ±23.24 format → numbers."""
    strings = np.asarray(strings, np.uint64)
    magnitude = (strings & np.uint64(2**47 - 1)) / 2**_FRACTION_BITS
    return np.where(strings >> _SIGN_BIT & np.uint64(1), -magnitude, magnitude)
