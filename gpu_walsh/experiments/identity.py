"""What an algorithm or a problem is, as JSON values, read from the object itself."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from gpu_walsh.experiments.code import digest_of, file_of, is_ours, users_files
from gpu_walsh.problems.problem import Problem, contents_digest
from gpu_walsh.store.key import Identity
from gpu_walsh.study.arena import Json

_DEEPEST = 12
_LONGEST = 200  # Characters of JSON. A longer value is written as its digest.


def _digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _attributes(thing: object) -> dict[str, object]:
    if is_dataclass(thing):
        return {field.name: getattr(thing, field.name, None) for field in fields(thing)}
    slots = [name for kind in type(thing).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__"]
    return {name: getattr(thing, name, None) for name in slots} | dict(getattr(thing, "__dict__", {}))


def _codes(code: CodeType) -> list[CodeType]:
    return [code, *(inner for each in code.co_consts if isinstance(each, CodeType) for inner in _codes(each))]


class _Reader:
    """Turns objects into JSON values, and notes the modules that their code comes from."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._definitions: set[int] = set()

    def value(self, thing: object, depth: int = 0) -> Json:
        inner = partial(self.value, depth=depth + 1)
        if isinstance(thing, np.generic):
            return inner(thing.item())
        if thing is None or type(thing) in (bool, int, str):
            return thing  # type: ignore[return-value]
        if isinstance(thing, float):
            return thing if math.isfinite(thing) else str(thing)
        if depth > _DEEPEST:
            return type(thing).__name__
        if isinstance(thing, np.ndarray) and thing.dtype != object:
            return f"{thing.dtype}{list(thing.shape)} {hashlib.sha256(thing.tobytes()).hexdigest()}"
        if isinstance(thing, Mapping):
            return {str(key): inner(item) for key, item in thing.items()}
        if isinstance(thing, list | tuple | np.ndarray):
            return [inner(item) for item in thing]
        if isinstance(thing, set | frozenset):
            return [*sorted(json.dumps(inner(item)) for item in thing)]
        if isinstance(thing, ModuleType):
            self.modules.add(thing.__name__)
            return thing.__name__
        if isinstance(thing, type | FunctionType):
            return self.definition(thing, depth)
        if isinstance(thing, MethodType):
            return inner([thing.__func__, thing.__self__])
        if isinstance(thing, partial):
            return inner([thing.func, thing.args, thing.keywords])
        if isinstance(thing, staticmethod | classmethod | property):
            return inner(thing.fget if isinstance(thing, property) else thing.__func__)
        if attributes := _attributes(thing):
            return [self.definition(type(thing), depth), inner(attributes)]
        return [self.definition(type(thing), depth), re.sub(r"0x[0-9A-Fa-f]{6,}", "", repr(thing))]

    def definition(self, thing: type | FunctionType, depth: int = 0) -> Json:
        """What a module defines goes by its name, and the module's file is digested. What a script or a notebook
        defines goes by its code and by the globals that this uses."""
        inner, name = partial(self.value, depth=depth + 1), thing.__qualname__
        if id(thing) in self._definitions or is_ours(thing.__module__ or "builtins"):
            return name
        self._definitions.add(id(thing))
        self.modules.add(thing.__module__)
        if file_of(thing.__module__) and "<" not in name:
            return name
        if isinstance(thing, type):
            members = {
                key: item for key, item in vars(thing).items() if key[:2] != "__" or isinstance(item, FunctionType)
            }
            return inner([name, thing.__bases__, {key: item for key, item in members.items() if key != "_abc_impl"}])
        codes = _codes(thing.__code__)
        names = [each for code in codes for each in code.co_names]
        self.modules.update(each for each in names if each not in thing.__globals__)  # Those that it may import.
        constants = [each for code in codes for each in code.co_consts if not isinstance(each, CodeType)]
        used = {each: thing.__globals__[each] for each in names if each in thing.__globals__}
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        instructions = [code.co_code.hex() for code in codes]
        return inner([instructions, names, constants, used, closure, thing.__defaults__, thing.__kwdefaults__])


def _parameters(thing: object, reader: _Reader) -> Identity:
    described = getattr(thing, "described", None)
    given = described() if callable(described) else _attributes(thing)
    values = {name: reader.value(value) for name, value in given.items()}
    return {name: value if len(json.dumps(value)) <= _LONGEST else _digest(value) for name, value in values.items()}


def parameters_of(thing: object) -> Identity:
    return _parameters(thing, _Reader())


def _own_classes(thing: object) -> list[type]:
    return [kind for kind in type(thing).__mro__ if not is_ours(kind.__module__)]


def source_digest(thing: object) -> str | None:
    """Of the files that define the user's own classes behind an object."""
    files = [path for kind in _own_classes(thing) if (path := file_of(kind.__module__))]
    return digest_of(files) if files else None


def _with_code(thing: object) -> Identity:
    reader, classes = _Reader(), _own_classes(thing)
    identity = _parameters(thing, reader)
    definitions = [reader.definition(kind) for kind in classes]
    defining: set[Path | None] = {path.resolve() for kind in classes if (path := file_of(kind.__module__))}
    files = users_files(reader.modules, [kind.__module__.split(".")[0] for kind in classes])
    imported = [files[name] for name in sorted(files) if files[name] not in defining]
    if classes:
        identity["source"] = source_digest(thing) or _digest(definitions)
    if classes or imported:
        identity["imports"] = _digest([digest_of(imported), definitions if defining else None])
    return identity


def algorithm_identity(algorithm: object) -> Identity:
    return {"class": type(algorithm).__qualname__, **_with_code(algorithm)}


def problem_identity(problem: Problem, seed: int) -> Identity:
    """A user's problem may read data of its own, so its first instance counts too."""
    identity: Identity = {"family": problem.family, **_with_code(problem)}
    if _own_classes(problem):
        identity["contents"] = contents_digest(problem.pool(1, seed, 0))
    return identity


def title_of(problem: Problem) -> str:
    if title := getattr(problem, "title", None):
        return str(title)
    shown = {key: value for key, value in parameters_of(problem).items() if value and len(str(value)) <= 24}
    return " ".join([problem.family, *(f"{key}={value}" for key, value in shown.items())])


def made_from(algorithm: object, stored: Identity) -> bool:
    """Whether a format 1 folder means this algorithm. That format kept the config, and a digest of the source."""
    arguments = {key: value for key, value in stored.items() if key not in ("_target_", "source")}
    same_class = str(stored.get("_target_")).rpartition(".")[2] == type(algorithm).__name__
    if not same_class or stored.get("source") != source_digest(algorithm):
        return False
    try:
        return parameters_of(type(algorithm)(**arguments)) == parameters_of(algorithm)
    except Exception:
        return False
