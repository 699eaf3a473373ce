"""Types for an algorithm's fields that carry their own checks."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Annotated, Any, TypeAlias, get_args, get_type_hints

from gpu_walsh.errors import real_number, whole_number

MAX_POPULATION = 65_536
AUTO = "auto"
"""A population that the experiment is to search for."""


@dataclass(frozen=True)
class Check:
    """From the algorithm, the field's name and the value given, to the value kept."""

    apply: Callable[[Any, str, object], object]


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == AUTO


def _probability(algorithm: Any, name: str, value: object) -> float:
    return real_number(f"{name} is a probability, so it", value, 0, 1)


def _size(algorithm: Any, name: str, value: object) -> object:
    return AUTO if _is_auto(value) else whole_number(name, value, 1, MAX_POPULATION)


def _elite(algorithm: Any, name: str, value: object) -> int | None:
    if _is_auto(value):  # A config's elite follows its population.
        return None
    most = getattr(algorithm, "population", None)
    return whole_number(f"{name} (at most the population)", value, 0, most if isinstance(most, int) else MAX_POPULATION)


def _integer(algorithm: Any, name: str, value: object) -> object:
    """The command reads 1e3 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Probability: TypeAlias = Annotated[float, Check(_probability)]
Size: TypeAlias = Annotated[int, Check(_size)]
"""Of a population. It may be "auto"."""
Elite: TypeAlias = Annotated[int, Check(_elite)]


@cache
def _checks(kind: type) -> list[tuple[str, Check, bool]]:
    """Each field that has a check, and whether it may be None."""
    try:
        hints = get_type_hints(kind, include_extras=True)
    except (NameError, TypeError):  # Annotations as text, of names that are not at hand.
        hints = {}
    found = []
    for field in fields(kind) if is_dataclass(kind) else ():
        hint = hints.get(field.name, field.type)
        parts = [hint, *get_args(hint), *(mark for each in get_args(hint) for mark in get_args(each))]
        checks = [part for part in parts if isinstance(part, Check)]
        if not checks and hint in (int, int | None):
            checks = [Check(_integer)]
        found += [(field.name, check, type(None) in parts) for check in checks]
    return found


def check_fields(algorithm: object) -> None:
    """Replaces each field of a frozen dataclass by its checked value."""
    kind: type = type(algorithm)
    for name, check, optional in _checks(kind):
        if (value := getattr(algorithm, name, None)) is not None or not optional:
            object.__setattr__(algorithm, name, check.apply(algorithm, name, value))


def population_of(algorithm: object) -> object:
    """Its field of that name, or None."""
    return getattr(algorithm, "population", None)


def least_population(algorithm: object) -> int:
    """One that has room for its elite."""
    elite = getattr(algorithm, "elite", None)
    return elite if isinstance(elite, int) else 0


def with_parameters(algorithm: Any, **changes: object) -> object:
    """A copy of a dataclass. An elite that was the whole population stays so."""
    if changes.get("population") is not None and least_population(algorithm) == population_of(algorithm):
        changes = {"elite": changes["population"]} | changes
    return replace(algorithm, **changes)
