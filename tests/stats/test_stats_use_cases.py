import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from gpu_walsh import stats
from gpu_walsh.stats import Outcomes


def censor(times, limits, **more):
    return Outcomes(np.minimum(times, limits), times <= limits, **more)


def coverage(estimates, truth):
    return np.mean([(each.low or -np.inf) <= truth <= (each.high or np.inf) for each in estimates])


runs = st.lists(st.tuples(st.integers(1, 6), st.booleans(), st.integers(0, 3), st.booleans()), min_size=1, max_size=14)


def outcomes_of(rows):
    return Outcomes(*zip(*rows, strict=True))


def test_the_papers_55_to_45():
    result = stats.win_rate(Outcomes([1] * 55 + [3] * 45), Outcomes([2] * 100))
    reference = scipy_stats.binomtest(55, 100)
    assert (result.wins, result.losses, result.winner, round(result.p_value, 3)) == (55, 45, None, 0.368)
    assert (result.rate.low, result.rate.high) == pytest.approx(reference.proportion_ci())
    needed = result.instances_needed
    assert scipy_stats.binom.sf(scipy_stats.binom.isf(0.025, needed, 0.5), needed, 0.55) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ((1000, False, 0, False), (5000, True, 0, False), "undecided"),
        ((1000, False, 0, True), (5000, True, 0, False), "losses"),
        ((1000, True, 0, False), (1000, False, 0, False), "wins"),
        ((1000, True, 0, False), (1000, True, 0, False), "ties"),
        ((1000, False, 0, False), (5000, False, 0, False), "undecided"),
    ],
)
def test_one_pair_of_runs(a, b, expected):
    result = asdict(stats.win_rate(outcomes_of([a]), outcomes_of([b])))
    assert [name for name in ("wins", "losses", "ties", "undecided") if result[name]] == [expected]


@given(runs, runs)
def test_win_counts_equal_the_definition(a, b):
    a = a[: len(b)]
    b = [(time, solved, x[2], stuck) for (time, solved, _, stuck), x in zip(b, a, strict=False)]

    def beats(x, y):
        cut_offs = [run[0] for run in (a if any(y is run for run in a) else b) if not run[1] and not run[3]]
        never_before = max(y[0], *cut_offs or [np.inf]) if y[3] else y[0]
        return x[1] and (x[0] < y[0] if y[1] else x[0] <= never_before)

    counts = [0, 0, 0, 0]
    for instance in {x[2] for x in a} & {y[2] for y in b}:
        pairs = [(x, y) for x in a for y in b if x[2] == y[2] == instance]
        lead = sum(beats(x, y) - beats(y, x) for x, y in pairs)
        decided = any(beats(x, y) or beats(y, x) or (x[1] and y[1]) for x, y in pairs)
        counts[0 if lead > 0 else 1 if lead < 0 else 2 if decided else 3] += 1
    result = stats.win_rate(outcomes_of(a), outcomes_of(b))
    assert [result.wins, result.losses, result.ties, result.undecided] == counts


@pytest.mark.slow
@pytest.mark.parametrize(("instances", "repeats"), [(200, 1), (60, 10)])
def test_two_copies_are_called_different_about_5_percent_of_the_time(instances, repeats):
    """Each copy has its own luck with each instance, and its own budget."""
    rng, instance = np.random.default_rng(0), np.repeat(np.arange(instances), repeats)

    def copy(budget):
        return censor(
            np.exp(rng.normal(size=instances)[instance] + rng.normal(size=len(instance))), budget, instance=instance
        )

    assert 0.02 < np.mean([stats.win_rate(copy(2), copy(9)).winner is not None for _ in range(1000)]) < 0.065


def test_the_test_on_one_instance_is_mann_whitneys_without_censoring():
    a, b = np.random.default_rng(0).integers(1, [[30], [40]], (2, 25))
    share, p_value = stats.first_on_one_instance(Outcomes(a), Outcomes(b))
    assert p_value == pytest.approx(scipy_stats.mannwhitneyu(a, b, method="asymptotic").pvalue, rel=0.02)
    assert share == (a[:, None] < b).sum() / (a[:, None] != b).sum()


