"""Suites, scaling, enough runs, population sizes and tuning, from Python and the command."""

import json
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import CASES

import gpu_walsh as gw
from gpu_walsh.algorithms import DSMGA2, P3, RHC, TGA, UMDA, VGA, FastGA, OnePlusOne, Random
from gpu_walsh.problems import NK, Jump, LeadingOnes, OneMax, Trap


def test_rhc_is_quadratic_on_leading_ones():
    (found,) = gw.scale(RHC(), LeadingOnes(), sizes=[20, 40, 80, 160], functions=100).summary["scaling"]
    low, high = found["exponent_interval"]
    assert low < 2 < high < low + 0.15 and found["power_law_fits"]


def test_scaling_keeps_unsolved_runs_and_says_where_no_law_fits():
    report = gw.scale([RHC(), Random()], lambda bits: OneMax(bits), sizes=[4, 8, 14, 40], budget=1e5, functions=40)
    rhc, random = report.summary["scaling"]
    assert random["exponent"] is None and random["sizes"][-1]["solved"] == 0 and rhc["exponent"] > 1
    assert "cannot be fitted for random" in " ".join(str(report).split())
    (found,) = gw.scale(Random(), OneMax(), sizes=[2, 4, 8, 16], functions=100).summary["scaling"]
    assert (found["law"], found["power_law_fits"], found["base"]) == ("exponential", False, pytest.approx(2, 0.02))


@pytest.mark.slow
def test_a_population_is_searched_for_on_other_runs(command):
    line = "experiment=compare problem=trap problem.bits=50 algorithms=[dsmga2,vga] budget=2e4"
    done = command(line, "functions=30", to="a")
    size = done.summary["parameters"][0]["parameters"]["population"]
    assert 64 <= size < 200 and f"population={size} (searched for)" in done.text
    fixed = command(line, "functions=30", f"algorithms.dsmga2.population={size}", to="b")
    assert fixed.summary == done.summary == command("experiment=analyze input=a", to="c").summary
    grown = command(line, "functions=40", to="a")
    assert "in the folder already" in grown.err and grown.summary["parameters"] == done.summary["parameters"]


def test_auto_without_a_target():
    found = gw.characterize([VGA(population="auto"), DSMGA2()], NK(bits=40), functions=5, budget=2000).summary
    dsmga2, vga = (each["parameters"]["population"] for each in found["parameters"])
    assert dsmga2 is None and 8 < vga < 500
    with pytest.raises(gw.InputError, match="needs a number"):
        gw.run(VGA(population="auto"), gw.random_pool(1))


@pytest.mark.slow
def test_enough_runs_stops_what_is_settled_whatever_the_batch(tmp_path):
    def run(**more):
        algorithms = {"a": VGA(), "b": VGA(), "random": Random()}
        return gw.characterize(algorithms, NK(bits=30), functions="auto", margin=0.1, budget=600, **more)

    report = run(folder=tmp_path / "a", figures=False)
    assert [(each["better"], each["within_margin"]) for each in report.summary["sequential"]] == [
        (None, True),
        ("a", False),
        ("b", False),
    ]
    counts = [each["instances"] for each in report.summary["problems"][0]["algorithms"]]
    assert counts[0] == counts[1] > counts[2] == 24
    assert report.summary == run(batch=7).summary == gw.analyze(tmp_path / "a").summary


def test_enough_runs_adds_repeats_on_a_fixed_set_up_to_the_cap():
    pool = OneMax(30).pool(2)
    (pair,) = gw.compare([RHC(), OnePlusOne()], pool, functions="auto").summary["sequential"]
    assert (pair["unit"], pair["better"]) == ("repeat", "rhc")
    report = gw.compare({"a": RHC(), "b": RHC()}, pool, functions="auto", cap=30)
    assert "reached its cap at 30 repeats" in str(report) and len(report.runs["best"]) == 2 * 2 * 30


def test_equal_algorithms_on_like_problems_do_not_share_their_luck():
    report = gw.compare(RHC(), suite={"a": OneMax(30), "b": OneMax(30)}, functions=5)
    first, second = (each["aocc"] for each in report.summary["by_problem"])
    assert first != second


