"""Whose code is whose."""

import sysconfig
from functools import cache
from pathlib import Path

_INSTALLED = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib", "purelib", "platlib")]


@cache
def is_installed(file: str) -> bool:
    path = Path(file).resolve()
    return "site-packages" in path.parts or any(path.is_relative_to(folder) for folder in _INSTALLED)


def is_ours(module: str | None) -> bool:
    return str(module).split(".")[0] == "gpu_walsh"
