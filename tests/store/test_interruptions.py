"""Kills, Ctrl-C, clusters and closed pipes."""

import errno
import fcntl
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import contents, finish, records, same_runs, spawn

import gpu_walsh as gw
from gpu_walsh import algorithms
from gpu_walsh.engine import driver
from gpu_walsh.experiments import running
from gpu_walsh.problems import NK, MaxSat
from gpu_walsh.store.folder import FolderStore

# The command, saving the state of its runs as often as it can.
EAGER = "from gpu_walsh.engine import driver as d; d.SECONDS_BETWEEN_SAVES = 0.02; d._WORK_PER_SAVE = 0; "
EAGER += "from gpu_walsh.command.main import main; main()"
ENDLESS = "experiment=compare problem=maxsat problem.bits=2000 algorithms=[vga] functions=1 pilots=0 budget=1e11"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def processes_in(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (path / "cwd").resolve(strict=True) == folder.resolve():
                found.append((int(path.name), (path / "cmdline").read_text()))
    return found


@pytest.mark.slow
def test_kills_in_the_middle_of_long_runs_resume_to_the_unbroken_result(tmp_path):
    line = "experiment=compare problem=maxsat problem.bits=300 algorithms=[p3] functions=3 pilots=0 budget=1.2e6"
    line += " figures=false"
    unbroken = spawn(line, tmp_path, "hydra.run.dir=whole")
    rng, stored = random.Random(0), tmp_path / "killed/records"

    def saves():
        with suppress(OSError):
            return {path.stat().st_mtime_ns for path in stored.glob("state-*.npz")}
        return set()

    for kill in range(20):
        arguments = [*line.split(), "hydra.run.dir=killed", f"batch={1 + kill % 3}"]
        before, process = saves(), subprocess.Popen([sys.executable, "-c", EAGER, *arguments], cwd=tmp_path)
        wait_for(lambda: saves() - before or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        assert process.wait() == -signal.SIGKILL or kill > 5
    assert finish(spawn(line, tmp_path, "hydra.run.dir=killed"))[0] == finish(unbroken)[0] == 0
    assert records(tmp_path / "killed") == records(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in algorithms.__all__ if name != "FastP3"])
def test_every_algorithm_goes_on_from_its_saved_state(tmp_path, monkeypatch, name):
    monkeypatch.setattr(driver, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(driver, "_WORK_PER_SAVE", 0)
    algorithm, save, saves = getattr(algorithms, name)(), FolderStore.save_snapshot, []

    def job(**more):
        return gw.characterize(algorithm, NK(bits=70), functions=5, budget=60_000, figures=False, **more)

    def then_stop(self, snapshot):
        save(self, snapshot)
        saves.append(snapshot)
        if len(saves) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FolderStore, "save_snapshot", then_stop)
        job(folder=tmp_path)
    whole = job()
    monkeypatch.setattr(type(algorithm), "start", None)  # No run may begin again, and so none is checked.
    monkeypatch.setattr(running, "verify", lambda *_: None)
    resumed = job(folder=tmp_path, batch=2)
    assert same_runs(*(next(iter(each.datasets[0].traces.values())) for each in (resumed, whole)))
    assert not list(tmp_path.glob("records/state-*"))


class Fragile:
    started = 0

    def optimize(self, f):
        Fragile.started += 1
        if Fragile.started == 4:
            raise RuntimeError("the fourth run fails")
        f([0] * f.bits)


def test_an_outside_optimiser_loses_only_its_current_run(tmp_path):
    with pytest.raises(gw.InputError, match="fourth run"):
        gw.characterize(Fragile(), MaxSat(), functions=4, threads=1, folder=tmp_path)
    gw.characterize(Fragile(), MaxSat(), functions=4, threads=1, folder=tmp_path, figures=False)
    assert Fragile.started == 5


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_kernel(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import pathlib, time\nclass Stuck:\n    step = None\n"
        "    def start(self, batch):\n        pathlib.Path('began').touch()\n        time.sleep(1e6)\n"
    )
    process = spawn("algorithms=[] +algorithms.stuck._target_=stuck.Stuck functions=1", tmp_path)
    wait_for((tmp_path / "began").exists)
    process.send_signal(signal.SIGINT)
    status, output = finish(process)
    assert status == 130 and "To resume" in output and "Traceback" not in output


@pytest.mark.slow
def test_a_failed_command_changes_nothing(command):
    line = "-m problem=nk functions=5 generations=2 algorithms=[vga] seed=0,1"
    command(line, to="s")
    before = contents("s")
    Path("broken.py").write_text("class Broken:\n    start = step = None\n")
    for change in ("device=cuda:99", "+algorithms.broken._target_=broken.Broken", "algorithms.vga.mutation=0.3"):
        assert command(line, change, to="s").status == 1 and contents("s") == before


@pytest.mark.slow
def test_a_new_analysis_leaves_no_old_export(command):
    line = "experiment=compare problem=nk problem.bits=10 functions=5 budget=99 algorithms=[vga]"
    command(line, "export=[latex,ioh]", to="o", figures=True)
    command(line, to="o")
    assert Path("o/tables.tex").exists()
    command(line, "total_budget=1e4", to="o")
    assert not any(Path("o", name).exists() for name in ("tables.tex", "ioh", "figures"))


@pytest.mark.slow
@pytest.mark.parametrize("redirection", ["2>&1 | head -1", ">&-", ">&- 2>&-", "| true"])
def test_a_reader_who_leaves_loses_no_file(tmp_path, redirection):
    program = Path(sys.executable).with_name("gpu-walsh")
    line = f"set -o pipefail; {program} functions=9 algorithms=vga figures=false hydra.run.dir=o {redirection}"
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "rror" not in done.stderr and (tmp_path / "o/report.txt").exists()


@pytest.mark.slow
def test_a_job_that_is_pre_empted_finishes(tmp_path):
    (tmp_path / "once.py").write_text(
        "import os, pathlib, signal, time\nclass Once:\n    def optimize(self, f):\n"
        "        if not os.path.exists('sent'):\n            pathlib.Path('sent').touch()\n"
        "            os.kill(os.getpid(), signal.SIGUSR2)\n            time.sleep(0.5)\n        f([0] * f.bits)\n"
    )
    line = "-m hydra/launcher=submitit_local algorithms=[] +algorithms.once._target_=once.Once functions=2 seed=0"
    status, output = finish(spawn(line, tmp_path, "hydra.sweep.dir=s"))
    logs = "".join(path.read_text() for path in (tmp_path / "s").rglob("*.out"))
    assert status == 0 and "preempted" in logs and "After 150 generations" in output


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["launcher=joblib", "hydra/launcher=submitit_local"])
def test_workers_end_with_their_sweep(tmp_path, launcher):
    process = spawn(f"-m {ENDLESS} seed=0,1 {launcher} hydra.sweep.dir=s", tmp_path)
    try:
        wait_for(lambda: len(list(tmp_path.glob("s/*/.lock"))) == 2)
        process.kill()
        process.wait()
        wait_for(lambda: not processes_in(tmp_path), 30)
    finally:
        process.stdout.close()
        for number, _ in processes_in(tmp_path):
            os.kill(number, signal.SIGKILL)


