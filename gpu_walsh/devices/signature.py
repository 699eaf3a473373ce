"""Reads the kernels' declarations from their source, so that arguments are declared in one place.

A parameter's comment gives its shape. `// [runs, n]` is an array with a slice per run, and the kernel is
handed its own run's slice (its own element, if the type is not a pointer). `// [64]` is shared by all runs.
`// scratch[2, n]` is private working memory. An integer named like a dimension receives that dimension.
Nothing else may stand in a declaration.
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from gpu_walsh.devices.sources import kernel_files, source

DTYPES = {"u8": "u1", "bool": "?", "i32": "i4", "u32": "u4", "i64": "i8", "u64": "u8", "double": "f8"}
_SHAPED = re.compile(r"(?:(?:In|Out)<(\w+)>|(\w+)) (\w+)[,;]? +// (scratch)?\[(\w+(?:, \w+)*)\]")
_PLAIN = re.compile(r"(int|i64|u64|[A-Z]\w+) (\w+)")


@dataclass(frozen=True)
class Parameter:
    name: str
    ctype: str
    pointer: bool = False
    scratch: bool = False
    shape: tuple[str | int, ...] = ()

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(DTYPES[self.ctype])


def _parameters(owner: str, line: str) -> list[Parameter]:
    if shaped := _SHAPED.fullmatch(line):
        element, plain, name, scratch, sizes = shaped.groups()
        shape = tuple(int(size) if size.isdigit() else size for size in sizes.split(", "))
        if (element or plain) in DTYPES and (element or (shape == ("runs",) and not scratch)):
            return [Parameter(name, element or plain, bool(element), bool(scratch), shape)]
    elif all(plains := [_PLAIN.fullmatch(each) for each in line.rstrip(",;").split(", ")]):
        return [Parameter(each[2], each[1]) for each in plains if each]
    raise SyntaxError(f"In the declaration of {owner}, {line!r} is neither an array with its shape, nor plain.")


class Signature:
    """The parameters of a kernel or a bundle, sorted by how each is passed."""

    def __init__(self, name: str, declarations: str) -> None:
        self.name = name
        self.parameters = [
            p for line in declarations.splitlines() if line.strip() for p in _parameters(name, line.strip())
        ]
        self.bundles = [p for p in self.parameters if p.ctype[0].isupper()]
        self.scratch = [p for p in self.parameters if p.scratch]
        self.arrays = [p for p in self.parameters if p.shape and not p.scratch]
        self.sliced = [p for p in self.arrays if p.shape[0] == "runs"]
        scalars = [p.name for p in self.parameters if not p.shape and p not in self.bundles]
        self.integers = [integer for integer in scalars if integer != "stream"]


@cache
def kernels_in(file: str) -> dict[str, Signature]:
    text = source(file)
    found = re.findall(r"^KERNEL (\w+)\((.*?)^\) \{", text, re.DOTALL | re.MULTILINE)
    if len(found) != len(re.findall(r"^KERNEL ", text, re.MULTILINE)):
        raise SyntaxError(f"In {file}, each KERNEL's parameters must end with ') {{' on a line of its own.")
    return {name: Signature(name, declarations) for name, declarations in found}


@cache
def bundle_named(name: str) -> Signature:
    pattern = re.compile(rf"^BUNDLE {name} \{{(.*?)^\}};", re.DOTALL | re.MULTILINE)
    return next(Signature(name, found[1]) for file in kernel_files() if (found := pattern.search(source(file))))
