"""How a key is declared, and how values are held to the declaration."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self, TypeAlias, TypeVar

from gpu_walsh.errors import InputError

_Value = TypeVar("_Value")
Check: TypeAlias = Callable[[str, object], _Value]
"""From a key's name and a user's value to a value of the key's type. It raises InputError."""


class Kind(StrEnum):
    """The values of the key `experiment`."""

    CHARACTERIZE = "characterize"
    COMPARE = "compare"
    SCALE = "scale"
    TUNE = "tune"
    ANALYZE = "analyze"


@dataclass(frozen=True)
class Key:
    default: object
    check: Check[object]
    kinds: Collection[Kind]
    shown: Mapping[Kind, object]
    """Where a kind's config has something else in place of the default."""

    def default_for(self, kind: Kind) -> object:
        return self.shown.get(kind, self.default)


def key(default: _Value, check: Check[_Value], kinds: Collection[Kind], **shown: object) -> _Value:
    """A field that users can set. A default of None leaves the choice to the job."""
    declared = Key(default, check, kinds, {Kind(kind): value for kind, value in shown.items()})
    return field(default=default, metadata={Key: declared})


@dataclass(frozen=True)
class Options:
    @classmethod
    def keys(cls) -> dict[str, Key]:
        return {each.name: each.metadata[Key] for each in fields(cls) if Key in each.metadata}

    @classmethod
    def of(cls, kind: Kind, given: Mapping[str, object]) -> Self:
        """Its own keys among these, checked. One that this kind of experiment would not use is refused."""
        checked: dict[str, Any] = {}
        for name, declared in cls.keys().items():
            value = given.get(name, declared.default_for(kind))
            if value is not None or declared.default is not None:
                checked[name] = declared.check(name, value)
            if kind not in declared.kinds and checked.get(name) != declared.default:
                raise InputError(f"experiment={kind} does not use {name}. Leave it out.")
        return cls(**checked)

    def given(self, *names: str) -> list[str]:
        """Those of these keys that are not at their defaults."""
        return [name for name in names if vars(self)[name] != self.keys()[name].default]
