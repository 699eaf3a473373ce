"""The statistics of whole studies, by simulation and against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from gpu_walsh import stats
from gpu_walsh.analysis import findings
from gpu_walsh.analysis.findings import examine
from gpu_walsh.analysis.suite import rank_suite
from gpu_walsh.data import Dataset, Instances, RunTable
from gpu_walsh.options import Questions


@pytest.mark.slow
@pytest.mark.parametrize("ties", [0, 0.9])
def test_looking_after_every_instance_rarely_parts_equal_algorithms(ties):
    rng = np.random.default_rng(0)
    chances = [(1 - ties) / 2, ties, (1 - ties) / 2]
    found = [stats.settle(rng.choice([0, 0.5, 1], 1500, p=chances), margin=0.001) for _ in range(300)]
    assert np.mean([each.differs for each in found]) <= 0.05


@pytest.mark.slow
def test_a_win_rate_of_60_percent_is_settled_within_300_instances_and_covered():
    rng = np.random.default_rng(1)
    found = [stats.settle(rng.random(1200) < 0.6) for _ in range(300)]
    assert np.median([each.units for each in found]) <= 300
    assert np.mean([each.rate.low <= 0.6 <= each.rate.high for each in found]) >= 0.95


@pytest.mark.slow
def test_a_rate_at_the_margin_is_rarely_called_equal_and_ties_soon_are():
    rng = np.random.default_rng(2)
    assert np.mean([stats.settle(rng.random(1500) < 0.6, margin=0.1).within_margin for _ in range(200)]) <= 0.05
    assert stats.settle(np.full(500, 0.5)).within_margin


@pytest.mark.slow
@given(st.lists(st.integers(-4, 4), min_size=2, max_size=9).filter(lambda values: np.count_nonzero(values) > 1))
def test_the_signed_rank_test_is_exact_with_ties(differences):
    theirs = scipy_stats.wilcoxon(differences, method=scipy_stats.PermutationMethod())
    assert stats.signed_rank_test(differences)[1] == pytest.approx(theirs.pvalue)
    assert np.array_equal(stats.midranks(differences), scipy_stats.rankdata(differences))


@pytest.mark.slow
def test_exponents_are_covered_and_curvature_is_seen():
    rng, sizes = np.random.default_rng(3), np.array([25, 50, 100, 200])

    def fitted(means, runs):
        return stats.power_law(sizes, [stats.effort(stats.Outcomes(1 + rng.exponential(m, runs))).ert for m in means])

    for runs in (5, 30):
        laws = [fitted(sizes**2.0, runs) for _ in range(150)]
        assert np.mean([law.exponent.low <= 2 <= law.exponent.high for law in laws]) >= 0.93
        assert np.mean([not law.fits for law in laws]) <= 0.04
    assert fitted(100 * 1.05**sizes, 30).law == "exponential" and fitted(sizes**2.0, 300).law == "power"
    assert fitted(np.array([10, 1000, 1100, 10**6]), 30).law == "neither"


@pytest.mark.slow
@pytest.mark.parametrize(("problems", "runs"), [(2, 3), (4, 11), (12, 1), (25, 3)])
def test_suites_of_equal_algorithms_rarely_have_a_winner(problems, runs, monkeypatch):
    monkeypatch.setattr(findings, "compare", lambda *_: None)  # The use cases are slow, and give no verdict.
    rng = np.random.default_rng(problems)

    def table(scale):
        needed = np.ceil(rng.lognormal(scale, 2, runs))
        zeros = np.zeros(runs, int)
        return RunTable(zeros, np.arange(runs), np.minimum(needed, 1000), needed <= 1000, zeros > 0, zeros * np.nan)

    def has_winner():
        one, scales = Instances.named(np.zeros(1)), rng.uniform(2, 8, problems)
        studies = [Dataset(str(scale), False, one, rows={name: table(scale) for name in "abc"}) for scale in scales]
        return bool(rank_suite([examine(each, Questions(efforts=True)) for each in studies]).verdict.behind)

    assert np.mean([has_winner() for _ in range(200)]) <= 0.06
