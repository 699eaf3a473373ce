from dataclasses import dataclass

import agreement
import numpy as np
import pytest
from helpers import one_max, same_runs

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import DSMGA2, P3, RHC, VGA
from gpu_walsh.devices.cpu import CpuDevice
from gpu_walsh.engine import driver
from gpu_walsh.problems import NK, Trap


@dataclass(frozen=True)
class Script(ops.Algorithm):
    """Evaluates 0, 1, 2, … in rows of seven."""

    def start(self, batch):
        return self.step(batch, np.tile(np.arange(7, dtype=np.uint64)[:, None], (batch.runs, 1, 1)))

    def step(self, batch, state):
        ops.evaluate(batch, state)
        return state + np.uint64(7)


@pytest.mark.parametrize("budget", [1, 6, 7, 8, 500])
def test_records_hold_each_improvement_at_its_exact_evaluation(budget):
    pool = gw.random_pool(40)
    runs = gw.run(Script(), pool, budget)
    so_far = np.minimum.accumulate(gw.evaluate(pool, np.tile(np.arange(budget, dtype=np.uint64), (40, 1))), axis=1)
    for i, curve in enumerate(so_far):
        improved = np.flatnonzero(np.diff(curve, prepend=np.inf))
        own = slice(runs.start[i], runs.start[i + 1])
        assert runs.evaluation[own].tolist() == (improved + 1).tolist()
        assert runs.value[own].tolist() == curve[improved].tolist()
        assert runs.spent[i] == (improved[-1] + 1 if curve[-1] == pool.optimum[i] else budget)
    assert np.array_equal(runs.best_at(budget // 2 + 1), so_far[:, budget // 2])
    assert not runs.converged.any()


def test_a_target_stops_a_run_at_its_first_hit():
    runs = gw.run(Script(), one_max(10), 2000, target=4)
    assert (runs.spent[0], runs.best[0], runs.first_hit(3)[0], runs.first_hit(5)[0]) == (16, 4, 8, np.inf)
    assert gw.run(Script(), one_max(10), 2000, target=4.5).spent[0] == 32
    assert gw.run(Script(), one_max(10), 2000, target=None).spent[0] == 2000


def test_an_optimum_beyond_float_precision_is_still_hit():
    rng = np.random.default_rng(0)
    pool = gw.Pool.from_terms(rng.integers(1, 64, (50, 5)), rng.normal(size=(50, 5)), bits=20)
    runs = gw.run(Script(), pool, 1000)
    assert (runs.spent <= 64).all() and np.array_equal(runs.first_hit(pool.optimum), runs.spent)


@pytest.mark.slow
@pytest.mark.parametrize("name", agreement.ALGORITHMS)
@pytest.mark.parametrize("family", agreement.POOLS)
def test_the_contract_of_every_algorithm(name, family):
    (algorithm, budget), pool = agreement.ALGORITHMS[name], agreement.POOLS[family](9)
    runs = gw.run(algorithm, pool, 3 * budget, seed=1, repeats=2, threads=1)
    assert np.array_equal(gw.evaluate(pool, runs.genome.reshape(9, 2, -1)).ravel(), runs.best)
    assert (runs.evaluation[runs.start[:-1]] == 1).all()
    stopped_early = runs.converged | (runs.best == np.repeat(pool.best_possible, 2))
    assert (stopped_early | (runs.spent == 3 * budget)).all()

    assert same_runs(runs, gw.run(algorithm, pool, 3 * budget, seed=1, repeats=2, threads=2, batch=5))
    alone = gw.run(algorithm, pool[8], 3 * budget, seed=1)
    assert np.array_equal(alone.value, runs.take(np.array([16])).value)
    if name != "annealing":  # Its schedule follows the budget.
        assert np.array_equal(gw.run(algorithm, pool, budget + 1, seed=1, repeats=2).best, runs.best_at(budget + 1))
    assert not same_runs(runs, gw.run(algorithm, pool, 3 * budget, seed=2, repeats=2))


def test_a_full_log_loses_nothing(monkeypatch):
    pool = gw.Pool.from_terms([[1 << i for i in range(13)]], [[2.0**i for i in range(13)]], bits=13)
    runs = gw.run(Script(), pool, 8000, repeats=30)  # Every evaluation improves.
    assert np.array_equal(runs.evaluation, np.tile(np.arange(1, 8001), 30))
    expected = gw.run(VGA(), gw.random_pool(3000), 300)
    monkeypatch.setattr(driver, "_LOG_ROWS_PER_RUN", -24)
    assert same_runs(gw.run(VGA(), gw.random_pool(3000), 300), expected)


def test_a_state_that_outgrows_its_memory_is_split():
    class Cramped(CpuDevice):
        def memory_limit(self):
            return 60_000

    pool = NK(40).pool(12)
    assert same_runs(gw.run(P3(), pool, 20_000, device=Cramped(1), batch=12), gw.run(P3(), pool, 20_000))


def test_finished_runs_leave_the_batch(capsys):
    class Watched(VGA):
        def step(self, batch, state):
            print(batch.runs)
            return super().step(batch, state)

    pool = gw.random_pool(100)
    gw.run(Watched(), pool, 5000, threads=1, target=np.where(np.arange(100) < 97, np.inf, -np.inf))
    sizes = capsys.readouterr().out.split()
    assert (sizes.count("100"), sizes.count("3")) == (2, 97)


def test_a_converged_run_ends_at_the_evaluations_spent():
    runs = gw.run(DSMGA2(population=8), Trap(50).pool(20), 10**6)
    assert runs.converged.all() and (runs.best < 10).all()
    assert (runs.spent >= 8 * 51).all() and (runs.spent < 20_000).all()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda batch, state: ops.evaluate(batch, state[:, :, 0]), r"uint64\[runs, rows, words\]"),
        (lambda batch, state: ops.evaluate(batch, state.astype(float)), "not float64"),
        (lambda batch, state: ops.evaluate(batch, state[:1]), r"not uint64\[1, 7, 1\]"),
        (lambda batch, state: ops.mutate(batch, state, 2), "probability"),
        (lambda batch, state: ops.mutate(batch, state, np.ones(9)), r"probability as float64\[runs\]"),
        (lambda batch, state: ops.best(batch, 99, ops.evaluate(batch, state)), "from 1 to 7"),
        (lambda batch, state: ops.mutate(batch, state, 0.1, bits=-3), "number of bits"),
        (lambda batch, state: ops.uniform(batch, 2, spare_bits=-60), "number of bits"),
        (lambda batch, state: ops.evaluate(batch, state, np.full(3, np.inf)), "must be integers"),
        (lambda batch, state: np.zeros(17), "one row per run"),
        (lambda batch, state: 1 / 0, "ZeroDivisionError"),
        (lambda batch, state: state, "evaluates nothing"),
    ],
)
def test_a_faulty_algorithm_is_named(step, message):
    class Faulty(Script):
        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 7)).genomes

        def step(self, batch, state):
            return step(batch, state)

    with pytest.raises(gw.InputError, match=f"Algorithm faulty.*{message}"):
        gw.run(Faulty(), gw.random_pool(3), 100, target=None)


@pytest.mark.parametrize("maximize", [False, True])
def test_a_run_stops_at_a_stated_optimum(maximize):
    sign = -1 if maximize else 1
    pool = gw.Pool.from_function(lambda x: sign * 0.1 * (20 - x.sum()) + 0.3, 20, maximize, optimum=0.3 + 1e-16)
    stopped, whole = (gw.run(RHC(), pool, 2000, repeats=5, target=target) for target in ("optimum", None))
    assert np.array_equal(stopped.spent, whole.last_improvement) and (stopped.spent < 2000).all()
