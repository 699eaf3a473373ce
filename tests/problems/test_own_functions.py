"""Functions given as C or as Python."""

import sys

import agreement
import numpy as np
import pytest
from helpers import same_runs

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC, SGA, VGA, Random

WEIGHTS = np.arange(1, 21) ** 2


@pytest.mark.slow
@pytest.mark.parametrize("name", agreement.ALGORITHMS)
def test_c_and_python_give_the_runs_of_the_same_polynomial(name):
    algorithm, budget = agreement.ALGORITHMS[name]
    pools = [
        gw.Pool.from_source("for (int i = 0; i < n; i++) y += (i + 1) * (i + 1) * x[i];", 20, maximize=True),
        gw.Pool.from_function(lambda x: x @ WEIGHTS, 20, maximize=True),
        gw.Pool.from_function(lambda x: sum(int(a) * b for a, b in zip(x, WEIGHTS, strict=True)), 20, maximize=True),
    ]
    if not any(word in name for word in ("sga", "tga", "cga", "anneal", "tabu")):  # These round, or need a polynomial.
        pools.append(gw.Pool.from_qubo(np.diag(WEIGHTS), maximize=True))
    first, *others = (gw.run(algorithm, pool, budget, repeats=3, target=None) for pool in pools)
    assert all(same_runs(first, other) for other in others)


@pytest.mark.parametrize(
    ("function", "many"),
    [(lambda x: x.sum(axis=1), True), (lambda x: x.sum(axis=-1), False), (sum, False), (lambda x: x[0], False)],
)
@pytest.mark.parametrize("bits", [3, 5])
def test_whether_a_function_takes_many_strings(function, many, bits):
    assert gw.Pool.from_function(function, bits).formula.vectorized == many


def at_most_four(x):
    return x @ np.arange(1.0, 17) - 1000 * (x.sum() > 4)


def test_a_function_that_happens_to_take_many_strings_gets_one():
    runs = gw.run(VGA(), gw.Pool.from_function(at_most_four, 16, maximize=True), 3000, repeats=9)
    assert runs.best.tolist() == [at_most_four(x) for x in gw.unpack(runs.genome, 16)]
    with pytest.raises(gw.InputError, match=r"two values.*leave vectorized=True out"):
        gw.run(VGA(), gw.Pool.from_function(at_most_four, 16, maximize=True, vectorized=True), 3000, repeats=9)


def test_a_matrix_product_may_round_differently_from_call_to_call():
    weights = np.random.default_rng(0).normal(size=300)
    pool = gw.Pool.from_function(lambda x: x @ weights, 300, vectorized=True)
    runs = gw.run(VGA(), pool, 500, repeats=40)
    assert runs.best == pytest.approx(gw.unpack(runs.genome, 300) @ weights)


class Guesses:
    def optimize(self, f):
        rng = np.random.default_rng(f.seed)
        while True:
            f(rng.integers(0, 2, f.bits))


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [RHC(), Guesses()])
@pytest.mark.parametrize(
    "noise",
    [
        lambda x, rng: rng.normal(0, 5),
        lambda x, rng: 1e-6 * rng.random(),
        lambda x, rng: 30 * (rng.random() < 0.002),
        lambda x, rng: rng.normal() * (x.sum() > 15),
    ],
)
def test_a_noisy_function_is_refused_and_gets_no_report(tmp_path, algorithm, noise):
    rng = np.random.default_rng(0)
    pool = gw.Pool.from_function(lambda x: x.sum() + noise(x, rng), 20, maximize=True)
    with pytest.raises(gw.InputError, match="one string two values"):
        gw.characterize(algorithm, pool, repeats=20, budget=2000, folder=tmp_path / "a")
    assert not list(tmp_path.glob("a/*.html"))


def faulty(x):
    return 1 / 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gw.Pool.from_source("y = 1;\ny += z;", 8), r"your source:2"),
        (lambda: gw.Pool.from_source("y = x[n];", 8), "past the string"),
        (lambda: gw.Pool.from_source("x[0] + 1", 8), "sets y"),
        (lambda: gw.Pool.from_function(faulty, 8), rf"line {faulty.__code__.co_firstlineno + 1}\): ZeroDivision"),
        (lambda: gw.Pool.from_function(lambda x: np.nan, 8), "NaN"),
        (lambda: gw.Pool.from_function(lambda x: None, 8), "number"),
        (lambda: gw.Pool.from_function(lambda x: 2**60 + 1, 8), "cannot hold"),
    ],
)
def test_a_fault_is_named(make, message):
    with pytest.raises(gw.InputError, match=message):
        gw.run(VGA(), make(), 200)


