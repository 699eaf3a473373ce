"""The algorithms against independent figures: another implementation, theory, and the authors' programs."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import one_max

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import CGA, DSMGA2, EGA, P3, RHC, SGA, TGA, UMDA, VGA, DSMGA2TwoEdge, OnePlusOne, Random
from gpu_walsh.problems import MaxSat, Trap

# Σ best / Σ(−Σ|ω|) after 30, 50, 100 and 150 generations, from an independent NumPy implementation.
SHARES = [
    (Random(), [0.677, 0.698, 0.726, 0.741]),
    (SGA(), [0.678, 0.699, 0.726, 0.740]),
    (CGA(), [0.668, 0.689, 0.715, 0.729]),
    (TGA(), [0.662, 0.673, 0.683, 0.689]),
    (VGA(), [0.669, 0.681, 0.685, 0.687]),
    (RHC(), [0.512, 0.512, 0.512, 0.512]),
]


@pytest.fixture(scope="module")
def papers_pool():
    return gw.random_pool(30_000, seed=11)


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "expected"), SHARES, ids=lambda case: type(case).__name__)
def test_shares_of_the_bound_on_the_papers_pool(papers_pool, algorithm, expected):
    runs = gw.run(algorithm, papers_pool, 7550)
    shares = [
        runs.best_at(50 * (generations + 1)).sum() / papers_pool.bound.sum() for generations in (30, 50, 100, 150)
    ]
    assert shares == pytest.approx(expected, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("bits", [100, 500])
def test_one_max_takes_the_evaluations_that_theory_gives(bits):
    # Doerr and Doerr (2016) for one-bit flips; Hwang, Panholzer, Rolin, Tsai and Chen (2018) for the EA.
    climber = bits * (math.log(bits / 2) + np.euler_gamma) + 0.5
    evolutionary = math.e * bits * math.log(bits) - 1.8925 * bits + math.e / 2 * math.log(bits) + 0.5979
    for algorithm, expected in [(RHC(), climber), (OnePlusOne(), evolutionary)]:
        spent = gw.run(algorithm, one_max(bits), 10**6, repeats=3000).spent
        assert abs(spent.mean() - 1 - expected) < 4 * spent.std() / math.sqrt(3000)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [VGA(51), EGA(), UMDA(), P3(), DSMGA2()], ids=repr)
def test_one_max_is_solved(algorithm):
    assert (gw.run(algorithm, one_max(100), 50_000, repeats=10).best == 100).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "pool", "median", "tolerance"),
    [
        (P3(), Trap().pool(400), 11_894, 0.15),
        (P3(), MaxSat().pool(200), 10_222, 0.35),
        (DSMGA2(150), Trap().pool(100), 17_953, 0.01),
        (DSMGA2TwoEdge(150), Trap().pool(100), 17_948, 0.01),
    ],
    ids=repr,
)
def test_median_evaluations_match_the_authors_programs(algorithm, pool, median, tolerance):
    hits = gw.run(algorithm, pool, 100_000).first_hit(pool.optimum)
    assert np.median(hits) == pytest.approx(median, rel=tolerance) and np.isfinite(hits).mean() > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "median"), [(P3(), 147_876), (DSMGA2(400), 113_704), (DSMGA2TwoEdge(400), 109_268)]
)
def test_median_evaluations_on_the_authors_nk_instances(shared_data, algorithm, median):
    pool = gw.read_pool(shared_data / "nk" / "s3-100")
    hits = gw.run(algorithm, pool, 10**7).first_hit(pool.optimum)
    assert np.median(hits) == pytest.approx(median, rel=0.15) and np.isfinite(hits).sum() >= 94


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: VGA(population=0), "population must be a whole number from 1"),
        (lambda: VGA(population=None), "population must be"),
        (lambda: VGA(mutation=2), "probability"),
        (lambda: TGA(crossover=float("nan")), "probability"),
        (lambda: TGA(elite=51), "at most the population"),
        (lambda: SGA(population=5), "less than population"),
        (lambda: CGA(elite=3), "Use tga"),
        (lambda: EGA(mutation=(0.1, 3)), "probability"),
        (lambda: gw.run(VGA, one_max(4)), r"VGA\(\)"),
        (lambda: gw.run(VGA(), one_max(4), 0), "evaluations must be"),
    ],
)
def test_impossible_parameters_are_refused(make, message):
    with pytest.raises(gw.InputError, match=message):
        make()


def test_only_a_fields_type_checks_it():
    @dataclass(frozen=True)
    class Mine(VGA):
        crossover: str = "uniform"
        bias: ops.Probability | None = None
        tries: int = 1

    made = Mine(tries=1e3, population=2e1)
    assert repr((made.crossover, made.tries, made.population)) == "('uniform', 1000, 20)"
    for bad in ({"bias": 2}, {"mutation": None}, {"elite": 51}):
        with pytest.raises(gw.InputError, match=next(iter(bad))):
            Mine(**bad)
