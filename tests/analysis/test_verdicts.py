"""Reports that could be confidently wrong."""

from pathlib import Path

import numpy as np
import pytest
from helpers import CASES

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC, Random


def opening(done):
    return " ".join(done.out.strip().split("\n\n")[0].split())


@pytest.mark.parametrize(
    "line",
    [
        "experiment=compare problem=trap problem.bits=15 budget=500 algorithms=[random] seed=3",
        f"experiment=analyze input={CASES}/01_one_success.csv",
    ],
)
def test_a_lucky_success_gives_no_advice(command, line):
    done = command(line, to="o")
    assert done.summary["give_up"][0]["advised_threshold"] is None and "never giving up" in done.text


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["compare", "characterize"])
@pytest.mark.parametrize("algorithms", ["[random]", "[random,vga]"])
def test_the_best_found_does_not_pass_for_solved(command, shared_data, experiment, algorithms):
    line = f"experiment={experiment} problem=files problem.path={shared_data}/satlib/uf100 budget=1e4 export=csv"
    done = command(line, f"algorithms={algorithms}", to="o")
    assert "solved" not in opening(done) and "optimum" not in opening(done) and "mean best value" in opening(done)
    row = next(entry for entry in reversed(done.summary["regret"]) if entry["algorithm"] == "random")
    best = gw.run(Random(), gw.read_pool(shared_data / "satlib/uf100"), 10_000).best.mean()
    assert (row["best_value"], row["regret"]) == pytest.approx((best, (430 - best) / (430 / 8)))
    assert "solved" not in command("experiment=analyze input=o/runs.csv").text.partition("Intervals")[0].lower()


@pytest.mark.slow
def test_a_comparison_has_one_verdict_and_a_row_for_each_use_case(command):
    line = "experiment=compare problem=trap problem.bits=25 functions=20 budget=3e5 algorithms=[p3,dsmga2,vga]"
    done = command(line, "algorithms.dsmga2.population=100", to="o")
    (verdict,) = done.summary["verdict"]
    assert "vga" in verdict["behind"] and "on one function" in opening(done)
    assert all(use_case in done.text for use_case in ("First to succeed", "Most solved per 1G", "Reach "))
    (reliable,) = (each for each in done.summary["success_pairs"] if (each["a"], each["b"]) == ("p3", "vga"))
    assert (reliable["figure_a"], reliable["figure_b"], reliable["better"]) == (1, 0.3, "p3")


@pytest.mark.slow
def test_a_sweep_gives_the_verdict_of_one_experiment(command):
    line = "experiment=compare problem=trap problem.bits=25 functions=20 budget=3e5"
    swept, single = command(f"-m {line} algorithms=p3,vga", to="s"), command(f"{line} algorithms=[p3,vga]", to="o")
    assert opening(swept) == opening(single) and "p3 beats vga" in opening(swept)
    assert swept.summary["verdict"][0]["pairs"] == single.summary["verdict"][0]["pairs"]


@pytest.mark.slow
@pytest.mark.parametrize(("files", "words"), [("uf100-01.cnf", "on one function"), ("uf100-0[1-3].cnf", "these 3")])
def test_repeats_give_a_verdict_on_their_instances(command, shared_data, files, words):
    done = command(
        "problem=files algorithms=[p3,random] repeats=100", f"problem.path='{shared_data}/satlib/uf100/{files}'", to="o"
    )
    pair = done.summary["regret_pairs"][-1]
    assert pair["better"] == "p3" and pair["p_value"] < 1e-9 and words in opening(done)


def test_copies_of_one_function_are_called_that(command):
    line = "problem=trap functions=1000 algorithms=[vga,random] generations=2"
    done, shuffled = command(line, to="a"), command(line, "problem.shuffle=true", to="b")
    assert "on one function" in opening(done) and "on 1,000 functions" in opening(shuffled)
    assert [each.summary["problems"][0]["distinct_functions"] for each in (done, shuffled)] == [1, 1000]


@pytest.mark.slow
def test_a_hopeless_bystander_changes_nothing(command):
    line = "experiment=compare problem=nk problem.bits=60 budget=2e5 algorithms.dsmga2.population=240"
    pair = command(line, "algorithms=[p3,dsmga2]", to="o").summary
    three = command(line, "algorithms=[p3,dsmga2,random]", to="o").summary
    assert pair["verdict"][0]["pairs"][0]["p_value"] == three["verdict"][0]["pairs"][0]["p_value"]
    for name in ("deadline", "deadline_pairs", "win_rate", "ert_pairs", "success_pairs"):
        before, after = (
            [entry | {"adjusted_p_value": None} for entry in summary[name] if "random" not in entry.values()]
            for summary in (pair, three)
        )
        assert before == after


def test_a_pair_is_compared_on_the_instances_that_both_ran(command):
    done = command(f"experiment=analyze input={CASES}/16_unequal_instances.csv", to="o")
    (pair,) = done.summary["ert_pairs"]
    assert (pair["instances"], pair["figure_a"], pair["figure_b"], pair["better"]) == (20, 109.5, 209.5, "A")
    assert not done.summary["disagreements"] and "A beats B" in opening(done) and "20 that both ran" in opening(done)


def test_a_large_offset_does_not_let_near_misses_pass():
    pool = gw.read_pool(CASES / "18_offset.txt")
    runs = gw.compare([RHC(), Random()], pool, repeats=20, budget=5000).runs
    assert np.array_equal(runs["solved"], runs["best"] == 9_999_999_960) and runs["solved"].sum() == 20


@pytest.mark.parametrize("name", ["18_large_constant.txt", "18_penalty.txt"])
def test_weights_that_would_be_lost_are_refused(command, name):
    done = command(f"experiment=compare problem=files problem.path={CASES / name} algorithms=[rhc,random]")
    assert done.status == 1 and "too wide a range" in done.err


def test_rounding_noise_among_the_weights_is_no_fault():
    assert gw.Pool.from_terms([[1, 2, 3]], [[1.5, 2, 1e-17]], bits=2).optimum == -3.5


@pytest.mark.parametrize(("key", "message"), [("problem.optimum=3", "no string can pass 2"), ("target=3", "cannot be")])
def test_an_impossible_optimum_or_target_is_refused(command, key, message):
    Path("f.cnf").write_text("p cnf 20 2\n1 0\n2 0\n")
    done = command(f"experiment=compare problem=files problem.path=f.cnf algorithms=rhc {key}", to="o")
    assert done.status == 1 and message in done.err and not Path("o").exists()


def test_a_target_that_only_some_instances_allow_is_named(command):
    done = command("experiment=compare problem=nk problem.bits=20 algorithms=rhc budget=500 target=5.8", to="o")
    unreachable = int((gw.problems.NK(bits=20).pool(100).optimum < 5.8).sum())
    assert 0 < unreachable < 100 and f"No string reaches the target on {unreachable} instances" in done.text
