"""The standard benchmarks, against ioh and against every string."""

import numpy as np
import pytest

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC
from gpu_walsh.problems import LABS, PBO, QUBO, Ising, Jump, LeadingOnes, MaxCut, OneMax
from gpu_walsh.problems.copies import BENCHMARK_FAMILIES, Benchmark


def values(pool, strings):
    return gw.evaluate(pool, np.tile(gw.pack(strings), (len(pool), 1, 1)))


def every_string(bits):
    return gw.unpack(np.arange(2**bits, dtype=np.uint64)[:, None], bits)


def varied_strings(bits):
    """Many have long runs of ones, which uniform strings never do."""
    rng = np.random.default_rng(bits)
    strings = rng.random((300, bits)) < rng.random((300, 1))
    return (strings | (np.arange(bits) < rng.integers(-bits, bits + 1, (300, 1)))).astype(int)


@pytest.mark.parametrize("function", range(1, 26))
def test_the_first_instance_equals_ioh(function):
    ioh = pytest.importorskip("ioh")
    for bits in (16, 25, 49, 64, 100, 144):
        if function == 24 and bits % 5:  # ioh misplaces a shorter last block.
            continue
        strings = varied_strings(bits)
        theirs = ioh.get_problem(function, 1, bits, ioh.ProblemClass.PBO)(strings.tolist())
        assert values(PBO(function, bits).pool(1), strings)[0] == pytest.approx(theirs, rel=1e-12, abs=1e-12)


SMALL = [
    *(PBO(function, bits) for function in range(1, 26) for bits in (9, 16)),
    *(PBO(22, bits) for bits in (4, 6, 10, 14)),
    *(LABS(bits) for bits in (2, 5, 13, 18)),
    *(OneMax(7), LeadingOnes(8), Jump(10, 3), Jump(5, 5), MaxCut(12, 0.5, True), QUBO(12, 0.5), Ising(9)),
]


@pytest.mark.slow
@pytest.mark.parametrize("problem", SMALL, ids=repr)
def test_optima_and_means_are_those_of_all_strings(problem):
    pool = problem.pool(3)
    found = values(pool, every_string(problem.bits))
    assert pool.optimum == pytest.approx(found.max(axis=1), abs=1e-12)
    assert isinstance(problem, LABS) or problem == PBO(18, problem.bits) or (found.max(axis=1) <= pool.bound).all()
    assert np.isnan(pool.mean).all() or pool.mean == pytest.approx(found.mean(axis=1), abs=1e-8)
    if getattr(problem, "one_function", False):
        assert np.sort(found[1]) == pytest.approx(np.sort(found[0]), abs=1e-12)
        assert problem.bits < 9 or not np.array_equal(found[1], found[2])


@pytest.mark.parametrize("bits", [60, 100, 200])
def test_a_copy_reads_each_bit_once(bits):
    pool = LeadingOnes(bits).pool(4, first=1)
    runs = gw.run(RHC(), pool, 10**6)
    assert (runs.best == bits).all() and len(np.unique(runs.genome, axis=0)) == 4


def test_jump_has_its_gap():
    strings = np.tri(7, 6, -1, dtype=int)
    assert values(Jump(6, 3).pool(1), strings)[0].tolist() == [3, 4, 5, 6, 2, 1, 9]


def test_a_random_graph_has_its_density():
    edges = 2 * MaxCut(200, 0.05).pool(50).mean
    assert abs(edges.mean() - 995) < 4 * np.sqrt(995 / 50) and 2 * MaxCut(30, 1).pool(1).mean[0] == 435


def test_each_pbo_function_agrees_on_the_gpu(gpu):
    genomes = np.tile(gw.pack(varied_strings(100)), (2, 1, 1))
    for pool in (PBO(function).pool(2) for function in range(1, 26)):
        assert np.array_equal(gw.evaluate(pool, genomes, device="cuda"), gw.evaluate(pool, genomes))


def test_results_folders_know_every_benchmark():
    kinds = [kind for kind in vars(gw.problems).values() if isinstance(kind, type) and issubclass(kind, Benchmark)]
    assert sorted(kind.family for kind in kinds) == list(BENCHMARK_FAMILIES)