@given(runs)
def test_the_curve_equals_scipys_kaplan_meier(rows):
    times, solved, *_ = map(np.array, zip(*rows, strict=True))
    curve = Outcomes(times, solved).curve
    reference = scipy_stats.ecdf(scipy_stats.CensoredData.right_censored(times, ~solved)).cdf
    assert curve.distribution == pytest.approx(reference.evaluate(curve.times))
    areas = [sum(1 - reference.evaluate(np.arange(time))) for time in curve.times]
    assert curve.totals()[1] / len(rows) == pytest.approx(areas)


@pytest.mark.slow
@pytest.mark.parametrize(("sigma", "theta", "best", "never"), [(1, 173_164, 6798, 6065), (1.5, 34_889, 7854, 3247)])
def test_the_closed_forms_of_the_log_normal(sigma, theta, best, never):
    rng = np.random.default_rng(0)
    times = 1e5 * np.exp(sigma * rng.normal(size=200_000))
    assert stats.give_up(Outcomes(times)).never_giving_up.value == pytest.approx(never, rel=0.02)
    for outcomes in (Outcomes(times), censor(times, rng.uniform(1e4, 1e6, len(times)))):
        result, fitted = stats.give_up(outcomes), stats.fit_threshold(outcomes)
        assert [result.threshold, result.advised_threshold, fitted.threshold] == pytest.approx([theta] * 3, rel=0.2)
        yields = [result.expected_solved, result.held_out_solved.value, fitted.expected_solved]
        assert yields == pytest.approx([best] * 3, rel=0.02)
        assert result.resimulated_solved == pytest.approx(best, rel=0.05)


def test_the_closed_form_of_the_exponential():
    outcomes = censor(np.random.default_rng(0).exponential(1e5, 200_000), 2e5)
    result, fitted = stats.give_up(outcomes), stats.fit_threshold(outcomes, "weibull")
    assert [result.held_out_solved.value, result.never_giving_up.value] == pytest.approx([10_000] * 2, rel=0.02)
    assert (fitted.shape, fitted.scale) == pytest.approx((1, 1e5), rel=0.02) and result.advised_threshold is None


@pytest.mark.slow
def test_no_threshold_is_advised_where_none_can_help():
    rng = np.random.default_rng(1)
    results = [stats.give_up(Outcomes(rng.exponential(1e5, 100)), total_budget=1e7) for _ in range(500)]
    assert np.median([result.expected_solved for result in results]) > 150  # The plug-in flatters.
    assert np.median([result.held_out_solved.value for result in results]) == pytest.approx(100, rel=0.15)
    assert np.mean([result.advised_threshold is None for result in results]) >= 0.9
    assert 0.92 < coverage([result.never_giving_up for result in results], 100) < 0.98
    assert 0.93 < coverage([result.held_out_solved for result in results], 100) < 0.99


@pytest.mark.slow
def test_a_threshold_is_advised_on_a_heavy_tail():
    rng = np.random.default_rng(2)
    results = [stats.give_up(Outcomes(1e5 * rng.lognormal(0, 1.5, 1000))) for _ in range(200)]
    assert all(result.advised_threshold for result in results)
    assert coverage([result.held_out_solved for result in results], 7854) > 0.93


