"""The settings that a race may try."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from numbers import Real
from typing import Any

from gpu_walsh.errors import InputError, suggestion

_WIDE = 30  # A positive range that spans this factor is logarithmic.
_KINDS = ("linear", "log", "choice")


@dataclass(frozen=True)
class Axis:
    kind: str
    values: tuple[Any, ...]

    def at(self, share: float) -> Any:
        """The value that lies this share of the way along. A range of two integers gives integers."""
        if self.kind == "choice":
            return self.values[min(int(share * len(self.values)), len(self.values) - 1)]
        low, high = self.values
        whole = isinstance(low, int) and isinstance(high, int)
        top = high + whole
        value = low * (top / low) ** share if self.kind == "log" else low + share * (top - low)
        return min(max(math.floor(value) if whole else float(f"{value:.3g}"), low), high)


def _axis(name: str, given: Any) -> Axis:
    kind = None
    if isinstance(given, Mapping) and len(given) == 1:
        ((kind, given),) = given.items()
    if kind not in (None, *_KINDS) or not isinstance(given, list | tuple) or not given:
        raise InputError(
            f"space.{name} must be [LOW,HIGH], a list of choices, {{log:[…]}}, {{linear:[…]}} or {{choice:[…]}}."
        )
    is_range = len(given) == 2 and all(isinstance(end, Real) and not isinstance(end, bool) for end in given)
    if kind == "choice" or (kind is None and not is_range):
        return Axis("choice", tuple(given))
    if not is_range or not (0 if kind == "log" else -math.inf) < given[0] < given[1] < math.inf:
        raise InputError(f"space.{name} needs a low end and then a higher one{', above 0' if kind == 'log' else ''}.")
    return Axis(kind or ("log" if 0 < _WIDE * given[0] <= given[1] else "linear"), tuple(given))


def checked_space(space: object, algorithm: object) -> dict[str, Axis]:
    if not isinstance(space, Mapping) or not space:
        raise InputError("Say what to tune, as in 'space={mutation:[1e-4,0.2],population:[10,400]}'.")
    known = [field.name for field in fields(algorithm)] if is_dataclass(algorithm) else []
    for name in sorted(map(str, space.keys() - set(known))):
        raise InputError(f"{type(algorithm).__name__} has no dataclass field {name} to tune. {suggestion(name, known)}")
    return {name: _axis(name, space[name]) for name in sorted(space)}
