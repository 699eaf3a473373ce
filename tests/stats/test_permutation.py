"""The permutation test, against SciPy's enumerations and at its weakest."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from gpu_walsh import stats
from gpu_walsh.stats.ranks import rank_test

scores = st.lists(st.integers(-5, 5), min_size=2, max_size=6)


def enumerated(a, b, kind):
    found = scipy_stats.permutation_test(
        (a, b), lambda x, y, axis: abs(x.mean(axis) - y.mean(axis)), permutation_type=kind, alternative="greater"
    )
    return found.pvalue


@given(scores, st.sampled_from([1, 0.1, 1 / 3, 1e-9]))
def test_flipped_signs_equal_an_enumeration(differences, unit):
    a, b = np.multiply(differences, unit), np.zeros(len(differences))
    assert stats.permutation_test(a, b).p_value == pytest.approx(enumerated(np.array(differences), b, "samples"))


@given(scores, scores, st.sampled_from([1, 0.1, 1e6]))
def test_shuffled_labels_equal_an_enumeration(a, b, unit):
    found = stats.permutation_test(np.multiply(a, unit), np.multiply(b, unit), [0] * len(a), [0] * len(b))
    assert found.p_value == pytest.approx(enumerated(np.array(a), np.array(b), "independent"))
    gaps = np.subtract.outer(a, b)
    assert (found.wins, found.ties, found.losses) == ((gaps < 0).sum(), (gaps == 0).sum(), (gaps > 0).sum())


@pytest.mark.parametrize(("first", "second"), [(11, 11), (20, 20), (3, 100), (100, 3)])
def test_ranks_on_one_instance_give_mann_whitneys_exact_test(first, second):
    rng = np.random.default_rng(first)
    a, b = rng.normal(0.9, size=first), rng.normal(size=second)
    found = rank_test(np.stack([a, a]), np.stack([b, b]), np.zeros(first), np.zeros(second), on_repeats=True)
    assert found.p_value == pytest.approx(scipy_stats.mannwhitneyu(a, b, method="exact").pvalue, rel=0.03)


def test_many_ties_get_the_mid_p_from_ten_pairs():
    assert [stats.permutation_test([1] * 5 + [0] * ties, [0] * (5 + ties)).p_value for ties in (4, 5)] == [
        1 / 16,
        1 / 32,
    ]


def test_an_outlier_does_not_blur_the_other_scores():
    a = np.append(np.random.default_rng(0).normal(0.8, size=12), 1e4)
    assert stats.permutation_test(a, 0 * a).p_value == pytest.approx(enumerated(a, 0 * a, "samples"), rel=0.1)


def test_tiny_leads_count_beside_a_great_one():
    assert stats.permutation_test([1, *[1e-9] * 19], np.zeros(20)).p_value == 2**-19


@given(st.integers(0, 10**6), st.integers(2, 30), st.booleans())
def test_no_interval_contradicts_its_test(seed, count, on_repeats):
    rng = np.random.default_rng(seed)
    a, b = (rng.lognormal(shift, 2, count) * (rng.random(count) < 0.7) for shift in (1.5, 0))
    found = stats.permutation_test(a, b, np.zeros(count) if on_repeats else None)
    low, high = found.difference.low, found.difference.high
    assert (found.p_value < 0.05) == ((low is not None and low > 0) or (high is not None and high < 0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("instances", "first", "second"), [(1, 3, 100), (1, 30, 30), (3, 2, 9), (12, 1, 20), (1, 1, 10), (15, 20, 10)]
)
def test_rare_failures_and_unequal_repeats_give_few_false_winners(instances, first, second):
    rng = np.random.default_rng(first)

    def p_value():
        a, b = (rng.lognormal(0, 2, instances * n) * (rng.random(instances * n) < 0.15) for n in (first, second))
        on = (np.repeat(np.arange(instances), n) for n in (first, second))
        return stats.permutation_test(a, b, *on, confidence_level=None).p_value

    assert np.mean([p_value() < 0.05 for _ in range(1500)]) <= 0.06


def test_friedmans_test_equals_scipys_with_ties():
    table = np.random.default_rng(0).integers(0, 4, (12, 4)) + np.array([0, 0, 1, 1])
    assert stats.friedman_test(table) == pytest.approx(scipy_stats.friedmanchisquare(*table.T).pvalue)
