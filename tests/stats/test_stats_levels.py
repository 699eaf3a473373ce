"""Each statistic, simulated where it is weakest."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from gpu_walsh import stats
from gpu_walsh.analysis import comparison
from gpu_walsh.analysis.findings import examine
from gpu_walsh.analysis.sweep import rank
from gpu_walsh.data import Dataset, Instances, Runs, Source
from gpu_walsh.data.arena import Arena, Entrant
from gpu_walsh.options import Questions
from gpu_walsh.stats import Outcomes


def coverage(estimates, truth):
    ends = np.array([(each.low, each.high) for each in estimates], float)
    return np.mean(~(ends[:, 0] > truth) & ~(ends[:, 1] < truth))


def width(estimates):
    return np.median([each.high - each.low for each in estimates])


def students_width(samples):
    return np.median([np.ptp(scipy_stats.ttest_1samp(sample, 0).confidence_interval()) for sample in samples])


@pytest.mark.slow
@pytest.mark.parametrize("runs", [10, 30, 100, 1000])
@pytest.mark.parametrize("solved", [0.01, 0.03, 0.1, 0.3, 1 - 1e-9])
def test_false_advice_to_give_up_is_rare(runs, solved):
    rng, budget = np.random.default_rng(runs), -np.log1p(-solved)
    samples = [Outcomes(np.minimum(x, budget), x <= budget) for x in rng.exponential(1, (400, runs))]
    assert np.mean([stats.give_up(each, total_budget=1).advised_threshold is not None for each in samples]) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("sigma", "runs", "power"), [(1, 1000, 0.75), (1.5, 100, 0.62), (2, 100, 0.92), (3, 30, 0.92)])
def test_advice_keeps_its_power_on_log_normal_runs(sigma, runs, power):
    samples = np.random.default_rng(0).lognormal(0, sigma, (200, runs))
    assert np.mean([stats.give_up(Outcomes(x), total_budget=1).advised_threshold is not None for x in samples]) > power


@pytest.mark.parametrize("early", [1, 2])
def test_one_or_two_early_successes_give_no_advice(early):
    result = stats.give_up(Outcomes([2] * early + [450] + [500] * 97, [True] * (early + 1) + [False] * 97))
    assert result.advised_threshold is None


@pytest.mark.parametrize("count", [10, 30, 100])
def test_mean_regret_covers_when_few_functions_are_unsolved(count):
    rng = np.random.default_rng(count)
    samples = (rng.random((500, count)) < 0.05) * rng.uniform(0, 0.4, (500, count))
    assert coverage([stats.mean_estimate(sample) for sample in samples], 0.01) >= 0.93
    ordinary = rng.beta(2, 5, (200, count))
    assert width([stats.mean_estimate(sample) for sample in ordinary]) < 1.2 * students_width(ordinary)


@pytest.mark.slow
@pytest.mark.parametrize("count", [30, 100, 3000])
def test_ert_covers_on_a_heavy_tail(count):
    rng = np.random.default_rng(count)
    heavy = [stats.effort(Outcomes(x)).ert for x in rng.lognormal(0, 1.5, (1000, count))]
    assert coverage(heavy, np.exp(1.125)) >= 0.84
    ordinary = rng.lognormal(0, 0.5, (200, count))
    assert width([stats.effort(Outcomes(x)).ert for x in ordinary]) < 1.2 * students_width(ordinary)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "solved"), [(100, 0.03), (5000, 0.002), (5000, 0.02)])
def test_ert_covers_with_few_successes(count, solved):
    budget, samples = -np.log1p(-solved), np.random.default_rng(0).exponential(1, (400, count))
    erts = [stats.effort(Outcomes(np.minimum(x, budget), x <= budget)).ert for x in samples]
    assert coverage([ert for ert in erts if ert], 1) >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("count", [10, 30, 100])
def test_paired_intervals_stay_narrow_on_ordinary_data(count):
    a, b = np.random.default_rng(0).beta([[[4]], [[5]]], 12, (2, 200, count))
    found = [stats.compare_paired({"a": x, "b": y})[0].difference for x, y in zip(a, b, strict=True)]
    assert width(found) < 1.2 * students_width(a - b)


def test_repeats_count_on_a_few_instances_and_are_averaged_on_many():
    rng = np.random.default_rng(0)
    a, b = rng.normal([[0], [0.5]], size=(2, 120))
    (few,) = stats.compare_paired({"a": a, "b": b}, np.repeat(["x", "y"], 60))
    assert (few.these_instances, few.units, few.lower) == (True, 120, "a")
    (many,) = stats.compare_paired({"a": a, "b": b}, np.arange(120) % 60)
    means = scipy_stats.ttest_rel(*(each.reshape(2, 60).mean(axis=0) for each in (a, b)))
    assert (many.these_instances, many.units, many.p_value) == (False, 60, pytest.approx(means.pvalue, abs=0.003))


def test_success_on_a_few_instances_is_the_conditional_tests_mid_p():
    instance = np.repeat([0, 1], 6)
    a = Outcomes(np.ones(12), [1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0], instance)
    b = Outcomes(np.ones(12), [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], instance)
    law = np.convolve(*(scipy_stats.hypergeom.pmf(np.arange(7), 12, solved, 6) for solved in (6, 3)))
    assert stats.compare_attainment(a, 1, b, 1).p_value == pytest.approx(law[law <= law[8] * 1.0001].sum() - law[8])


@pytest.mark.slow
@pytest.mark.parametrize(("count", "solved"), [(15, 0.3), (100, 0.05), (100, 1)])
def test_equal_erts_are_rarely_called_different(count, solved):
    rng = np.random.default_rng(count)
    budget = np.exp(1.5 * scipy_stats.norm.ppf(solved))

    def copy():
        times = rng.lognormal(0, 1.5, count)
        return Outcomes(np.minimum(times, budget), times <= budget)

    assert np.mean([stats.compare_ert(copy(), copy()).p_value < 0.05 for _ in range(500)]) <= 0.06


def made_up_dataset(rng, labels, instances, repeats):
    """Equal algorithms. A run starts at 1, improves once at a log-normal time, and reaches 0 if that is in time."""
    count, budget, runs = instances * (repeats + 1), 1000, {}
    hardness = np.repeat(rng.normal(size=instances), repeats + 1)
    for label in labels:
        times = np.ceil(2 + 300 * np.exp(hardness + rng.normal(size=count))).astype(int)
        ends = np.where(times <= budget, 0, rng.uniform(0.1, 0.5, count))
        spent = np.minimum(times, budget)
        runs[label] = Runs(
            label,
            False,
            np.repeat(np.arange(instances), repeats + 1),
            np.tile(np.arange(-1, repeats), instances),
            spent,
            np.zeros(count, bool),
            np.zeros((count, 1), np.uint64),
            2 * np.arange(count + 1),
            np.stack([np.ones(count, int), spent], 1).ravel(),
            np.stack([np.ones(count), ends], 1).ravel(),
        )
    zeros = np.zeros(instances)
    known = {"optimum": zeros, "target": zeros, "mean": zeros + 1, "source": np.full(instances, Source.EXACT)}
    return Dataset.of_runs("made up", Instances.named(np.arange(instances), **known), runs)


@pytest.mark.slow
def test_equal_algorithms_rarely_win_any_question(monkeypatch):
    monkeypatch.setattr(stats, "fit_threshold", lambda *_, **__: None)  # These are slow, and give no verdict.
    monkeypatch.setattr(comparison, "Curves", lambda _: None)
    rng, winners = np.random.default_rng(0), []
    for instances, repeats in [(100, 1), (20, 3), (2, 30)] * 300:
        found = examine(made_up_dataset(rng, "ab", instances, repeats), Questions(efforts=True))
        sides = [*found.comparison.sides, found.checkpoints[0].matches]
        winners.append(any(duel.better for duels in (found.verdict.pairs, *sides) for duel in duels))
    assert np.mean(winners) <= 0.06


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "by_regret", "sweeps"), [(7, True, 200), (7, False, 100), (30, True, 50)])
def test_a_sweep_of_equal_settings_rarely_calls_one_worse(settings, by_regret, sweeps):
    rng, names = np.random.default_rng(settings), [f"s{number}" for number in range(settings)]
    entrants, worse = {name: Entrant("s", {}, [0]) for name in names}, []
    for _ in range(sweeps):
        ranking = rank(Arena("", made_up_dataset(rng, names, 100, 1), 1000, by_regret, entrants, []))
        worse.append(bool(ranking.verdict.behind))
    assert np.mean(worse) <= 0.06
