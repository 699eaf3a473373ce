import os
import sys
from pathlib import Path

import pytest
from emulation import fake_cupy
from hypothesis import settings

from gpu_walsh import devices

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
    """Makes device="cuda" work, on the stand-in for CuPy. Returns the stand-in's settings and counters."""
    if sys.platform != "linux":
        pytest.skip("the fibers are written for Linux")
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    for name, value in {"backwards": False, "gpus": 2, "launched": set(), "reads": 0, "largest": 2**40}.items():
        monkeypatch.setattr(fake_cupy.state, name, value)
    devices._cuda.cache_clear()
    yield fake_cupy.state
    devices._cuda.cache_clear()
