"""The baselines against exact expectations, published simulations and their definitions."""

from dataclasses import dataclass

import numpy as np
import pytest
from agreement import Unmarked
from helpers import fits, same_runs

import gpu_walsh as gw
from gpu_walsh import algorithms as built_in
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import GOMEA, P3, RHC, Annealing, FastGA, OnePlusOne, Restarts, Tabu
from gpu_walsh.problems import NK, Jump, LeadingOnes, MaxCut, OneMax, Trap


class OneString:
    def start(self, batch):
        return ops.evaluate(batch, ops.uniform(batch, 1))


class DrawsARate(OneString):
    @ops.fused
    def step(self, batch, parent):
        flips = ops.binomial(batch, batch.bits, ops.power_law(batch, batch.bits // 2) / batch.bits)
        return ops.best(batch, 1, ops.evaluate(batch, ops.flip(batch, parent.genomes, flips), near=parent), parent)


class ChargedLambdaLambda(OneString):
    """With a plain binomial, and all 2λ strings paid for."""

    def start(self, batch):
        return super().start(batch), batch.xp.ones(batch.runs)

    @ops.fused
    def step(self, batch, state):
        (parent, size), rows = state, batch.bits
        count = ops.rounded(batch, size)
        mutants = ops.flip(batch, parent.genomes, ops.binomial(batch, rows, size / rows), rows=rows, count=count)
        mutant = ops.best(batch, 1, ops.evaluate(batch, mutants, count))
        crossed = ops.cross_uniform(batch, parent.genomes, mutant.genomes, 1 / size, rows=rows, count=count)
        child = ops.best(batch, 1, ops.evaluate(batch, crossed, count))
        size = batch.xp.where(child.fitness[:, 0] < parent.fitness[:, 0], size / 1.5, size * 1.5**0.25)
        return ops.best(batch, 1, child, parent), ops.clip(batch, size, 1, rows)


EXACT = [
    (RHC(), 450.42, 5001.00, None),
    (OnePlusOne(), 1070.54, 8574.40, 19174.0),
    (OnePlusOne(always_flip=True), 679.05, 5436.26, 12300.7),
    (DrawsARate(), 1618.55, 10867.42, 10448.7),
    (FastGA(), 899.00, 7000.39, 11846.6),
]
ORACLES = [
    *(
        (algorithm, problem, mean, 0)
        for algorithm, *means in EXACT
        for problem, mean in zip((OneMax(), LeadingOnes(), Jump(20, 3)), means, strict=True)
        if mean
    ),
    (ChargedLambdaLambda(), OneMax(), 962, 4),
    (built_in.OnePlusLambdaLambda(), OneMax(), 600, 3),
    (built_in.OnePlusLambdaLambda(), OneMax(1000), 6728, 12),
    (built_in.CompactGA(), OneMax(), 1227, 3),
]


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "problem", "mean", "error"), ORACLES)
def test_mean_evaluations(algorithm, problem, mean, error):
    spent = gw.run(algorithm, problem.pool(1), 10**7, repeats=100 if problem.bits > 100 else 1000).spent
    assert abs(spent.mean() - mean) < 4 * np.hypot(spent.std() / np.sqrt(len(spent)), error)


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "mean"), [(50, 24_469), (100, 71_865)])
def test_gomea_on_traps_is_near_the_package(bits, mean):
    assert gw.run(GOMEA(), Trap(bits).pool(100), 10**7).spent.mean() == pytest.approx(mean, rel=0.15)


@pytest.mark.parametrize("algorithm", [GOMEA(), Restarts(P3(), 300), Annealing(), Tabu()])
def test_runs_do_not_depend_on_their_batch(algorithm):
    pool = NK(bits=30).pool(7)
    assert same_runs(gw.run(algorithm, pool, 9000), gw.run(algorithm, pool, 9000, batch=2))


