"""An algorithm's state as JSON and a list of arrays. Reading it back imports nothing and calls no constructor."""

import json
import sys
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array


class UnknownPart(Exception):
    """The state holds something that could not be made again from a file."""


def _class_named(name: str) -> type:
    module, _, path = name.partition(":")
    found = reduce(
        lambda holder, part: getattr(holder, "__dict__", {}).get(part), path.split("."), sys.modules.get(module)
    )
    if not isinstance(found, type) or not (is_dataclass(found) or issubclass(found, tuple | list)):
        raise UnknownPart(name)
    return found


def _name_of(kind: type) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    if _class_named(name) is not kind:
        raise UnknownPart(name)
    return name


def taken_apart(state: Any) -> tuple[str, list[Array]]:
    arrays: list[Array] = []

    def layout(part: Any) -> Any:
        if getattr(part, "ndim", 0):
            arrays.append(part)
            return ["array", len(arrays) - 1]
        if part is None or type(part) in (bool, int, float, str):
            return ["plain", part]
        if hasattr(part, "dtype") and part.dtype.kind in "biuf":
            return ["number", part.dtype.str, part.item()]
        if isinstance(part, dict):
            return ["dict", [[layout(key), layout(item)] for key, item in part.items()]]
        if isinstance(part, tuple | list):
            return ["sequence", _name_of(type(part)), [layout(item) for item in part]]
        if is_dataclass(part) and set(getattr(part, "__dict__", ())) <= {field.name for field in fields(part)}:
            return ["dataclass", _name_of(type(part)), {f.name: layout(getattr(part, f.name)) for f in fields(part)}]
        raise UnknownPart(type(part).__name__)

    return json.dumps(layout(state)), arrays


def put_together(layout: str, arrays: list[Array]) -> Any:
    def part(described: Any) -> Any:
        match described:
            case ["array", place]:
                return arrays[place]
            case ["plain", value]:
                return value
            case ["number", dtype, value]:
                return np.dtype(dtype).type(value)
            case ["dict", pairs]:
                return {part(key): part(item) for key, item in pairs}
            case ["sequence", name, items]:
                kind, made = _class_named(name), [part(item) for item in items]
                return tuple.__new__(kind, made) if issubclass(kind, tuple) else made
            case ["dataclass", name, values]:
                blank: Any = object.__new__(_class_named(name))
                for field in fields(blank):
                    object.__setattr__(blank, field.name, part(values[field.name]))
                return blank
        raise UnknownPart(str(described)[:40])

    return part(json.loads(layout))
