"""What an algorithm or a problem is, as JSON values, read from the object itself."""

import hashlib
import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from gpu_walsh.data.arena import Json
from gpu_walsh.engine.algorithm import is_built_in
from gpu_walsh.problems.c_source import without_layout
from gpu_walsh.problems.problem import Fixed, Problem, contents_digest
from gpu_walsh.reach import attributes_of, functions_of, is_ours, reached, watch_files
from gpu_walsh.store.key import CODE, PYTHON, Code, Identity

_DEEPEST = 12  # For what reports show. The code's digests have no such limit.
_LONGEST = 200  # Characters of JSON. A longer value is written as its digest.


def _digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def attributes(thing: object) -> dict[str, object]:
    if is_dataclass(thing):
        return {field.name: getattr(thing, field.name, None) for field in fields(thing)}
    return attributes_of(thing)


def _as_json(thing: object, depth: int = 0) -> Json:
    """Functions and classes go by their names."""
    inner, kind = partial(_as_json, depth=depth + 1), type(thing)
    if isinstance(thing, np.generic):
        return inner(thing.item())
    if thing is None or kind in (bool, int, str):
        return thing  # type: ignore[return-value]
    if isinstance(thing, float):
        return thing if math.isfinite(thing) else str(thing)
    if depth > _DEEPEST:
        return kind.__name__
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        return f"{thing.dtype}{list(thing.shape)} {hashlib.sha256(thing.tobytes()).hexdigest()}"
    if isinstance(thing, Mapping):
        return {str(key): inner(item) for key, item in thing.items()}
    if isinstance(thing, list | tuple | np.ndarray):
        return [inner(item) for item in thing]
    if isinstance(thing, set | frozenset):
        return [*sorted(json.dumps(inner(item)) for item in thing)]
    if isinstance(thing, ModuleType | type | FunctionType | MethodType):
        return getattr(thing, "__qualname__", thing.__name__)
    if is_dataclass(thing) or hasattr(thing, "step") or hasattr(thing, "optimize"):
        return [kind.__qualname__, inner(attributes(thing))]
    text = re.sub(r" at 0x[0-9A-Fa-f]+", "", repr(thing))
    return f"{text if len(text) < _LONGEST // 2 else kind.__qualname__} {_digest({**reached([thing])})[:12]}"


def parameters_of(thing: object) -> Identity:
    described = getattr(thing, "described", None)
    given = described() if callable(described) else attributes(thing)
    values = {name: _as_json(value) for name, value in given.items()}
    return {name: value if len(json.dumps(value)) <= _LONGEST else _digest(value) for name, value in values.items()}


def is_users_problem(problem: Problem) -> bool:
    """Whether a user's code makes its instances."""
    return not is_ours(type(problem).__module__)


def _users_code(thing: object) -> object | None:
    """The function of a problem that has one, or else the thing itself. None for what is ours."""
    if isinstance(thing, Fixed) and thing.whole.formula:
        thing = thing.whole.formula.function or thing
    return None if is_built_in(thing) and not callable(thing) else thing


def code_of(thing: object) -> Code:
    """The digests of all that a user's algorithm or problem reaches. Ours have none."""
    if isinstance(thing, Fixed) and (formula := thing.whole.formula) and formula.source:
        return {"the C source": _digest(without_layout(formula.source))[:12]}
    if (own := _users_code(thing)) is None:
        return {}
    watch_files()
    return {PYTHON: sys.implementation.cache_tag, **reached(own, items=True)}


def functions_in(thing: object) -> set[CodeType]:
    """The user's own, in an algorithm or a problem."""
    return set() if (own := _users_code(thing)) is None else functions_of(own)


def target_of(algorithm: object) -> str:
    """Its class, as a config names it."""
    kind = type(algorithm)
    return f"{'gpu_walsh.algorithms' if is_ours(kind.__module__) else kind.__module__}.{kind.__qualname__}"


def _with_code(identity: Identity, thing: object) -> Identity:
    return identity | {CODE: dict(code)} if (code := code_of(thing)) else identity


def algorithm_identity(algorithm: object) -> Identity:
    identity: Identity = {"class": type(algorithm).__qualname__, **parameters_of(algorithm)}
    if (revision := getattr(algorithm, "revision", 1)) != 1:
        identity["revision"] = _as_json(revision)
    return _with_code(identity, algorithm)


def problem_identity(problem: Problem) -> Identity:
    """A user's problem may read data of its own, so one of its instances counts too."""
    identity: Identity = {"family": problem.family, **parameters_of(problem)}
    if is_users_problem(problem):
        identity["contents"] = contents_digest(problem.pool(1, 0, 0))
    return _with_code(identity, problem)


def title_of(problem: Problem) -> str:
    if problem.title:
        return str(problem.title)
    shown = {key: value for key, value in parameters_of(problem).items() if value and len(str(value)) <= 24}
    return " ".join([problem.family, *(f"{key}={value}" for key, value in shown.items())])


def made_from(algorithm: object, stored: Identity) -> bool:
    """Whether a format 1 folder means this algorithm, as far as its config shows."""
    arguments = {key: value for key, value in stored.items() if key not in ("_target_", "source")}
    if str(stored.get("_target_")).rpartition(".")[2] != type(algorithm).__name__:
        return False
    try:
        return parameters_of(type(algorithm)(**arguments)) == parameters_of(algorithm)
    except Exception:
        return False
