import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from gpu_walsh import stats
from gpu_walsh.stats.characterization import looks_normal, worst_case


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_the_papers_worst_case():
    assert worst_case(-68.817, 4.862) == pytest.approx(47.871)


@pytest.mark.slow
def test_the_procedure_stops_at_the_first_pass_of_equation_6():
    def equation_6(means):
        edges = [-99, -1.29, -0.85, -0.53, -0.26, 0, 0.26, 0.53, 0.85, 1.29, 99]
        counts, n = np.histogram(scipy_stats.zscore(means, ddof=1), edges)[0], len(means)
        return sum((100 * counts**2 - 20 * n * counts + n**2) / (10 * n)) <= 14.0671 and min(counts) >= 5

    stops = []
    for seed in range(60):
        best = np.random.default_rng(seed).gamma(4, size=10_800)
        means, result = best.reshape(-1, 36).mean(axis=1), stats.characterize(best)
        stops.append(next((n for n in range(50, 301) if equation_6(means[:n])), 300))
        assert (result.samples, result.functions, result.normal) == (stops[-1], 36 * stops[-1], stops[-1] < 300)
        assert result.worst_case.value == pytest.approx(means[: stops[-1]].mean() + 24 * means[: stops[-1]].std(ddof=1))
    assert 70 < np.median(stops) < 85  # The paper's runs took 63 to 98.


@pytest.mark.slow
def test_intervals_cover_about_95_percent():
    rng = np.random.default_rng(0)
    truths = {"mean": -70, "sigma_of_means": 5, "worst_case": 50, "overall_mean": -70}
    truths["quantile"] = scipy_stats.norm.ppf(0.9375, -70, 30)
    results = [stats.characterize(rng.normal(-70, 30, 5400)) for _ in range(500)]
    for name, truth in truths.items():
        assert 0.92 <= np.mean([covers(getattr(result, name), truth) for result in results]) <= 0.98, name


def test_maximising_mirrors_minimising():
    best = np.random.default_rng(1).gamma(2, size=4000)
    down, up = stats.characterize(best), stats.characterize(-best, maximize=True)
    assert up.worst_case == stats.Estimate(-down.worst_case.value, -down.worst_case.high, -down.worst_case.low)
    assert (up.quantile.value, up.sigma_of_means) == (-down.quantile.value, down.sigma_of_means)


def test_degenerate_samples_give_plain_answers():
    constant = stats.characterize(np.full(72_000, 3.0))
    assert (constant.normal, constant.samples, constant.worst_case) == (False, 1000, stats.Estimate(3, 3, 3))
    single = stats.characterize([5.0])
    assert (single.mean, single.worst_case, single.quantile) == (stats.Estimate(5), None, stats.Estimate(5))
    assert not looks_normal(np.arange(100) % 2.0)
    with pytest.raises(ValueError, match="finite"):
        stats.characterize([1, np.nan])


def test_relative_is_left_out_unless_bounds_are_positive():
    noise = np.random.default_rng(2).normal(size=3600)
    assert stats.relative_bounds([stats.characterize(noise), stats.characterize(2 * noise)]) == pytest.approx([1, 2])
    assert stats.relative_bounds([stats.characterize(noise), stats.characterize(noise - 4)]) is None


@given(st.integers(1, 400), st.sampled_from([0.0625, 0.5, 0.9375]))
def test_quantile_intervals_equal_scipys(count, share):
    values = np.random.default_rng(count).normal(size=count)
    ours, theirs = (
        stats.quantile_estimate(values, share),
        scipy_stats.quantile_test(values, p=share).confidence_interval(),
    )
    assert [ours.low, ours.high] == [None if np.isnan(end) else end for end in theirs]


def test_holm_by_hand():
    assert stats.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_the_paired_verdict_is_close_to_the_t_test_and_has_its_interval():
    a, b = np.random.default_rng(3).normal([[0], [0.3]], size=(2, 200))
    (result,), reference = stats.compare_paired({"b": b, "a": a}), scipy_stats.ttest_rel(a, b)
    assert (result.a, result.lower, result.p_value) == ("a", "a", pytest.approx(reference.pvalue, abs=0.002))
    assert (result.difference.low, result.difference.high) == pytest.approx(reference.confidence_interval())


@pytest.mark.slow
def test_copies_of_one_algorithm_are_rarely_called_different():
    rng = np.random.default_rng(4)
    trials = [stats.compare_paired(dict(zip("abcd", rng.beta(0.5, 2, (4, 100)), strict=True))) for _ in range(1000)]
    assert 0.02 < np.mean([any(pair.lower for pair in trial) for trial in trials]) < 0.065


@pytest.mark.parametrize(("a", "b"), [([1, 2], [1, 2]), ([1], [2]), ([0, 0, 0], [1, 1, 1])])
def test_too_little_evidence_cannot_tell(a, b):
    (result,) = stats.compare_paired({"a": a, "b": b})
    assert result.lower is None and result.p_value >= 0.25


def test_regret_in_both_directions():
    assert stats.normalised_regret([-6, 8, 3], [-8, 10, 3], [0, 2, 3]).tolist() == [0.25, 0.25, 0]


def test_the_worst_cases_interval_allows_for_skew():
    rng, law = np.random.default_rng(5), scipy_stats.lognorm(1)
    results = [stats.characterize(rng.lognormal(0, 1, 3600)) for _ in range(300)]
    assert np.mean([covers(result.worst_case, law.mean() + 4 * law.std()) for result in results]) > 0.9
