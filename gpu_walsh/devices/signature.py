"""Reads the kernels' declarations from their source, so that arguments are declared in one place.

A parameter's comment gives its shape. `// [runs, n]` is an array with a slice per run, and the kernel is
handed its own run's slice (its own element, if the type is not a pointer). `// [64]` is shared by all runs.
`// scratch[2, n]` is private working memory. An integer named like a dimension receives that dimension.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

_DTYPES = {"u8": "u1", "bool": "?", "i32": "i4", "u32": "u4", "i64": "i8", "u64": "u8", "double": "f8"}
_DECLARATION = re.compile(r"(?:(?:In|Out)<(\w+)>|(\w+)) (\w+)(?:[,;]? +// (scratch)?\[(.*)\])?")


@dataclass(frozen=True)
class Parameter:
    name: str
    ctype: str
    pointer: bool
    scratch: bool
    shape: tuple[str | int, ...]

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(_DTYPES[self.ctype])


class Signature:
    """The parameters of a kernel or a bundle, sorted by how each is passed."""

    def __init__(self, name: str, declarations: str) -> None:
        self.name = name
        self.parameters = [
            Parameter(
                name=parameter,
                ctype=element or plain,
                pointer=bool(element),
                scratch=bool(scratch),
                shape=tuple(int(size) if size.isdigit() else size for size in shape.split(", ") if size),
            )
            for element, plain, parameter, scratch, shape in _DECLARATION.findall(declarations)
        ]
        self.bundles = [p for p in self.parameters if p.ctype[0].isupper()]
        self.scratch = [p for p in self.parameters if p.scratch]
        self.arrays = [p for p in self.parameters if p.shape and not p.scratch]
        self.sliced = [p for p in self.arrays if p.shape[0] == "runs"]
        named = [size for p in self.arrays for size in p.shape[1:] if isinstance(size, str)]
        scalars = [p.name for p in self.parameters if not p.shape and p not in self.bundles]
        self.integers = [integer for integer in dict.fromkeys(scalars + named) if integer != "stream"]


@cache
def source(file: str) -> str:
    """A kernel file with its headers written in, each once."""
    seen: set[str] = set()

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = files("gpu_walsh.kernels").joinpath(name).read_text(encoding="utf-8").replace("#pragma once", "")
        return re.sub(r'#include "(.+)"', lambda match: expand(match[1]), text)

    return expand(file if "." in file else f"{file}.cu")


def kernel_files() -> list[str]:
    names = (path.name for path in files("gpu_walsh.kernels").iterdir())
    return sorted(name.removesuffix(".cu") for name in names if name.endswith(".cu"))


@cache
def kernels_in(file: str) -> dict[str, Signature]:
    found = re.findall(r"^KERNEL (\w+)\((.*?)^\) \{", source(file), re.DOTALL | re.MULTILINE)
    return {name: Signature(name, declarations) for name, declarations in found}


@cache
def bundle_named(name: str) -> Signature:
    pattern = re.compile(rf"^BUNDLE {name} \{{(.*?)^\}};", re.DOTALL | re.MULTILINE)
    return next(Signature(name, found[1]) for file in kernel_files() if (found := pattern.search(source(file))))
