"""An algorithm's state as JSON and a list of arrays. Reading it back imports nothing and calls no constructor."""

import json
import sys
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.state import State, is_array, parts_of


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


def taken_apart(state: State) -> tuple[str, list[Array]]:
    arrays: dict[int, Array] = {}

    def layout(part: State) -> list[Any]:
        if is_array(part):
            arrays[id(part)] = part
            return ["array", list(arrays).index(id(part))]
        if part is None or type(part) in (bool, int, float, str):
            return ["plain", part]
        if isinstance(part, np.generic) and part.dtype.kind in "biuf":
            return ["number", part.dtype.str, part.item()]
        held = {key: layout(item) for key, item in (parts_of(part) or {}).items()}
        if type(part) is dict:
            return ["dict", [[layout(key), item] for key, item in held.items()]]
        if type(part) is list or isinstance(part, tuple):
            return ["sequence", _name_of(type(part)), list(held.values())]
        if is_dataclass(part):
            return ["dataclass", _name_of(type(part)), held]
        raise UnknownPart(type(part).__name__)

    return json.dumps(layout(state)), list(arrays.values())


def put_together(layout: str, arrays: list[Array]) -> State:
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
                if not {field.name for field in fields(blank)} <= values.keys():
                    raise UnknownPart(name)
                for key, item in values.items():
                    object.__setattr__(blank, key, part(item))
                return blank
        raise UnknownPart(str(described)[:40])

    return part(json.loads(layout))
