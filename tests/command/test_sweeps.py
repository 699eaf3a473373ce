import csv
import os
import shutil
from pathlib import Path

import pytest
from helpers import finish, records, spawn

from gpu_walsh.command import sharing

BASE = "problem=nk problem.bits=40 functions=40 generations=20 algorithms=[vga,random]"
SHARDED = "experiment=compare problem=bounded problem.terms=150 functions=31 budget=900 algorithms=[vga,rhc]"


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["hydra/launcher=basic", "launcher=joblib", "hydra/launcher=submitit_local"])
def test_a_sweep_equals_the_single_runs_and_outlives_a_failure(command, launcher):
    status, output = finish(
        spawn(f"-m {BASE} algorithms.vga.mutation=0.02,7,0.4 {launcher} hydra.sweep.dir=sweep", ".")
    )
    assert status == 1 and "Traceback" not in output
    assert "vga mutation=0.02 beats" in output and "mutation is a probability" in " ".join(output.split())
    for job, mutation in [(0, 0.02), (2, 0.4)]:
        command(f"{BASE} algorithms.vga.mutation={mutation}", to=f"single{job}")
        assert records(f"sweep/{job}") == records(f"single{job}")
    rows = list(csv.DictReader(Path("sweep/sweep.csv").read_text().splitlines()))
    assert [(row["algorithms.vga.mutation"], row["algorithm"], row["verdict"]) for row in rows] == [
        ("0.02", "random", "worse"),
        ("0.02", "vga", "best"),
        ("0.4", "random", "worse"),
        ("0.4", "vga", "worse"),
        ("7", "", "failed"),
    ]
    again = command("experiment=analyze input=sweep", to="again")
    assert again.status == 1
    assert all(
        Path("again", name).read_text() == Path("sweep", name).read_text() for name in ("summary.json", "sweep.csv")
    )


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "headline"), [("characterize", "regret"), ("compare", "ert")])
def test_seeds_are_pooled_and_problems_kept_apart(command, experiment, headline):
    line = f"-m experiment={experiment} problem=maxsat problem.bits=12,16 functions=20 budget=300 algorithms=vga"
    summary = command(line, "algorithms.vga.mutation=0.05,0.056", "seed=0,1", to="s").summary
    assert [(s["group"], s["seeds"], s["verdict"]) for s in summary["settings"]] == [
        (f"problem.bits={bits}", [0, 1], verdict)
        for bits in (12, 16)
        for verdict in ("best", "cannot be told from the best")
    ]
    first, second = summary["jobs"][:2]
    assert min(first[headline], second[headline]) < first[f"pooled_{headline}"] < max(first[headline], second[headline])
    assert command(line, "seed=0,1", to="s").status == 1  # A different sweep.
    assert command(line, "algorithms.vga.mutation=0.05,0.056", "seed=0,1", to="s").summary == summary


@pytest.mark.slow
def test_shards_merge_to_the_unsplit_result(command):
    whole = command(SHARDED, "export=csv", to="whole").summary
    assert whole["problems"][0]["optima"] == {"best found": 31}
    assert command(f"-m {SHARDED} export=csv shards=3 shard=range(3)", to="split").summary == whole
    assert Path("split/runs.csv").read_text() == Path("whole/runs.csv").read_text()

    for shard in (0, 2):
        shutil.copytree(f"split/{shard}", f"copies/{shard}")
    missing = command("experiment=analyze input=copies")
    assert missing.status == 1 and "lacks shard 1 of 3" in missing.err
    command(f"{SHARDED} shards=3 shard=1 seed=5", to="copies/1")
    assert "from a different config (seed), and was not merged" in command("experiment=analyze input=copies").err
    assert command("experiment=analyze input=[split/1,copies/2,copies/0]", to="merged").summary == whole


@pytest.mark.slow
def test_a_job_that_never_ended_is_listed(command):
    command(f"-m {BASE} seed=0,1,2", to="s")
    Path("s/jobs/2.json").unlink()
    done = command("experiment=analyze input=s")
    assert done.status == 1 and "Job 2: It did not finish" in done.text


def test_jobs_side_by_side_take_different_places(tmp_path):
    with sharing._turn(tmp_path, 2) as first:
        with sharing._turn(tmp_path, 2) as second:
            assert (first, second) == (0, 1)
        with sharing._turn(tmp_path, 2) as third:
            assert third == 1


@pytest.mark.parametrize("visible", [None, "2,3", ""])
def test_gpus_hidden_by_the_local_launcher_come_back(monkeypatch, visible):
    monkeypatch.setattr(os, "environ", {} if visible is None else {sharing.VISIBLE_GPUS: visible})
    sharing.prepare_workers()
    os.environ[sharing.VISIBLE_GPUS] = ""
    sharing._restore_gpus()
    assert os.environ.get(sharing.VISIBLE_GPUS) == visible


@pytest.mark.slow
def test_quitting_early_does_not_win_a_sweep(command):
    line = "-m experiment=compare problem=trap problem.bits=10 functions=200 algorithms=dsmga2 budget=1e5 pilots=0"
    best, other = command(line, "algorithms.dsmga2.population=1,30", to="s").summary["settings"]
    assert (best["parameters"], other["verdict"]) == ({"population": 30}, "worse") and other["success_rate"] < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["characterize", "compare"])
def test_a_sweep_on_one_instance_uses_its_repeats(command, experiment):
    line = f"-m experiment={experiment} problem=nk problem.bits=20 functions=1 repeats=40 algorithms=vga budget=2000"
    settings = command(line, "algorithms.vga.mutation=0.05,0.5", to="s").summary["settings"]
    assert [setting["verdict"] for setting in settings] == ["best", "worse"]


@pytest.mark.slow
def test_a_sweep_that_solves_nothing_has_no_best(command):
    done = command("-m experiment=compare problem=nk functions=3 budget=50 algorithms=vga,sga", to="s")
    assert "no run reached the optimum" in done.text and not done.summary["verdict"][0]["behind"]