@pytest.mark.slow
def test_a_users_suite_resumes_grows_and_is_read_back(command, tmp_path):
    (tmp_path / "mine.yaml").write_text("easy: {problem: onemax, bits: 20}\nsmall: {problem: nk, bits: 20}\n")
    line = "experiment=compare suite=mine.yaml budget=2000"
    assert command(line, "algorithms=[vga]", "functions=10", to="a").status == 0
    grown = command(line, "algorithms=[vga,random]", to="a")
    assert "vga beats random on both problems" in grown.text and "already" in grown.err
    assert grown.summary == command(line, "algorithms=[vga,random]", to="b").summary
    assert grown.summary == command("experiment=analyze input=a", to="c").summary
    assert "differs in seed" in command(line, "algorithms=[vga]", "seed=9", to="a").err
    assert "already holds" in command("functions=3", to="a").err


def test_unlike_files_are_never_averaged(command, tmp_path):
    for folder, name in (("x", "14_cut.txt"), ("x", "13_long_clause.cnf"), ("y", "14_new.wcnf")):
        (tmp_path / "in" / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(CASES / name, tmp_path / "in" / folder)
    done = command("problem=files problem.path=in algorithms=[rhc,random] repeats=3 budget=99", to="a")
    assert len(done.summary["problems"]) == 3 and len(done.summary["ranking"]) == 2
    mixed = gw.characterize(RHC(), gw.Pool.concatenate([Trap(10).pool(2), Trap(100).pool(2)]), budget=99).summary
    assert mixed["regret"][0]["best_value"] is None and mixed["characterization"] == []


def test_aocc_and_the_ecdf_equal_a_direct_count(shared_data):
    logs = {}
    for listing in sorted((shared_data / "ioh").rglob("*.json")):
        for scenario in json.loads(listing.read_text())["scenarios"]:
            texts = (listing.parent / scenario["path"]).read_text().split("evaluations")[1:]
            runs = [np.array([line.split()[:2] for line in text.splitlines()[1:]], float) for text in texts]
            logs.setdefault(listing.name, []).append(runs)
    summary, areas, shares = gw.analyze(shared_data / "ioh").summary, [], []
    times = np.array(summary["ranking"][0]["ecdf_evaluations"])
    for problem in logs.values():
        everyone = [run for runs in problem for run in runs]
        best, start = max(run[:, 1].max() for run in everyone), np.mean([run[0, 1] for run in everyone])
        targets = best - (best - start) * 10 ** (-np.arange(41) / 10)
        for runs in problem:
            hits = np.array([[run[run[:, 1] >= each, 0].min(initial=np.inf) for each in targets] for run in runs])
            areas.append(np.mean(1 - np.log(np.minimum(hits, 1e5)) / np.log(1e5)))
            shares.append([(hits <= min(time, 1e5)).mean() for time in times])
    assert sorted(each["aocc"] for each in summary["by_problem"]) == pytest.approx(sorted(areas), abs=1e-3)
    assert np.mean([each["ecdf"] for each in summary["ranking"]], axis=0) == pytest.approx(
        np.mean(shares, axis=0), abs=1e-3
    )


def test_aocc_equals_its_definition_on_our_own_runs():
    report = gw.compare([RHC(), VGA()], suite={"a": OneMax(30), "b": OneMax(40)}, functions=6, budget=300)
    areas = {}
    for dataset, bits in zip(report.datasets, (30, 40), strict=True):
        targets = bits - bits / 2 * 10 ** (-np.arange(41) / 10)
        for label, runs in dataset.traces.items():
            records = zip(
                *(np.split(column, runs.start[1:-1]) for column in (runs.evaluation, runs.value)), strict=True
            )
            hits = np.array([[times[values >= each].min(initial=300) for each in targets] for times, values in records])
            areas[dataset.title, label] = np.mean(1 - np.log(hits) / np.log(300))
    found = {(each["problem"], each["algorithm"]): each["aocc"] for each in report.summary["by_problem"]}
    assert found == pytest.approx(areas, abs=2e-3) and len(found) == 4


@pytest.mark.slow
def test_the_tuned_config_runs(command, tmp_path):
    line = "experiment=tune problem=nk problem.bits=40 algorithms=[vga] space={mutation:[1e-4,0.2],population:[10,400]}"
    done = command(line, "settings=32", to="a")
    (found,) = done.summary["tuning"]
    assert found["better"] == "tuned" and found["held_out_interval"][1] < found["default"]
    assert (
        command(line, "settings=32", to="a").summary
        == done.summary
        == command("experiment=analyze input=a", to="c").summary
    )
    again = command("--config-dir a/tuned algorithms=[vga_tuned] functions=3", to="b").summary["parameters"][0]
    assert found["parameters"].items() <= again["parameters"].items()


@dataclass(frozen=True)
class Idle(RHC):
    knob: float = 0.5
    step = RHC.step


@pytest.mark.slow
def test_tuning_a_parameter_that_does_nothing_rarely_claims_a_gain():
    found = [
        gw.tune(Idle(), NK(bits=20), space={"knob": [0.0, 1.0]}, settings=4, functions=60, budget=40, seed=seed)
        for seed in range(60)
    ]
    assert sum(report.summary["tuning"][0]["better"] == "tuned" for report in found) <= 3


def test_a_race_on_easy_problems_goes_by_evaluations_and_deals_out_a_fixed_set():
    report = gw.tune(FastGA(), OneMax(30).pool(4), space={"exponent": [1.0, 5.0]}, settings=16)
    (found,) = report.summary["tuning"]
    assert found["measure"] == "mean evaluations" and found["parameters"]["exponent"] > 2.5
    assert report.summary["problems"][0]["instances"] == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gw.scale(P3(), Trap(), sizes=[25]), "two sizes"),
        (lambda: gw.scale(P3(), Trap(), sizes=[25, 31]), "multiple"),
        (lambda: gw.scale(P3(), Jump().pool(1), sizes=[5, 9]), "generator"),
        (lambda: gw.tune([VGA(), TGA()], space={"mutation": [0, 1]}), "one algorithm"),
        (lambda: gw.tune(VGA(), space={"mutaton": [0, 1]}), "Did you mean mutation"),
        (lambda: gw.tune(VGA(), space={"mutation": [0.2, 0.1]}), "low end"),
        (lambda: gw.tune(VGA(), space={"mutation": [2.0, 3.0]}), "probability"),
        (lambda: gw.compare(VGA(), suite="pbp"), "no suite"),
        (lambda: gw.compare(VGA(), functions="auto"), "two or more"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gw.InputError, match=message):
        call()


