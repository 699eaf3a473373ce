"""Work survives kills and full disks, and no folder is overwritten."""

import errno
import json
import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from helpers import contents, finish, records, spawn

from gpu_walsh.experiments import blocks, intake

SMALL = "functions=60 generations=5 algorithms=[vga,rhc] batch=7"


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing(tmp_path):
    line = (
        "experiment=compare problem=nk problem.bits=30 algorithms=[vga,p3] "
        "functions=600 budget=1500 batch=4 figures=false"
    )
    assert finish(spawn(line, tmp_path, "hydra.run.dir=whole"))[0] == 0
    rng, stored = random.Random(0), tmp_path / "killed" / "records"
    for kill in range(10):
        before, process = len(list(stored.glob("*.npz"))), spawn(line, tmp_path, "hydra.run.dir=killed")
        while process.poll() is None and len(list(stored.glob("*.npz"))) == before:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.04))
        process.send_signal(signal.SIGKILL if kill else signal.SIGINT)
        status, output = finish(process)
        assert kill or (status == 130 and "To resume" in output and "Traceback" not in output)
    status, output = finish(spawn(line, tmp_path, "hydra.run.dir=killed", "batch=50"))
    assert status == 0 and "in the folder already" in output
    assert records(tmp_path / "killed") == records(tmp_path / "whole")
    assert (tmp_path / "killed/summary.json").read_text() == (tmp_path / "whole/summary.json").read_text()


@pytest.mark.slow
def test_a_full_disk_then_a_damaged_batch_then_a_resume(command, monkeypatch):
    monkeypatch.setattr(intake, "_MOST_RECORDS", 0)
    save, calls = np.savez, iter(range(5))

    def until_full(file, **arrays):
        if next(calls, None) is None:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(file, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", until_full)
        stopped = command(SMALL, to="o")
    assert stopped.status == 1 and "No space left" in stopped.err and len(list(Path("o/records").iterdir())) == 5
    assert "has not finished" in command("experiment=analyze input=o").err
    max(Path("o/records").iterdir()).write_bytes(b"")
    assert command(SMALL, to="o").summary == command(SMALL, to="whole").summary
    assert records("o") == records("whole")


def test_the_pool_made_in_blocks_gives_the_same_records(command, monkeypatch):
    command(SMALL, to="whole")
    monkeypatch.setattr(blocks, "_BLOCK_NUMBERS", 1000)
    command(SMALL, to="blocks")
    assert records("blocks") == records("whole")


@pytest.mark.slow
@pytest.mark.parametrize(
    "other",
    [f"{SMALL} seed=1", f"{SMALL} algorithms.vga.mutation=0.1", "experiment=analyze input=o", f"-m {SMALL} seed=0,1"],
)
def test_a_different_experiment_is_never_overwritten(command, other):
    command(SMALL, to="o")
    before, refused = contents("o"), command(other, to="o")
    assert refused.status == 1 and "Nothing in it was changed" in refused.err and contents("o") == before


def test_a_changed_problem_file_is_a_different_experiment(command):
    Path("f.cnf").write_text("p cnf 2 1\n1 0\n")
    assert command("problem=files problem.path=f.cnf budget=50", to="o").status == 0
    Path("f.cnf").write_text("p cnf 2 1\n-1 0\n")
    assert "differs in problem.contents" in command("problem=files problem.path=f.cnf budget=50", to="o").err


def test_a_users_own_files_and_a_busy_folder_are_left_alone(command):
    Path("runs.csv").write_text("mine")
    assert (
        "already holds runs.csv" in command(SMALL, "export=csv", to=".").err and Path("runs.csv").read_text() == "mine"
    )
    with FileLock("busy/.lock"):
        assert "Another command is writing" in command(SMALL, to="busy").err


@pytest.mark.slow
def test_jobs_that_start_together_on_an_empty_cache(tmp_path):
    processes = [
        spawn(
            "functions=20 algorithms=random figures=false device=cpu", tmp_path, GPU_WALSH_CACHE=str(tmp_path / "cache")
        )
        for _ in range(8)
    ]
    assert [finish(process)[0] for process in processes] == [0] * 8
    assert len({path.read_text() for path in tmp_path.glob("outputs/*/summary.json")}) == 1
    assert len(list(tmp_path.glob("outputs/*"))) == 8 and len(list(tmp_path.glob("cache/*"))) == 5


@pytest.mark.slow
def test_stored_results_never_run_code_and_name_their_format(command):
    command(SMALL, to="o")
    with np.load(path := max(Path("o/records").iterdir())) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {"value": np.array([print], object)})
    assert f"{path.name} is damaged" in command("experiment=analyze input=o").err
    manifest = Path("o/experiment.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "Upgrade gpu-walsh" in command("experiment=analyze input=o").err