@pytest.mark.parametrize("algorithm", [Annealing(), Tabu(), GOMEA(), built_in.TwoRate(), FastGA()])
def test_the_best_value_is_that_of_the_best_string(algorithm):
    for pool in (MaxCut(90, signed=True).pool(5), NK(bits=40).pool(5), gw.random_pool(5)):
        runs = gw.run(algorithm, pool, 20_001, target=None)
        assert np.array_equal(gw.evaluate(pool, runs.genome[:, None])[:, 0], runs.best) and (runs.spent == 20_001).all()


@pytest.mark.slow
@pytest.mark.parametrize("form", ["quadratic", "tables", "source"])
def test_sweeps_reach_boltzmanns_distribution_in_the_problems_units(form):
    costs, seen = np.array([0, 0.3, 0.7, 0.2]), []
    pool = {
        "quadratic": gw.Pool.from_qubo(np.array([[0.3, -0.8], [0, 0.7]])),
        "tables": gw.Pool.from_tables([[[1, 0]]], [[-costs]], 2, maximize=True),
        "source": gw.Pool.from_source("y = 0.3 * x[0] + 0.7 * x[1] - 0.8 * x[0] * x[1];", 2),
    }[form]

    class Watched(OneString):
        def step(self, batch, state):
            seen.append(state.genomes.ravel().astype(int))
            return ops.sweep(batch, state, 0.5)

    gw.run(Watched(), pool, 200, repeats=20_000, batch=20_000, target=None, device="cpu")
    assert fits(np.bincount(seen[-1]), np.exp(-costs / 0.5))


def test_tabu_with_cached_gains_equals_tabu_without():
    pool = MaxCut(70, signed=True).pool(4)
    assert same_runs(*(gw.run(each, pool, 30_000, label="same") for each in (Tabu(), Unmarked(Tabu()))))


def test_tabu_takes_the_best_neighbour_and_pays_for_all():
    runs = gw.run(Tabu(), OneMax(50).pool(1), 10**5, repeats=50)
    assert np.array_equal((runs.spent - 2) // 50, 49 - runs.first[1])


def test_restarts_cost_what_independent_attempts_do():
    single = gw.run(RHC(), OneMax(30).pool(1), 80, repeats=40_000)
    expected = single.spent.sum() / (single.best == 30).sum()
    spent = gw.run(Restarts(RHC(), after=80), OneMax(30).pool(1), 10**6, repeats=4000).spent
    assert spent.mean() == pytest.approx(expected, rel=0.06)


@pytest.mark.slow
def test_restarts_revive_an_algorithm_that_retires():
    inner, pool = built_in.DSMGA2(4), Trap(30).pool(5)
    assert gw.run(inner, pool, 20_000).converged.any() and not gw.run(Restarts(inner), pool, 20_000).converged.any()


@dataclass
class MixesUnits(OneString):
    def step(self, batch, parent):
        child = ops.evaluate(batch, ops.flip(batch, parent.genomes, 1))
        accepted = ops.random(batch) < batch.xp.exp((parent.fitness - child.fitness) / 0.5)
        return ops.where(batch, accepted[:, 0], child, parent)


def test_fitness_cannot_be_mixed_with_a_temperature():
    class Fused(MixesUnits):
        step = ops.fused(lambda self, batch, parent: MixesUnits.step(self, batch, parent))

    for algorithm in (MixesUnits(), Fused()):
        with pytest.raises(gw.InputError, match=r"ops\.costs"):
            gw.run(algorithm, NK(bits=20).pool(2), 100, device="cpu")


@pytest.mark.slow
@pytest.mark.parametrize(("function", "published"), [(19, 95.3), (20, 196.4), (23, 9.18)])
def test_the_lambda_lambda_ga_crosses_plateaus_as_the_published_runs_do(function, published):
    """IOHanalyzer's 11 runs of 30,000 evaluations."""
    best = gw.run(built_in.OnePlusLambdaLambda(), gw.problems.PBO(function).pool(1), 30_000, repeats=200).best
    assert abs(best.mean() - published) < 2 * best.std() / np.sqrt(11)