def test_converging_early_does_not_flatter():
    """Half the runs converge at 10, and the others succeed at 100."""
    outcomes = Outcomes([10, 100] * 50, [False, True] * 50, converged=[True, False] * 50)
    assert stats.attainment(outcomes, 1000).value == 0.5
    assert stats.give_up(outcomes).expected_solved == pytest.approx(1e9 / 110)
    assert stats.resimulate(outcomes, 100) == pytest.approx(1e9 / 110, rel=0.01)
    assert stats.effort(outcomes).mean is None


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [1, 5])
def test_intervals_cover_about_95_percent(repeats):
    rng, instance = np.random.default_rng(3), np.repeat(np.arange(100), repeats)
    law = scipy_stats.lognorm(1)
    samples = [np.exp(0.8 * rng.normal(size=100)[instance] + 0.6 * rng.normal(size=len(instance))) for _ in range(600)]
    efforts = [stats.effort(censor(times, 3, instance=instance)) for times in samples]
    assert 0.92 < coverage([each.success_rate for each in efforts], law.cdf(3)) < 0.985
    assert 0.92 < coverage([each.median for each in efforts], 1) < 0.985
    assert 0.92 < coverage([each.ert for each in efforts], law.expect(lambda x: min(x, 3)) / law.cdf(3)) < 0.985
    ragged = [censor(times, rng.uniform(0.1, 4, len(times)), instance=instance) for times in samples]
    assert 0.92 < coverage([stats.attainment(each, 1.5) for each in ragged], law.cdf(1.5)) < 0.99


def test_nothing_is_estimated_past_the_data():
    outcomes = Outcomes([5, 10, 10], [True, False, False])
    assert stats.attainment(outcomes, 10).value == pytest.approx(1 / 3)
    assert stats.attainment(outcomes, 11) is None
    assert stats.attainment(Outcomes([5, 10]), 99).value == 1
    figures = stats.effort(outcomes)
    assert (figures.median, figures.mean, figures.deviation, figures.ert.value) == (None, None, None, 25)


def everything(rows):
    outcomes = outcomes_of(rows)
    results = [stats.effort(outcomes), stats.give_up(outcomes, total_budget=1e3), stats.attainment(outcomes, 3)]
    results += [stats.win_rate(outcomes, outcomes), stats.fit_threshold(outcomes)]
    text = json.dumps([result and asdict(result) for result in results], allow_nan=False)
    return json.loads(text, parse_float=lambda number: round(float(number), 6))


@given(runs, st.randoms())
def test_no_nan_and_no_effect_of_order_or_names(rows, rng):
    renamed = [
        (time, solved, f"i{7 * instance % 4}", stuck) for time, solved, instance, stuck in rng.sample(rows, len(rows))
    ]
    assert everything(rows) == everything(renamed)


def test_degenerate_inputs_give_plain_statements():
    none_solved, all_tied = Outcomes([9] * 20, False), Outcomes([9] * 20)
    assert (stats.give_up(none_solved).threshold, stats.effort(none_solved).ert) == (None, None)
    assert stats.fit_threshold(none_solved) is None and stats.fit_threshold(all_tied) is None
    assert stats.win_rate(none_solved, none_solved).undecided == stats.win_rate(all_tied, all_tied).ties == 20
    assert stats.give_up(all_tied).advised_threshold is None
    assert stats.give_up(Outcomes([9])).held_out_solved is None
    for bad in ([], [-1], [np.nan]):
        with pytest.raises(ValueError, match="evaluations must"):
            Outcomes(bad)


@given(st.lists(st.tuples(st.integers(1, 10**6), st.floats(-9, 9)), min_size=1, max_size=9), st.booleans())
def test_each_preset_is_at_least_as_hard_as_the_last(pilots, maximize):
    efforts, values = map(np.array, zip(*pilots, strict=True))
    loose, moderate, strict = stats.preset_requirements(efforts, values, [0] * len(pilots), maximize=maximize).values()
    sign = 1 if maximize else -1
    assert loose.deadline >= moderate.deadline >= strict.deadline
    assert sign * loose.baseline <= sign * moderate.baseline <= sign * strict.baseline <= (sign * values).max()
    assert strict.deadline == pytest.approx(scipy_stats.gmean(efforts), abs=1.001)
    assert strict.baseline == pytest.approx(values.mean(), abs=1e-9)


