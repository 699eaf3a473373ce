import json
import os
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from simulation.gpu import simulator

from gpu_walsh.command.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["COLUMNS"] = "80"


@pytest.fixture
def shared_data():
    """Public problem files and logs, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return folder


@pytest.fixture
def gpu(monkeypatch):
    """Makes device="cuda" work, on the simulator, and fails the test on a race. Gives the settings and counters."""
    if sys.platform != "linux":
        pytest.skip("CUDA's libraries are installed only on Linux")
    made = simulator()
    made.gpus, made.backwards, made.driver_error, made.largest = 2, False, 0, 2**31
    made.launches = made.reads = made.instructions = 0
    yield made
    made.gpus = 0
    assert made.take_faults() == []


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs gpu-walsh in this process, in an empty folder, into the results folder `to`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line, *more, to=None, figures=False):
        arguments = [*line.split(), *more]
        arguments += [f"hydra.{'sweep' if '-m' in arguments else 'run'}.dir={to}"] * bool(to)
        monkeypatch.setattr(sys, "argv", ["gpu-walsh", *arguments, *["figures=false"] * (figures is False)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        summary = Path(to or "nowhere", "summary.json")
        numbers = json.loads(summary.read_text()) if summary.exists() else None
        full = " ".join(summary.with_name("report.txt").read_text().split()) if numbers else ""
        return SimpleNamespace(
            status=stopped.value.code, full=full, out=out, text=" ".join(out.split()), err=err, summary=numbers
        )

    return run


def pytest_configure(config):
    """A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)
