"""Genomes as words: bit i of a string is bit i % 64 of word i // 64."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.errors import InputError

MAX_BITS = 65_536
_FRACTION_BITS, _SIGN_BIT = 24, np.uint64(47)


def words_for(bits: int) -> int:
    return (int(bits) + 63) // 64


def _module(array: object) -> Any:
    return sys.modules["cupy"] if type(array).__module__.startswith("cupy") else np


def pack(strings: ArrayLike) -> np.ndarray:
    """0/1 values [..., bits] → uint64[..., words]. A CuPy array stays on its device."""
    xp = _module(strings)
    values = xp.asarray(strings)
    flags = values.astype(bool, copy=False)
    if values.dtype != bool and (values.dtype.kind not in "iuf" or (values != flags).any()):
        raise InputError("pack takes zeros and ones. For spins s, give s > 0.")
    padded = xp.zeros((*flags.shape[:-1], 64 * words_for(flags.shape[-1])), bool)
    padded[..., : flags.shape[-1]] = flags
    words = xp.packbits(padded.ravel(), bitorder="little").view(np.uint64)
    return words.reshape(*flags.shape[:-1], words_for(flags.shape[-1]))


def unpack(genomes: ArrayLike, bits: int) -> np.ndarray:
    """uint64[..., words] → uint8[..., bits]. A CuPy array stays on its device."""
    xp = _module(genomes)
    words = xp.ascontiguousarray(genomes, np.uint64)
    flags = xp.unpackbits(words.ravel().view(np.uint8), bitorder="little")
    return xp.ascontiguousarray(flags.reshape(*words.shape[:-1], 64 * words.shape[-1])[..., :bits])


def widen(genomes: np.ndarray, words: int) -> np.ndarray:
    """uint64[n, fewer words] → uint64[n, words]."""
    return genomes if genomes.shape[1] == words else np.pad(genomes, [(0, 0), (0, words - genomes.shape[1])])


def encode(numbers: ArrayLike) -> np.ndarray:
    """Numbers → 48-bit strings in Kuri-Morales's ±23.24 format (sign and magnitude)."""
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
