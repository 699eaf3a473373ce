"""The cases on which any device must equal the CPU device to the bit. scripts/gpu_check runs them too."""

import hashlib
import random
from contextlib import nullcontext
from dataclasses import dataclass
from unittest import mock

import numpy as np

import gpu_walsh as gw
from gpu_walsh import algorithms as built_in
from gpu_walsh import operators as ops
from gpu_walsh.data.runs import ARRAYS
from gpu_walsh.devices import cuda
from gpu_walsh.engine.algorithm import is_fused
from gpu_walsh.problems import NK, PBO, Bounded, MaxCut, MaxSat, Trap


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


class Assorted:
    """The operators that no built-in algorithm uses."""

    def start(self, batch):
        return ops.evaluate(batch, ops.uniform(batch, 6))

    @ops.fused
    def step(self, batch, state):
        parents = ops.tournament(batch, state, size=3)
        children = ops.evaluate(batch, ops.flip(batch, parents, ops.power_law(batch, 9, count=6)))
        return ops.where(batch, ops.normal(batch)[:, 0] > 0, children, ops.best(batch, 6, state, children))


_FIRST = ("CGA", "EGA", "P3", "RHC", "SGA", "TGA", "UMDA", "VGA", "OnePlusOne", "Random")
# Each with a budget that reaches all of its kernels.
ALGORITHMS = {
    **{name.lower(): (getattr(built_in, name)(), 420) for name in _FIRST},
    "p3": (built_in.P3(), 1200),
    "dsmga2": (built_in.DSMGA2(population=12), 2000),
    "two_edge": (built_in.DSMGA2TwoEdge(population=13), 2000),
    "vga_odd": (built_in.VGA(population=33, mutation=0.3, elite=4), 200),
    "tga_single": (built_in.TGA(population=1), 20),
    "tga_large": (built_in.TGA(population=131, elite=7, mutation=0.1), 400),
    "sga_large": (built_in.SGA(population=90), 300),
    "assorted": (Assorted(), 60),
    "fast_ga": (built_in.FastGA(), 300),
    "one_plus_ten": (built_in.OnePlusOne(offspring=10, always_flip=True), 300),
    "lambda_lambda": (built_in.OnePlusLambdaLambda(), 300),
    "two_rate": (built_in.TwoRate(), 300),
    "mu_plus_one": (built_in.MuPlusOne(crossover=0.5), 100),
    "compact_ga": (built_in.CompactGA(), 100),
    "annealing": (built_in.Annealing(), 900),
    "tabu": (built_in.Tabu(), 1500),
    "gomea": (built_in.GOMEA(), 1500),
    "restarts": (built_in.Restarts(built_in.RHC(), after=70, growth=1.5), 400),
}
SOURCE = "for (int i = 1; i < n; i++) y += sqrt(i) * (x[i] ^ x[i - 1]);\nif (x[0] && x[1]) return INFINITY;"
POOLS |= {
    "maxcut": lambda functions: MaxCut(bits=70, signed=True).pool(functions),
    "long_clauses": lambda functions: gw.Pool.from_clauses([[range(1, 41), range(-45, -5), [-1], [7]]] * functions, 45),
    "pbo": lambda functions: PBO(14, bits=70).pool(functions),
    "source": lambda functions: gw.Pool.concatenate([gw.Pool.from_source(SOURCE, 33)] * functions),
}

EVERY_FILE = ("walsh", "nk", "maxcut", "pbo")
FUSED_ON = {"shared": ("walsh", "maxcut", "pbo"), "global": ("walsh",)}  # Each step is compiled afresh for each pool.

# These need more scratch memory than a block can share, or more than 64 members.
LARGE = [
    (built_in.VGA(population=1000), "walsh", 3100),
    (built_in.DSMGA2(population=70), "trap", 2500),
    (built_in.DSMGA2TwoEdge(population=70), "maxsat", 4000),
]


@dataclass
class Unmarked:
    """An algorithm without its mark, so that each operator is launched on its own."""

    inner: object

    def start(self, batch):
        return self.inner.start(batch)

    def step(self, batch, state):
        return self.inner.step(batch, state)


def differences(device, algorithm, pool, evaluations):
    """The names of the records in which the device differs from the CPU."""
    ours, theirs = (gw.run(algorithm, pool, evaluations, seed=7, label="same", device=each) for each in ("cpu", device))
    return [name for name in ARRAYS if not np.array_equal(getattr(ours, name), getattr(theirs, name))]


def values_agree(device, pool, rows):
    genomes = np.random.default_rng(rows).integers(0, 2**64, (len(pool), rows, pool.words), dtype=np.uint64)
    return np.array_equal(gw.evaluate(pool, genomes, device=device), gw.evaluate(pool, genomes, device="cpu"))


def scratch_in(place):
    """Only long genomes need global memory. This sends short ones there too."""
    return mock.patch.object(cuda, "_SHARED_BYTES", -1) if place == "global" else nullcontext()


def outcomes(device, functions, stretch=1):
    """Each case's name, and whether it agrees. Between them they launch every entry point."""
    pools = {name: make(max(functions, 7) if name == "mixed" else functions) for name, make in POOLS.items()}
    for place in ("shared", "global"):
        with scratch_in(place):
            for family in pools if place == "shared" else EVERY_FILE:
                pool, where = pools[family][:], f"on {family} in {place} memory"  # A copy makes its index afresh.
                yield f"values {where}", all(values_agree(device, pool, rows) for rows in (1, 31, 33, 777))
                for name, (algorithm, budget) in ALGORITHMS.items():
                    yield (
                        f"{name} unfused {where}",
                        not differences(device, Unmarked(algorithm), pool, stretch * budget),
                    )
                    if family in FUSED_ON[place] and is_fused(algorithm):
                        yield f"{name} {where}", not differences(device, algorithm, pool, stretch * budget)
    for algorithm, family, budget in LARGE:
        yield f"{algorithm} on {family}", not differences(device, algorithm, pools[family], budget)


def digest():
    """One number for all the cases on the CPU device."""
    whole = hashlib.sha256()
    for make in POOLS.values():
        for algorithm, budget in ALGORITHMS.values():
            runs = gw.run(algorithm, make(3), budget, device="cpu")
            whole.update(b"".join(getattr(runs, name).tobytes() for name in ARRAYS))
    return whole.hexdigest()


def keep_only(algorithm):
    kept = ALGORITHMS[algorithm]
    for cases in (ALGORITHMS, LARGE):
        cases.clear()
    ALGORITHMS[algorithm] = kept
