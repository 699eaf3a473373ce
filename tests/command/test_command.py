import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import finish, numbers, spawn

import gpu_walsh as gw
from gpu_walsh import algorithms
from gpu_walsh.algorithms import VGA
from gpu_walsh.engine.algorithm import default_label

KEYS = {"algorithm", "generations", "mean", "sigma_of_means", "worst_case", "relative", "samples", "functions"}


@pytest.mark.slow
def test_the_main_job(command):
    done = command("functions=3600", to="out", figures=None)
    assert done.status == 0 and max(map(len, done.out.splitlines())) <= 80
    assert (
        done.text.startswith("After 150 generations on 3,600 functions")
        and "No algorithm is shown to beat random search" in done.text
    )
    assert "CPU" in done.err or "cuda" in done.err
    assert len(done.summary["characterization"]) == 7 * 4 and done.summary["characterization"][0].keys() >= KEYS
    assert {path.name for path in Path("out/figures").iterdir()} == {
        "regret.png",
        "differences.png",
        "mean.png",
        "sigma_of_means.png",
        "worst_case.png",
    }

    (row,) = (e for e in done.summary["characterization"] if (e["algorithm"], e["generations"]) == ("vga", 30))
    best = gw.run(VGA(), gw.random_pool(3600), 1550).best
    assert row["mean"] == pytest.approx(best[: row["functions"]].mean())
    assert f"{row['mean'] / 1e6:.2f}" in done.out
    assert command("experiment=analyze input=out", to="again").summary == done.summary


@pytest.mark.slow
def test_results_do_not_depend_on_batch_threads_or_company(command):
    together = command("functions=200 algorithms=[sga,ega,vga] generations=20", to="a").summary
    alone = command("functions=200 algorithms=ega generations=20 batch=7 threads=1", to="b").summary
    assert [entry for entry in together["regret"] if entry["algorithm"] == "ega"] == alone["regret"]


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["characterize", "compare"])
@pytest.mark.parametrize("problem", ["walsh", "bounded problem.terms=200", "maxsat", "nk", "trap"])
def test_every_algorithm_runs_on_every_problem(command, experiment, problem):
    labels = sorted(default_label(getattr(algorithms, name)()) for name in algorithms.__all__)
    done = command(
        f"experiment={experiment} problem={problem} problem.bits=20 "
        f"functions=3 budget=2000 algorithms=[{','.join(labels)}]",
        to="o",
    )
    assert done.status == 0 and max(map(len, done.out.splitlines())) <= 80
    assert [entry["algorithm"] for entry in done.summary["problems"][0]["algorithms"]] == labels


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["functions=1 generations=0", "experiment=compare functions=1 budget=1 algorithms=[vga,rhc]"]
)
def test_the_smallest_experiments_give_plain_statements(command, line):
    done = command(line, to="o", figures=True)
    assert done.status == 0 and "cannot be told" in done.text and "nan" not in done.text.lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("functons=5", "no key functons here. Did you mean functions?"),
        ("+functons=5", "no key functons here. Did you mean functions?"),
        ("algorithms.vga.mutaton=0.1", "Did you mean mutation?"),
        ("+algorithms.vga.mutaton=0.1", "Did you mean mutation?"),
        ("algorithms=[sga] algorithms.vga.mutation=0.1", "vga is not among the algorithms"),
        ("+algorithms.mine.mutation=0.1", "needs a _target_"),
        ("+algorithms.mine._target_=absent.Thing", "cannot load absent.Thing"),
        ("algorithms=[vgaa]", "Did you mean vga?"),
        ("algorithms=vga,sga", "algorithms=[vga,sga]"),
        ("algorithms=[]", "Name from 1"),
        ("problem=sat", "Did you mean maxsat?"),
        ("+problem.bit=5", "Did you mean bits?"),
        ("algorithms.vga.population=0", "algorithms.vga: population must be a whole number from 1"),
        ("algorithms.cga.crossover=2", "algorithms.cga: crossover is a probability"),
        ("functions=0", "functions must be"),
        ("functions=1e12", "functions must be"),
        ("functions=many", "functions must be"),
        ("seed=-1", "seed must be"),
        ("generations=[3,x]", "generations must be"),
        ("problem.terms=1e6", "overflow"),
        ("problem=trap problem.bits=48", "try 45"),
        ("problem=files", "needs problem.path"),
        ("problem=files problem.path=absent", "No problem files"),
        ("device=gpu", "device must be"),
        ("export=[xls]", "no export called xls"),
        ("shards=2 shard=2", "shard (one less"),
        ("experiment=compare baseline=3", "needs a deadline"),
        ("experiment=analyze", "needs input"),
        ("experiment=analyze input=absent.csv", "does not exist"),
        ("functions", "Cannot read the argument functions"),
        ("seed=${absent}", "absent"),
        ("seed=1 -m functons=1,2", "Did you mean functions?"),
    ],
)
def test_bad_input_gets_a_short_error(command, line, message):
    done = command(line)
    assert done.status == 1 and message in done.err and done.err.startswith("Error: ")
    assert len(done.err.splitlines()) == 1 and len(done.err) < 300
    assert not list(Path().rglob("experiment.json"))


def test_cuda_never_falls_back(command, gpu):
    gpu.gpus = 0
    done = command("device=cuda")
    assert done.status == 1 and "cannot be used" in done.err and "device=cpu" in done.err


