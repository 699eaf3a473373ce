"""Kernel source by name: the package's files, and texts that are generated."""

import hashlib
import re
from functools import cache
from importlib.resources import files

_generated: dict[str, str] = {}


def define(kind: str, text: str) -> str:
    """Gives the name under which this text is a file like any other. Equal texts get one name, and compile once."""
    name = f"{kind}_{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    _generated[f"{name}.cu"] = text
    return name


@cache
def _text(name: str) -> str:
    if name in _generated:
        return _generated[name]
    return files("gpu_walsh.kernels").joinpath(name).read_text(encoding="utf-8").replace("#pragma once", "")


@cache
def source(file: str) -> str:
    """A kernel file with its headers written in, each once."""
    seen: set[str] = set()

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        return re.sub(r'#include "(.+)"', lambda match: expand(match[1]), _text(name))

    return expand(file if "." in file else f"{file}.cu")


def kernel_files() -> list[str]:
    names = (path.name for path in files("gpu_walsh.kernels").iterdir())
    return sorted(name.removesuffix(".cu") for name in names if name.endswith(".cu"))
