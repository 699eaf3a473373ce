"""The cases on which any device must equal the CPU device to the bit. scripts/gpu_check runs them too."""

import hashlib
import random

import numpy as np

import gpu_walsh as gw
from gpu_walsh import algorithms as built_in
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap
from gpu_walsh.study.runs import ARRAYS


def mixed_terms(functions):
    """Dense and sparse terms together, at lengths around a word's end."""
    rng = random.Random(5)
    bits = [(1, 40, 47, 63, 64, 65, 130)[i % 7] for i in range(functions)]
    masks = [[rng.getrandbits(n) if t % 2 else 1 << rng.randrange(n) for t in range(40)] for n in bits]
    return gw.Pool.from_terms(masks, [[rng.uniform(-9, 9) for _ in row] for row in masks], bits)


def mixed_tables(functions):
    """Each size of table has a way of its own."""
    rng = random.Random(6)
    scopes = [[rng.sample(range(30), order) for order in (1, 3, 4, 5, 6, 8, 9)] for _ in range(functions)]
    tables = [[[rng.randrange(99) for _ in range(2 ** len(scope))] for scope in row] for row in scopes]
    return gw.Pool.from_tables(scopes, tables, bits=30)


POOLS = {
    "walsh": lambda functions: gw.random_pool(functions, seed=3),
    "mixed": mixed_terms,
    "bounded": lambda functions: Bounded(bits=70, terms=300).pool(functions),
    "maxsat": lambda functions: MaxSat(bits=40).pool(functions),
    "nk": lambda functions: NK(bits=67, shuffle=True).pool(functions),
    "tables": mixed_tables,
    "trap": lambda functions: Trap(bits=20).pool(functions),
}

# Each with a budget that reaches all of its kernels.
ALGORITHMS = {
    **{name.lower(): (getattr(built_in, name)(), 420) for name in built_in.__all__ if "DSMGA" not in name},
    "p3": (built_in.P3(), 1200),
    "dsmga2": (built_in.DSMGA2(population=12), 2000),
    "two_edge": (built_in.DSMGA2TwoEdge(population=13), 2000),
    "vga_odd": (built_in.VGA(population=33, mutation=0.3, elite=4), 200),
    "tga_single": (built_in.TGA(population=1), 20),
    "tga_large": (built_in.TGA(population=131, elite=7, mutation=0.1), 400),
    "sga_large": (built_in.SGA(population=90), 300),
}
del ALGORITHMS["fastp3"]

# These need more scratch memory than a block can share, or more than 64 members.
LARGE = [
    (built_in.VGA(population=1000), "walsh", 3100),
    (built_in.DSMGA2(population=70), "trap", 2500),
    (built_in.DSMGA2TwoEdge(population=70), "maxsat", 4000),
]


def differences(device, algorithm, pool, evaluations):
    """The names of the records in which the device differs from the CPU."""
    ours, theirs = (gw.run(algorithm, pool, evaluations, seed=7, device=each) for each in ("cpu", device))
    return [name for name in ARRAYS if not np.array_equal(getattr(ours, name), getattr(theirs, name))]


def values_agree(device, pool, rows):
    genomes = np.random.default_rng(rows).integers(0, 2**64, (len(pool), rows, pool.words), dtype=np.uint64)
    return np.array_equal(gw.evaluate(pool, genomes, device=device), gw.evaluate(pool, genomes, device="cpu"))


def digest():
    """One number for all the cases on the CPU device."""
    whole = hashlib.sha256()
    for make in POOLS.values():
        for algorithm, budget in ALGORITHMS.values():
            runs = gw.run(algorithm, make(3), budget, device="cpu")
            whole.update(b"".join(getattr(runs, name).tobytes() for name in ARRAYS))
    return whole.hexdigest()
