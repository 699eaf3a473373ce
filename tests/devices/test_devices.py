import os
import platform
import subprocess
import sys
from pathlib import Path

import agreement
import numpy as np
import pytest

from gpu_walsh.devices import get_device
from gpu_walsh.devices.base import TensorError
from gpu_walsh.devices.compiler import build


def cpu_has(flag):
    information = Path("/proc/cpuinfo")
    return information.exists() and flag in information.read_text().split()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "flag"), [("native", "sse2"), ("skylake-avx512", "avx512bw"), ("haswell", "avx2"), ("x86-64", "sse2")]
)
def test_each_instruction_set_gives_the_same_results_and_stays_within_its_arrays(target, flag):
    if not cpu_has(flag):
        pytest.skip(f"needs Linux on an x86 CPU with {flag}")
    environment = os.environ | {"GPU_WALSH_MARCH": target, "PYTHONPATH": str(Path(__file__).parents[1])}
    found = subprocess.check_output([sys.executable, "-m", "simulation.fenced"], env=environment)
    assert found.decode().strip() == agreement.digest()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 targets")
def test_the_cache_tells_sources_and_instruction_sets_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_WALSH_CACHE", str(tmp_path))
    first = build("f", "int a;")
    made = first.stat().st_mtime_ns
    assert build("f", "int a;") == first and first.stat().st_mtime_ns == made
    other = build("f", "int b;")
    monkeypatch.setenv("GPU_WALSH_MARCH", "x86-64")
    assert {first, other, build("f", "int a;")} == set(tmp_path.iterdir()) and len(set(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("fitness", "message"),
    [
        (np.zeros((2, 4), np.int32), "not int32"),
        (np.zeros((2, 4, 1), np.int64), r"int64\[runs, n\]"),
        (np.zeros((3, 4), np.int64), r"\[3, 4\], not uint32\[2, 4\]"),
        (np.zeros((2, 8), np.int64)[:, ::2], "contiguous"),
        ([[0] * 4] * 2, "not builtins.list"),
    ],
)
def test_the_launcher_checks_type_shape_and_layout(fitness, message):
    with pytest.raises(TensorError, match=message):
        get_device("cpu").launch("select", "proportional_weights", fitness=fitness, weights=np.zeros((2, 4), np.uint32))