@pytest.mark.slow
def test_the_command_gives_the_same_numbers_on_cuda(command, gpu):
    line = "experiment=compare problem=trap problem.bits=10 algorithms=[p3,sga] functions=3 budget=300"
    on_gpu = command(line, "device=cuda", to="a")
    assert "(cuda:0)" in on_gpu.err and on_gpu.summary == command(line, "device=cpu", to="b").summary


@pytest.mark.slow
def test_a_missing_compiler_names_the_fix(tmp_path):
    status, output = finish(spawn("functions=5 device=cpu", tmp_path, CXX="no-such-compiler"))
    assert status == 1 and "no-such-compiler was not found. Install g++" in output and "Traceback" not in output


def test_help_and_statistics_need_none_of_the_engine(tmp_path):
    assert "experiment=compare" in finish(spawn("--help", tmp_path))[1]
    code = "import sys, gpu_walsh.stats, gpu_walsh.command.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"hydra", "gpu_walsh.devices", "matplotlib", "rich"} & set(loaded)


def test_gas_beat_random_search_on_nk(command):
    done = command("problem=nk functions=100 algorithms=[tga,vga,random]", to="o")
    assert "All the others beat random search" in done.text


@pytest.mark.slow
def test_p3_equals_fast_p3_and_beats_vga_on_traps(command):
    done = command("experiment=compare problem=trap problem.bits=50 algorithms=[p3,fast_p3,vga] budget=3e4", to="o")
    assert [entry["winner"] for entry in done.summary["win_rate"]] == [None, "fast_p3", "p3"]
    assert "fast_p3 beats vga (p < 0.001), but cannot be told from p3" in done.text


@pytest.mark.slow
def test_each_optimum_is_labelled_and_a_beaten_one_is_reported(command):
    Path("sat.cnf").write_text("p cnf 20 2\n1 0\n2 0\n")
    Path("unsat.cnf").write_text("p cnf 20 2\n1 0\n-1 0\n")
    line = "problem=files problem.path=*.cnf algorithms=random budget=100"

    def optima(*more, to):
        return command(line, *more, to=to).summary["problems"][0]["optima"]

    assert optima(to="a") == {"exact": 1, "best found": 1}
    assert optima("problem.optimum=satisfiable", to="b") == {"exact": 1, "stated": 1}
    assert (
        "beat the stated optimum on 1 instance, such as sat.cnf (stated 1, found 2)"
        in command(line, "problem.optimum=1", to="c").text
    )


@pytest.mark.slow
def test_exported_terms_are_the_same_problem(command):
    line = "experiment=compare algorithms=[vga,rhc] budget=500 functions=12"
    first = command(line, "export=terms", to="a").summary
    assert numbers(command(line, "problem=files", "problem.path=a/terms", to="b").summary, "effort") == numbers(
        first, "effort"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "content"), [("p3_maxsat", "p cnf 3 1\n1 0\n"), ("dsmga2_nk", "1 0 1\n0.5 0.7\n0.7\n0\n")]
)
def test_the_papers_configs_take_generated_instances_or_files(command, experiment, content):
    generated = command(f"experiment={experiment} functions=3 problem.bits=20", to="a").summary
    Path("f").write_text(content)
    from_file = command(f"experiment={experiment} problem.path=f", to="b").summary
    assert [each["effort"][0]["success_rate"] for each in (generated, from_file)] == [1, 1]
    assert from_file["problems"][0]["instances"] == 1


def test_a_users_deadline_counts_runs_that_reach_the_baseline(command):
    done = command(
        "experiment=compare problem=nk algorithms=vga budget=2000 functions=50 deadline=900 baseline=23", to="o"
    )
    best = gw.run(VGA(), gw.problems.NK().pool(50), 900).best
    assert 0 < done.summary["deadline"][0]["probability"] == pytest.approx(np.mean(best >= 23))


def test_a_config_that_a_built_in_would_hide_is_refused(command):
    Path("conf/algorithms").mkdir(parents=True)
    Path("conf/algorithms/vga.yaml").write_text("vga: {}")
    assert "Rename it" in command("--config-dir conf").err


@pytest.mark.slow
def test_nothing_is_claimed_about_a_baseline_beyond_the_target(command):
    line = "experiment=compare problem=nk algorithms=vga budget=2000 functions=50 target=21 deadline=2000 baseline=21.2"
    done = command(line, to="o")
    assert done.summary["deadline"][0]["probability"] is None and "past the data" in done.text
    assert "stopped at an easier target" in command("experiment=analyze input=o target=22").err
    assert command("experiment=analyze input=o target=20").status == 0


def test_preset_deadlines_stay_within_the_budget(command):
    summary = command(
        "experiment=compare problem=maxsat problem.bits=30 algorithms=[p3,rhc] budget=1500", to="o"
    ).summary
    assert not summary["skipped"] and len(summary["deadline_pairs"]) == 3
    chances = [[e["probability"] for e in summary["deadline"] if e["algorithm"] == name] for name in ("p3", "rhc")]
    assert all(own == sorted(own, reverse=True) for own in chances)


def test_a_users_problem_keeps_its_own_default_length(command):
    Path("own_length.py").write_text("from gpu_walsh.problems import OneMax\ndef make(bits=30): return OneMax(bits)")
    line = "problem._target_=own_length.make algorithms=rhc functions=1 budget=9"
    lengths = [
        command(line, *more, to=f"o{len(more)}").summary["problems"][0]["bits"] for more in ([], ["problem.bits=48"])
    ]
    assert lengths == [[30, 30], [48, 48]]