@pytest.mark.parametrize("cause", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_with_no_locks(command, monkeypatch, cause):
    def refuse(*_):
        raise OSError(cause, os.strerror(cause))

    monkeypatch.setattr(fcntl, "flock", refuse)
    done = command("functions=5 algorithms=vga", to="o")
    assert done.status == 0 and "has no locks" in done.err and "Another command" not in done.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("problem=nk problem.bits=20000 algorithms=[vga,p3] functions=2", "p3 takes up to 16,384 bits"),
        ("functions=1e8 repeats=99", "memory holds about"),
        ("experiment=compare problem=nk problem.bits=5000 functions=1e6", "memory holds about"),
        ("-m seed=range(20000)", "up to 10,000 jobs"),
    ],
)
def test_what_cannot_finish_is_refused_before_it_begins(command, line, message):
    done = command(line, to="o")
    assert done.status == 1 and message in done.err and not Path("o").exists()


@pytest.mark.slow
def test_a_truncated_library_is_built_again(tmp_path):
    def run():
        return finish(spawn("functions=2 algorithms=random figures=false", tmp_path, GPU_WALSH_CACHE="cache"))[0]

    assert run() == 0
    for library in (tmp_path / "cache").iterdir():
        library.write_bytes(library.read_bytes()[:5000])
    assert run() == 0


@pytest.mark.slow
def test_a_sweep_folder_above_this_one_and_swept_files(command, monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    Path("a.cnf").write_text("p cnf 2 1\n1 0\n")
    Path("b.cnf").write_text("p cnf 2 1\n2 0\n")
    done = command("-m problem=files problem.path=a.cnf,b.cnf algorithms=rhc budget=50", to="../x")
    assert [each["group"] for each in done.summary["settings"]] == ["problem.path=a.cnf", "problem.path=b.cnf"]