@pytest.mark.slow
def test_a_grown_scaling_folder_keeps_its_algorithms_apart(tmp_path):
    apart = []
    for algorithm, sizes in ((FastGA(), [10, 20]), (VGA(), [40, 80]), (RHC(), [20, 40])):
        apart += gw.scale(algorithm, OneMax(), sizes=sizes, functions=10, folder=tmp_path).summary["scaling"]
    read = gw.analyze(tmp_path)
    read.save(tmp_path / "all")
    assert sorted(read.summary["scaling"], key=str) == sorted(apart, key=str) and "(from 40 to 80 only)" in " ".join(
        read.text.split()
    )


@pytest.mark.slow
def test_with_no_known_optimum_searches_and_sequences_still_see_speed_and_value():
    pool = gw.Pool.from_source("y = x.ones();", 30, maximize=True)
    assert gw.compare([RHC(), VGA()], pool, functions="auto", budget=5000).summary["sequential"][0]["better"] == "rhc"
    pool = gw.Pool.from_source("y = x.ones();", 400, maximize=True)
    for seed in range(4):
        found = gw.characterize(UMDA(population="auto"), pool, budget=2000, seed=seed).summary["parameters"]
        assert 25 <= found[0]["parameters"]["population"] <= 64


def test_a_wrapped_algorithms_tuned_config_runs(command):
    command("experiment=tune problem=nk algorithms=[restarts] space={after:[10,1000]} settings=4 functions=9", to="a")
    assert command("--config-dir a/tuned algorithms=[restarts_tuned] functions=3").status == 0


@pytest.mark.parametrize("text", ["", "5", "- a", "a: ${x", "a: {problem: nk, bitz: 3}", "a: {problem: kn}", "a: ["])
def test_a_bad_suite_file_is_named(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(gw.InputError, match=r"mine\.yaml"):
        gw.compare(RHC(), suite=tmp_path / "mine.yaml")


def test_a_suite_file_keeps_every_entry_under_its_name_as_written(tmp_path):
    names = ["1.1", "1.10", "10", "10", "no", "010"]
    lines = [f"{name}: {{problem: onemax, bits: {10 + place}}}" for place, name in enumerate(names)]
    (tmp_path / "mine.yaml").write_text("\n".join([*lines, "paper: {problem: nk_paper}"]))
    problems = gw.compare(RHC(), suite=tmp_path / "mine.yaml", functions=2, budget=20).summary["problems"]
    assert [each["problem"] for each in problems] == ["1.1", "1.10", "10", "10 (2)", "no", "010", "paper"]
    assert [each["bits"][0] for each in problems] == [10, 11, 12, 13, 14, 15, 200]