def test_unequal_repeats_do_not_make_copies_differ():
    rng = np.random.default_rng(5)

    def copy(repeats):
        return censor(rng.exponential(1, 100 * repeats), 0.2, instance=np.repeat(np.arange(100), repeats))

    pairs = [(copy(1), copy(10)) for _ in range(400)]
    assert np.mean([stats.win_rate(a, b).winner is not None for a, b in pairs]) < 0.065
    assert np.mean([stats.attainment_test(a, 0.05, b, 0.05)[1] < 0.05 for a, b in pairs]) < 0.065


def test_converged_runs_and_unequal_budgets_do_not_make_copies_differ():
    rng = np.random.default_rng(6)

    def copy(budget):
        stuck = rng.random(200) < 0.3
        times = np.where(stuck, 0.1, rng.exponential(1, 200))
        return Outcomes(np.minimum(times, budget), ~stuck & (times <= budget), converged=stuck)

    assert np.mean([stats.win_rate(copy(0.5), copy(5)).winner is not None for _ in range(400)]) < 0.07


def test_runs_with_short_deadlines_do_not_stand_in_for_others():
    assert (
        stats.attainment(Outcomes([100] * 50 + [10] * 50, [False] * 50 + [True] * 50), [1e6] * 50 + [20] * 50) is None
    )


def test_a_deadline_on_one_instance_is_fishers_test():
    a, b = (Outcomes([1] * wins + [9] * (10 - wins), instance=[0] * 10) for wins in (9, 2))
    mid_p = scipy_stats.fisher_exact([[9, 1], [2, 8]]).pvalue - scipy_stats.hypergeom.pmf(9, 20, 11, 10)
    assert stats.attainment_test(a, 5, b, 5) == pytest.approx((0.7, mid_p))


@pytest.mark.slow
def test_coverage_holds_up_on_heavy_tails_and_few_instances():
    rng = np.random.default_rng(7)
    assert coverage([stats.effort(Outcomes(rng.lognormal(0, 1.5, 100))).mean for _ in range(2000)], np.exp(1.125)) > 0.9
    instance = np.repeat(np.arange(5), 50)
    chances = [np.where(rng.random(5) < 0.2, 0.1, 0.9)[instance] for _ in range(400)]
    rates = [stats.effort(Outcomes(np.ones(250), rng.random(250) < p, instance)).success_rate for p in chances]
    assert coverage(rates, 0.74) > 0.93


def test_a_fit_charges_converged_runs_what_they_spent():
    times = np.append(np.random.default_rng(8).lognormal(6, 0.5, 2000), np.full(2000, 10))
    outcomes = Outcomes(times, times != 10, converged=times == 10)
    assert stats.fit_threshold(outcomes).expected_solved == pytest.approx(
        stats.give_up(outcomes).expected_solved, rel=0.03
    )


@pytest.mark.parametrize("threshold", [0, -5, np.nan, np.inf, 11])
def test_resimulation_refuses_a_threshold_outside_the_data(threshold):
    with pytest.raises(ValueError, match="threshold must be"):
        stats.resimulate(Outcomes([5, 10], [True, False]), threshold)


@pytest.mark.parametrize("law", ["lognormal", "weibull"])
@pytest.mark.parametrize(
    ("runs", "solved_share", "spread"), [(12, 0.5, 1), (200, 1, 0.01), (3000, 0.01, 2), (500, 0.9, 3)]
)
def test_a_fit_is_scipys_censored_maximum_likelihood(law, runs, solved_share, spread):
    logs = np.random.default_rng(runs).normal(14, spread, runs)
    limit = np.quantile(logs, solved_share)
    fitted = stats.fit_threshold(Outcomes(np.exp(np.minimum(logs, limit)), logs <= limit), law)
    data = scipy_stats.CensoredData.right_censored(np.minimum(logs, limit), logs > limit)
    family = scipy_stats.norm if law == "lognormal" else scipy_stats.gumbel_l
    location, scale = family.fit(data, loc=14, scale=spread)
    assert np.log(fitted.scale) == pytest.approx(location, abs=1e-3)
    assert fitted.shape == pytest.approx(scale if law == "lognormal" else 1 / scale, rel=1e-2)
