"""How everything is timed and shown."""

import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from gpu_walsh.devices import Device
from gpu_walsh.reports.console import show
from gpu_walsh.reports.elements import Paragraph, Table


def seconds(work: Callable[[], object], repeats: int = 3, patience: float = 1.0) -> float:
    """The median of `repeats` calls after one to warm up; fewer, once `patience` seconds are gone."""
    work()
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def side_by_side(works: Sequence[Callable[[], object]], rounds: int, repeats: int) -> list[float]:
    """Each one's median seconds. They take turns, so that a busy spell on a shared machine slows them all."""
    times = [[seconds(work, repeats) for work in works] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def finished(device: Device, work: Callable[[], object]) -> Callable[[], None]:
    """A GPU works behind the host's back, so wait for it."""

    def wait() -> None:
        with device.active():
            work()
            if device.name != "cpu":
                device.xp.cuda.runtime.deviceSynchronize()

    return wait


_MEASURED = """
import re, sys
from gpu_walsh.command.main import main
try:
    main()
finally:
    print("peak", re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
"""


def command(*arguments: str, folder: str | None = None) -> tuple[float, float]:
    """The wall seconds and peak megabytes of one gpu-walsh command."""
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", _MEASURED, *arguments], cwd=folder or scratch, capture_output=True, text=True
        )
        elapsed = time.perf_counter() - began
    if done.returncode:
        raise SystemExit(f"gpu-walsh {' '.join(arguments)} failed:\n{done.stderr}")
    return elapsed, int(done.stderr.split()[-1]) / 1024


def has_jax(device: Device) -> bool:
    """Whether JAX is installed, and runs on this kind of device."""
    return find_spec("jax") is not None and (device.name == "cpu" or import_module("jax").default_backend() == "gpu")


def millions(rate: float | None) -> str:
    return "–" if rate is None else f"{rate / 1e6:,.{0 if rate >= 1e8 else 1 if rate >= 1e7 else 2}f}"


def table(title: str, header: list[str], rows: Iterable[list[str]], names: int = 1) -> None:
    show([Table(title, header, list(rows), names)], width=120)


def describe_machine(device: Device) -> None:
    information = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", information.read_text()) if information.exists() else None
    show(
        [
            Paragraph(
                f"{device.description}; {model[1] if model else platform.machine()}; Python {platform.python_version()}"
            )
        ]
    )
