"""Counter-based random numbers on the host: a draw depends on its key and its index alone."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.errors import whole_number

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
MAX_SEED = 2**63


def root_key(seed: int, label: str) -> np.ndarray:
    """The key from which everything with this seed and label is drawn."""
    seed = whole_number("seed", seed, 0, MAX_SEED)
    digest = hashlib.blake2b(f"{seed}:{label}".encode(), digest_size=8).digest()
    return np.frombuffer(digest, "<u8").astype(np.uint64)


def draw(key: np.ndarray, index: ArrayLike) -> np.ndarray:
    """SplitMix64 output number `index` from state `key`, broadcast. A draw can serve as a key in turn."""
    z = key + (np.atleast_1d(index).astype(np.uint64) + np.uint64(1)) * _GOLDEN
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z


def below(draws: np.ndarray, count: ArrayLike) -> np.ndarray:
    """Uniform integers in 0..count-1, for counts under 2^32."""
    scaled = (draws >> np.uint64(32)) * np.asarray(count).astype(np.uint64)
    return (scaled >> np.uint64(32)).view(np.int64)


def distinct(keys: np.ndarray, count: int, population: int) -> np.ndarray:
    """For each key, `count` distinct integers below `population`, in uniform order along a new last axis."""
    chosen: list[np.ndarray] = []
    for step in range(count):
        chosen.append(below(draw(keys, step), population - step))
    # Each pick is a rank among the values still free: put the earlier picks back, the latest first.
    for step in reversed(range(count)):
        for later in chosen[step + 1 :]:
            later += later >= chosen[step]
    return np.stack(chosen, axis=-1)


def seed_for(seed: int, purpose: str) -> int:
    """Other instances, and other random numbers."""
    return int(root_key(seed, purpose)[0] >> np.uint64(12))
