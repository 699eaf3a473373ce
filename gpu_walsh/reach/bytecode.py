"""What a function's bytecode does, and which names it uses."""

import dis
import hashlib
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

import numpy as np

_IGNORED = ("NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN")  # They come and go with the layout of the text.


class Summary(NamedTuple):
    digest: str
    globals: list[str]
    words: list[str]
    """The attributes that it may use, and its strings."""
    imports: list[str]
    strings: list[str]


@lru_cache(4096)
def summary_of(code: CodeType) -> Summary:
    """With the functions that are defined inside it. Line numbers and docstrings are left out."""
    every = list(dis.get_instructions(code))
    kept = [each for each in every if each.opname not in _IGNORED]
    offsets = np.array([each.offset for each in kept])
    steps, globals_, words, imports = list[object](), list[str](), list(code.co_names), list[str]()
    strings = list[str]()
    for place, each in enumerate(kept):
        value = each.argval
        if each.opcode in dis.hasjrel:
            value = int(np.searchsorted(offsets, value))
        elif each.opname == "KW_NAMES" and each.arg is not None:
            value = code.co_consts[each.arg]
        elif isinstance(value, CodeType):
            inner = summary_of(value)
            value, globals_, words = inner.digest, globals_ + inner.globals, words + inner.words
            imports, strings = imports + inner.imports, strings + inner.strings
        elif each.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            globals_.append(value)
        elif each.opname == "IMPORT_NAME":
            module, names = "." * kept[place - 2].argval + value, kept[place - 1].argval
            imports += [module, *(f"{module.removesuffix('.')}.{name}" for name in names or ())]
        elif each.opname == "LOAD_CONST":
            strings += [word for word in (value if type(value) is tuple else [value]) if type(word) is str]
        steps.append((each.opname, sorted(map(repr, value)) if isinstance(value, frozenset) else value))
    return Summary(hashlib.sha256(repr(steps).encode()).hexdigest(), globals_, words + strings, imports, strings)
