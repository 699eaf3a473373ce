"""Studies whose reports once claimed what was not tested, or missed what was plain."""

import re

import numpy as np
import pytest
from power import CASES as KINDS
from power import rates
from scipy import stats as scipy_stats

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC, VGA, Annealing, FastGA, OnePlusOne, Random
from gpu_walsh.problems import LABS, NK, Ising, Jump, LeadingOnes, OneMax, Trap
from gpu_walsh.problems.bounded import Bounded
from gpu_walsh.reports import figures

pytestmark = pytest.mark.slow


def opening(report):
    return report.brief[0].text


def said(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("kind", KINDS)
def test_the_verdict_has_the_power_of_the_standard_test(kind):
    ours, standard, false_winners = rates(kind, 30, 150)
    assert ours >= standard - 0.08 and ours > 0.25 and false_winners <= 0.09  # With room for so few studies.


def test_a_characterized_suite_goes_by_the_final_regret():
    for seed in range(4):
        suite = [NK(bits=bits) for bits in (31, 40, 49)]
        report = gw.characterize([RHC(), VGA()], suite=suite, functions=30, budget=1500, seed=seed)
        assert opening(report).endswith("vga beats rhc on all 3 problems.")
        assert [each["leader"] for each in report.summary["verdict"]] == ["vga"] * 4
        assert report.summary["ranking"][0]["algorithm"] == "vga"


def test_a_suites_winner_leads_on_most_problems_and_its_record_counts_the_problems_own_verdicts():
    algorithms = {"default": OnePlusOne(), "hot": OnePlusOne(mutation=0.05)}
    for seed in range(10):
        suite = [OneMax(100), LeadingOnes(22), LeadingOnes(23)]
        summary = gw.compare(algorithms, suite=suite, budget=800, seed=seed).summary
        (whole, *problems), (pair,) = summary["verdict"], summary["ranking_pairs"]
        winners = [each["leader"] for each in problems if each["behind"]]
        assert (pair["wins"], pair["losses"]) == (winners.count("default"), winners.count("hot")) != (0, 0)
        assert not whole["behind"] or [each["leader"] for each in problems].count(whole["leader"]) >= 2


def test_ten_problems_tell_eight_algorithms_from_random_search():
    algorithms = {"random": Random(), "rhc": RHC(), **{f"ea{k}": OnePlusOne(mutation=k / 100) for k in range(2, 8)}}
    suite = {f"p{k}": OneMax(30 + k) for k in range(10)}
    summary = gw.compare(algorithms, suite=suite, repeats=11, budget=500).summary
    (pair,) = (each for each in summary["ranking_pairs"] if (each["a"], each["b"]) == ("random", "rhc"))
    assert (pair["losses"], pair["better"]) == (10, "rhc")
    assert pair["wilcoxon_p_value"] is None  # They are sizes of one function.


def test_repeats_on_ten_instances_tell_eight_algorithms_apart():
    algorithms = {"random": Random(), **{f"rhc{k}": RHC() for k in range(7)}}
    report = gw.characterize(algorithms, NK(bits=40), functions=10, repeats=10, budget=500)
    assert "random" in report.summary["verdict"][0]["behind"] and "on these 10 functions" in opening(report)


def test_sizes_are_ranked_apart_and_are_one_unit():
    summary = gw.compare([RHC(), VGA()], suite="pbo", sizes=[9, 16], repeats=3, budget=200).summary
    aocc = np.array([each["aocc"] for each in summary["by_problem"]]).reshape(2, 25, 2)
    ranks = scipy_stats.rankdata(-aocc.round(12), axis=2).mean(axis=1)
    (rhc,) = (each for each in summary["ranking"] if each["algorithm"] == "rhc")
    assert rhc["mean_rank_by_size"] == pytest.approx({"9": ranks[0, 0], "16": ranks[1, 0]})
    theirs = scipy_stats.wilcoxon(*aocc.mean(axis=0).T).pvalue
    assert summary["ranking_pairs"][0]["wilcoxon_p_value"] == pytest.approx(theirs, rel=0.1)


@pytest.mark.parametrize(
    ("header", "rows", "keys"),
    [
        ("solved", {"fast": ["200,1"] * 5, "slow": [*["2000,1"] * 5, "50,0"]}, {}),
        ("best", {"fast": ["2000,9"] * 5, "slow": ["2000,9", *["2000,6"] * 4]}, {"target": 9, "maximize": True}),
    ],
)
def test_neither_a_short_run_nor_a_late_success_hides_a_suites_winner(tmp_path, header, rows, keys):
    lines = [f"{a},p{p},{run},{row}" for p in range(12) for a in rows for run, row in enumerate(rows[a])]
    (tmp_path / "t.csv").write_text("\n".join([f"algorithm,problem,run,evaluations,{header}", *lines]))
    report = gw.analyze(tmp_path / "t.csv", **keys)
    assert "fast beats slow on all 12 problems" in opening(report)
    assert [(each["algorithm"], each["mean_rank"]) for each in report.summary["ranking"]] == [("fast", 1), ("slow", 2)]


def test_all_meet_one_deadline_that_is_stated_and_that_a_stuck_climber_has_not_set():
    for seed in range(10):
        report = gw.compare([RHC(), OnePlusOne(), Random()], Jump(bits=12, k=2), repeats=25, budget=1e4, seed=seed)
        strict = {each["algorithm"]: each for each in report.summary["deadline"] if each["requirement"] == "strict"}
        ((deadline, baseline),) = {(each["deadline"], each["baseline"]) for each in strict.values()}
        assert f"Reach {baseline:g} in {deadline:,.0f} evaluations" in said(report)
        for pair in (each for each in report.summary["deadline_pairs"] if each["requirement"] == "strict"):
            assert [pair["figure_a"], pair["figure_b"]] == [strict[pair[side]]["probability"] for side in "ab"]
            assert pair["better"] != "rhc" or "random" in (pair["a"], pair["b"])
        assert report.summary["verdict"][0]["leader"] == "one_plus_one"


def test_one_unsolved_run_does_not_hide_a_tuned_gain():
    for seed in range(4):
        space = {"mutation": [0.005, 0.3]}
        report = gw.tune(OnePlusOne(mutation=0.1), OneMax(40), space=space, settings=8, budget=4000, seed=seed)
        (found,) = report.summary["tuning"]
        assert found["better"] == "tuned" and 2 * found["held_out"] < found["default"]
        assert "500 fresh runs" in opening(report) and "beats the default" in opening(report)


def test_a_searched_population_is_named_and_allowed_for():
    algorithms, winners = dict.fromkeys("ab", VGA(population="auto", mutation=0.02)), 0
    for seed in range(10):
        report = gw.compare(algorithms, Trap(bits=9, k=3), functions=100, budget=3000, pilots=0, seed=seed)
        sizes = [each["parameters"]["population"] for each in report.summary["parameters"]]
        assert f"a (population {sizes[0]})" in opening(report) and f"b (population {sizes[1]})" in opening(report)
        winners += bool(report.summary["verdict"][0]["behind"])
        winners += any(each["winner"] for each in report.summary["win_rate"])
        sequential = gw.compare(algorithms, Trap(bits=9, k=3), functions="auto", cap=800, budget=3000, seed=seed)
        by_regret = gw.characterize(algorithms, Trap(bits=30, k=3), functions=100, budget=1000, seed=seed)
        winners += sum(bool(each.summary["verdict"][0]["behind"]) for each in (sequential, by_regret))
    assert winners <= 2


def test_an_exponential_is_never_passed_off_as_a_power_law():
    reports = [gw.scale(Random(), OneMax(), sizes=[8, 10, 12, 14], seed=seed) for seed in range(8)]
    for report in reports:
        (found,) = report.summary["scaling"]
        assert found["law"] != "power" and found["base_interval"][0] < 2.1 and found["base_interval"][1] > 1.9
        assert found["law"] != "either" or "cannot tell a power law from an exponential" in opening(report)
    report = gw.scale(Random(), OneMax(), sizes=[2, 5, 9, 14], functions=100)
    key = next(figures._drawings(report.conclusion, read=False)).figure.legends[0].get_texts()
    assert re.search(r"grows as \d\.\d+\^n", opening(report))
    assert [text.get_text() for text in key] == ["random", "95% interval", "exponential"]


class Scheduled(RHC):
    def start(self, batch):
        assert batch.budget
        return super().start(batch)

    step = RHC.step


def test_a_schedule_that_follows_the_budget_gets_no_exponent(tmp_path):
    for _ in range(2):
        report = gw.scale(
            [Annealing(), Scheduled(), RHC()], OneMax(), sizes=[8, 16], budget=1e4, folder=tmp_path, figures=False
        )
        exponents = {each["algorithm"]: each["exponent"] for each in report.summary["scaling"]}
        assert exponents["annealing"] is exponents["scheduled"] is None and exponents["rhc"] > 1
    assert "follows its budget" in said(report) and gw.analyze(tmp_path).summary == report.summary


def test_the_best_found_is_a_scored_runs():
    for seed in range(15):
        report = gw.compare([RHC(), Annealing()], LABS(70), repeats=11, budget=1000, seed=seed)
        assert report.datasets[0].instances.optimum[0] == report.runs["best"].max() and report.runs["solved"].any()


def test_with_no_optimum_values_are_compared_as_they_are():
    report = gw.characterize([RHC(), Annealing()], Ising(bits=36), functions=30, budget=500)
    (verdict,), best = report.summary["verdict"], report.runs["best"].reshape(2, 30)
    student = scipy_stats.ttest_rel(*best).confidence_interval()
    assert verdict["measure"] == "mean best value" and "bound" not in said(report)
    assert np.ptp(verdict["pairs"][0]["difference_interval"]) == pytest.approx(np.ptp(student), rel=0.1)


def test_an_ert_with_no_failure_says_that_it_needs_there_to_be_none():
    reports = [gw.compare(RHC(), Bounded(24, order=2, terms=4), functions=11, budget=1e4, seed=s) for s in range(8)]
    complete = [report.summary["effort"][0]["solved"] == 11 for report in reports]
    assert ["hold only if none does" in said(report) for report in reports] == complete and 0 < sum(complete) < 8


def test_parameters_are_values_and_ways_of_counting_are_named():
    every = {name: getattr(gw.algorithms, name)() for name in gw.algorithms.__all__ if name not in ("Algorithm",)}
    methods = gw.characterize(every, OneMax(16), functions=2, budget=20).methods
    assert re.findall(r"\S*(?:null|None|none)", methods) == ["after=none"]
    assert "mutation=1/n" in (text := said(gw.compare([OnePlusOne(), FastGA()], OneMax(9), repeats=5)))
    assert "costs an evaluation in one_plus_one, but not in fast_ga" in text
    assert "costs an" not in said(gw.compare([OnePlusOne(always_flip=True), FastGA()], OneMax(9), repeats=5))


def of_table(tmp_path, header, rows):
    (tmp_path / "t.csv").write_text("\n".join([f"algorithm,{header}", *(",".join(map(str, row)) for row in rows)]))
    return gw.analyze(tmp_path / "t.csv")


def test_a_suite_names_the_winner_of_every_problem_whatever_the_aocc():
    report = gw.compare([RHC(), VGA()], suite=[NK(bits=bits) for bits in (31, 40, 49)], functions=100, budget=1500)
    assert "vga beats rhc on all 3 problems. By AOCC, however, rhc" in opening(report)


def test_many_problems_with_few_runs_have_a_winner_together(tmp_path):
    rows = [(a, p, run, cost + run, 1) for a, cost in (("A", 10), ("B", 999)) for p in range(9) for run in range(3)]
    report = of_table(tmp_path, "problem,run,evaluations,solved", rows)
    assert "A beats B. Each alone has too few runs" in opening(report)


def test_one_algorithms_short_or_single_run_hides_no_other_pair(tmp_path):
    rows = [(a, i, cost + i, 1) for a, cost in (("A", 100), ("B", 999)) for i in range(30)]
    for third in ([("C", i, 5, 0) for i in range(30)], [("C", 0, 1, 1)]):
        (verdict,) = of_table(tmp_path, "instance,evaluations,solved", rows + third).summary["verdict"]
        assert (verdict["leader"], verdict["behind"], verdict["level"]) == ("A", ["B"], ["C"])


def test_a_pair_rests_on_the_repeats_that_it_shares(tmp_path):
    rows = [(a, i, r, cost + r, 1) for a, cost, n in (("A", 9, 4), ("B", 99, 10)) for i in range(n) for r in range(9)]
    report = of_table(tmp_path, "instance,run,evaluations,solved", rows)
    assert "A beats B" in opening(report) and "won every pair of runs" in opening(report)


def test_a_leader_that_loses_more_often_than_it_wins_is_said_to(tmp_path):
    rows = [(a, i, 1000 + 10 * i + gap, 1) for i in range(200) for a, gap in (("A", 1 if i % 3 else -900), ("B", 0))]
    report = of_table(tmp_path, "instance,evaluations,solved", rows)
    assert "A beats B (p < 0.001). However, it loses more often than it wins against B." in opening(report)


def test_copies_of_many_functions_are_their_repeats():
    report = gw.characterize([RHC(), Random()], gw.Pool.concatenate([NK(bits=30).pool(10)] * 5), budget=300)
    assert "on 10 functions" in opening(report) and report.summary["verdict"][0]["pairs"][0]["p_value"] == 2**-9


def test_an_opening_says_when_no_difference_could_show_or_no_string_is_feasible():
    algorithms = {"random": Random(), **{f"rhc{k}": RHC() for k in range(6)}}
    text = opening(gw.characterize(algorithms, NK(bits=30), functions=9, budget=300))
    assert "too few runs" in text and "random search" not in text
    never = gw.Pool.from_source("return x.ones() > 1 ? INFINITY : 0;", 60)
    assert opening(gw.characterize([RHC(), VGA()], never, repeats=3, budget=9)).endswith(
        "no run found a feasible string."
    )


def test_a_suite_says_where_a_size_has_another_winner(tmp_path):
    costs = {("A", 16): 900, ("B", 16): 10, ("A", 32): 10, ("B", 32): 900, ("A", 64): 10, ("B", 64): 900}
    rows = [(a, p, n, run, cost + run, 1) for (a, n), cost in costs.items() for p in "xyz" for run in range(6)]
    report = of_table(tmp_path, "problem,dimension,run,evaluations,solved", rows)
    assert opening(report).endswith("A beats B on 6 of the 9 problems, and loses on 3. At size 16, however, B beats A.")


def test_an_instance_with_many_repeats_does_not_outweigh_the_others(tmp_path):
    costs = {"A": [10, 900, 900, 900, 900], "B": [300] * 5}
    rows = [(a, i, r, costs[a][i] + r, 1) for a in costs for i in range(5) for r in range(4 if i else 100)]
    text = opening(of_table(tmp_path, "instance,run,evaluations,solved", rows))
    assert "B beats A" in text and "A12 of 0.80" in text and "on average" not in text


def test_a_stray_row_leaves_the_others_values_and_an_infeasible_one_their_scale(tmp_path):
    rows = [(a, i, 1000, 0, best + i, 200) for a, best in (("A", 90), ("B", 50)) for i in range(30)]
    for stray in (("C", 0, 5, 0, 1, 200), ("C", 0, 1000, 0, "-inf", 200)):
        summary = of_table(tmp_path, "instance,evaluations,solved,best,optimum", [*rows, stray]).summary
        regrets = {each["algorithm"]: each["regret"] for each in summary["regret"]}
        assert summary["verdict"][0]["behind"] == ["B"] and regrets["A"] < regrets["B"]


def test_a_sweeps_opening_counts_every_group(command):
    done = command("-m problem=nk problem.bits=30 algorithms=[vga,rhc] budget=60,70,80,5000 functions=30", to="s")
    assert "The outright winner is rhc in 3 and vga in 1." in done.text


def test_two_runs_a_size_choose_no_law():
    reports = (gw.scale(RHC(), OneMax(), sizes=[10, 20, 40], functions=2, seed=seed) for seed in range(10))
    assert {report.summary["scaling"][0]["law"] for report in reports} == {"either"}