def test_values_that_differ_in_their_last_bit_stay_apart():
    pool = gw.Pool.from_source("y = 1 + x.ones() * 0x1p-52;", 30)
    assert gw.run(RHC(), pool, 2000).best[0] == 1


def test_infinite_values_are_infeasible():
    pool = gw.Pool.from_source("y = x.ones() > 8 ? INFINITY : pow(x.ones(), 2);", 30, maximize=True, optimum=64)
    report = gw.characterize([RHC(), SGA(), Random()], pool, repeats=20, budget=3000)
    assert max(report.runs["best"]) == 64 and "nan" not in str(report).lower().split()


def test_an_ioh_problem_brings_its_size_and_direction():
    ioh = pytest.importorskip("ioh")
    pool = gw.Pool.from_function(ioh.get_problem(1, 1, 20, ioh.ProblemClass.PBO))
    assert gw.run(RHC(), pool, 1000).best.tolist() == [20]


@pytest.mark.slow
def test_the_command_runs_resumes_and_notices_a_changed_function(command, tmp_path):
    text = "import gpu_walsh as gw\ndef make(): return gw.Pool.from_function(lambda x: x.sum() * 2, 12, optimum=0)\n"
    (tmp_path / "own_problem.py").write_text(text)
    line = "experiment=compare problem._target_=own_problem.make algorithms=[rhc,random] budget=500"
    assert command(line, "repeats=10", to="a").status == 0
    grown = command(line, "repeats=30", to="a")
    assert "rhc" in grown.text.split(".")[0] and grown.summary == command(line, "repeats=30", to="b").summary
    (tmp_path / "own_problem.py").write_text(text.replace("2,", "30,"))
    del sys.modules["own_problem"]
    assert command(line, "repeats=30", to="a").status == 1


@pytest.mark.parametrize("job", [gw.compare, gw.characterize])
def test_an_infeasible_run_costs_every_algorithm_the_same(job):
    pool = gw.Pool.from_source("if (x.ones() > 6) return -INFINITY; y = x.ones();", 24, maximize=True)
    summary = job([RHC(), Random()], pool, repeats=200, budget=100).summary
    random, rhc = summary["problems"][0]["algorithms"]
    assert random["infeasible"] < rhc["infeasible"] and summary["regret_pairs"][0]["better"] == "random"


DATA = {"factor": 1}


def scaled_ones(x):
    return DATA["factor"] * int(x.sum())


def test_a_folder_notices_that_a_functions_data_have_changed(tmp_path, monkeypatch):
    def run():
        gw.characterize(RHC(), gw.Pool.from_function(scaled_ones, 9), budget=50, folder=tmp_path, figures=False)

    run(), run()
    monkeypatch.setitem(DATA, "factor", 100)
    with pytest.raises(gw.InputError, match="different experiment"):
        run()


@pytest.mark.slow
def test_terms_are_refused_before_any_run(tmp_path):
    for problem in ({"problem": gw.Pool.from_source("y = x[0];", 4)}, {"suite": "pbo"}):
        with pytest.raises(gw.InputError, match="terms"):
            gw.compare(RHC(), **problem, folder=tmp_path / "a", export="terms")
    assert not (tmp_path / "a").exists()


def test_an_optimum_of_zero_is_reached_in_spite_of_rounding():
    pool = gw.Pool.from_function(lambda x: abs(x @ [0.1, 0.2, 7, 9] - 0.3), 4, optimum=0)
    assert gw.compare(Random(), pool, repeats=5, budget=500).runs["solved"].tolist() == [True] * 5


def test_a_function_may_give_the_same_array_each_time():
    out = np.zeros(1)
    pool = gw.Pool.from_function(lambda x: np.sum(x, keepdims=True, out=out, dtype=float), 3)
    assert gw.evaluate(pool, [[1, 3, 7]]).tolist() == [[1, 2, 3]]


def test_rare_noise_and_mixed_rows_are_refused_before_any_run(monkeypatch):
    monkeypatch.setattr("gpu_walsh.engine.probing._SECONDS", 99)
    rng, strings = np.random.default_rng(0), np.zeros((1, 2), np.uint64)
    noisy = gw.Pool.from_function(lambda x: x.sum() + (rng.random() < 0.005), 30)
    mixing = gw.Pool.from_function(lambda x: np.full(len(x), x.sum()), 30, vectorized=True)
    for use in (lambda: gw.run(Random(), noisy, 1), lambda: gw.evaluate(mixing, strings)):
        with pytest.raises(gw.InputError, match="two values"):
            use()
