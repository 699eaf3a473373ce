"""The most Walsh terms that a device could evaluate in a second."""

import numpy as np

import gpu_walsh as gw
from benchmarks.timing import seconds
from gpu_walsh.devices import Device

_POPCOUNTS_PER_CLOCK = 16  # For each multiprocessor of an H100.


def terms_per_second(device: Device) -> float:
    """On a GPU, from its clock and popcount units. On a CPU, the inner loop alone: full tiles, terms in L1."""
    if device.name != "cpu":
        facts = device.xp.cuda.Device(int(device.name.partition(":")[2])).attributes
        return float(facts["MultiProcessorCount"] * facts["ClockRate"] * 1e3 * _POPCOUNTS_PER_CLOCK)
    rng, terms = np.random.default_rng(0), 1024
    pool = gw.Pool.from_terms(rng.integers(0, 2**48, (1, terms)), rng.random((1, terms)), bits=48)
    genomes = rng.integers(0, 2**48, (1, 2**17 * device.workers), dtype=np.uint64)
    return terms * genomes.size / seconds(lambda: gw.evaluate(pool, genomes, device=device), 20)
