"""A folder gives under any budget what a fresh run gives, and makes only the runs that it must."""

from dataclasses import dataclass

import numpy as np
import pytest
from helpers import contents, same_runs
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_walsh as gw
from gpu_walsh import algorithms
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import DSMGA2, RHC, VGA, Annealing, Restarts
from gpu_walsh.data import abridging
from gpu_walsh.data.held import at_budget
from gpu_walsh.jobs import single
from gpu_walsh.problems import NK, MaxCut, MaxSat, OneMax
from gpu_walsh.store.folder import FolderStore


@pytest.fixture
def saved(monkeypatch):
    """The label of each run that is written."""
    labels, save = [], FolderStore.save_runs

    def noting(store, runs, follows_budget):
        labels.extend([runs.label] * len(runs))
        save(store, runs, follows_budget)

    monkeypatch.setattr(FolderStore, "save_runs", noting)
    return labels


def job(chosen, budget, folder=None, functions=12):
    return gw.compare(chosen, OneMax(24), functions=functions, budget=budget, pilots=0, folder=folder, figures=False)


@pytest.mark.parametrize("name", [name for name in algorithms.__all__ if name != "Annealing"])
def test_a_run_under_a_shorter_budget_is_the_beginning_of_a_longer_one(name):
    pool, algorithm = NK(bits=20).pool(8), getattr(algorithms, name)()
    long = gw.run(algorithm, pool, 4000)
    for budget in (1, 77, min(3999, int(np.median(long.spent))), 1234):
        short, derived = gw.run(algorithm, pool, budget), at_budget(long, 4000, budget)
        assert same_runs(short, derived, genome=False)
        assert same_runs(at_budget(short, budget, 4000), long.take(short.spent < budget))


def test_a_longer_budget_reruns_what_was_cut_off_and_a_shorter_one_nothing(tmp_path, saved):
    chosen = [RHC(), Restarts()]
    first, before = job(chosen, 80, tmp_path), contents(tmp_path / "records")
    cut_off = np.count_nonzero(first.runs["evaluations"] == 80)
    saved.clear()
    longer = job(chosen, 500, tmp_path)
    assert 0 < len(saved) == cut_off < 24 and longer.summary == job(chosen, 500).summary
    shorter, fresh = job(chosen, 30, tmp_path), job(chosen, 30)
    assert len(saved) == cut_off and shorter.summary == fresh.summary
    assert shorter.best_string("rhc", 3) == fresh.best_string("rhc", 3)
    assert before.items() <= contents(tmp_path / "records").items() and gw.analyze(tmp_path).summary == longer.summary


@dataclass(frozen=True)
class Scheduled(RHC):
    @ops.fused
    def step(self, batch, x):
        flips = 1 + 3 * (batch.spent < batch.budget // 2)
        return ops.best(batch, 1, ops.evaluate(batch, ops.flip(batch, x.genomes, flips)), x)


class ScheduledBox:
    def optimize(self, f):
        rng = np.random.default_rng(f.seed)
        while True:
            f(rng.random(f.bits) < 0.5 + 0.5 * f.evaluations / f.budget)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [Annealing(), Scheduled(), Restarts(Scheduled()), ScheduledBox()])
def test_an_algorithm_that_reads_its_budget_is_rerun_once_for_each(tmp_path, saved, algorithm):
    for budget in (300, 600, 100, 300):
        assert job(algorithm, budget, tmp_path).summary == job(algorithm, budget).summary
    assert len(saved) == 3 * 12


@pytest.mark.slow
def test_a_searched_population_has_its_own_runs_at_each_budget(tmp_path):
    def searching(budget, **more):
        return gw.compare(DSMGA2(), NK(bits=24), functions=4, budget=budget, figures=False, **more).summary

    found = [searching(budget, folder=tmp_path) for budget in (20, 5000, 20)]
    assert found == [searching(20), searching(5000), found[0]] and found[0]["parameters"] != found[1]["parameters"]
    assert gw.analyze(tmp_path).summary == found[1]


def test_an_analysis_never_takes_only_the_quick_runs(tmp_path):
    short = job([RHC(), VGA()], 80, tmp_path)
    job(RHC(), 500, tmp_path, functions=5)
    read = gw.analyze(tmp_path).summary
    assert read["effort"] == short.summary["effort"] and "its runs at 500" in read["left_out"][0]


@pytest.mark.slow
@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 2), min_size=1), st.sampled_from([40, 90, 300]), st.integers(1, 6)), max_size=4
    )
)
def test_any_sequence_of_commands_gives_what_fresh_ones_give(tmp_path_factory, commands):
    folder, known = tmp_path_factory.mktemp("grown"), [RHC(), Annealing(), VGA(population=6)]
    for places, budget, functions in commands:
        chosen = [known[place] for place in places]
        assert job(chosen, budget, folder, functions).summary == job(chosen, budget, None, functions).summary
        assert gw.analyze(folder).summary["effort"]


def sparse(x):
    return x.sum() if x[:3].all() else -np.inf


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem",
    [
        None,
        MaxSat(bits=20),
        MaxCut(bits=30),
        OneMax(20).pool(40).with_optimum(15),
        gw.Pool.concatenate([gw.Pool.from_function(sparse, 12, maximize=True)] * 40),
    ],
)
def test_abridged_runs_give_the_same_report_and_exports(tmp_path, monkeypatch, problem):
    def report(folder):
        return gw.characterize(
            [RHC(), VGA()], problem, functions=40, generations=[0, 2, 5], folder=folder, figures=False
        )

    monkeypatch.setattr(abridging, "MOST_TRACED", 3)
    monkeypatch.setattr(single, "MOST_TRACED", 3)
    whole, abridged, read = report(None), report(tmp_path / "o"), gw.analyze(tmp_path / "o")
    assert len(abridged.datasets[0].traces["rhc"].value) < len(whole.datasets[0].traces["rhc"].value)
    exported = []
    for name, own in (("whole", whole), ("abridged", abridged), ("read", read)):
        own.save(tmp_path / name, export=["csv", "ioh"], figures=False)
        exported.append([text for path, text in sorted(contents(tmp_path / name).items()) if "report" not in path.name])
    assert exported[0] == exported[1] == exported[2]


def test_an_analysis_keeps_the_most_algorithms(tmp_path):
    job([Annealing(), RHC()], 20, tmp_path), job([Annealing(), RHC()], 10, tmp_path, 14), job(RHC(), 400, tmp_path)
    read = gw.analyze(tmp_path).summary
    assert [each["algorithm"] for each in read["effort"]] == ["annealing", "rhc"] and "400" in read["left_out"][0]
