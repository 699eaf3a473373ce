"""Users' own names for their variables."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Real

from gpu_walsh.errors import InputError
from gpu_walsh.genomes import MAX_BITS


@dataclass(frozen=True)
class Naming:
    """How one function's bits are shown."""

    names: tuple[Hashable, ...] = ()
    """Those of the first bits. Any other bit goes by its number."""
    spins: bool = False
    """Whether a bit that is not set stands for −1."""


def _is_number(label: object) -> bool:
    return isinstance(label, Real) and not isinstance(label, bool)


def names_for(labels: Iterable[Hashable], complete: bool) -> tuple[Hashable, ...]:
    """The variables in the order of their bits; empty where each label is its bit's number.

    Labels that are `complete` are all the variables there are, so that a gap among their numbers is no variable.
    """
    distinct = list(dict.fromkeys(labels))
    if all(map(_is_number, distinct)):
        numbers: list[float] = sorted(distinct)  # type: ignore[arg-type, type-var]
        if complete:
            return () if numbers == list(range(len(numbers))) else tuple(numbers)
        if not all(0 <= number < MAX_BITS and number == int(number) for number in numbers):
            raise InputError(f"Variables must be whole numbers from 0 to {MAX_BITS - 1:,}, or names such as strings.")
        return ()
    spelled: dict[str, Hashable] = {}
    for label in () if complete else distinct:
        if label != label or label is None:
            raise InputError(f"A variable is called {label}. Fill in the name that is missing.")
        other = spelled.setdefault(str(label[0] if isinstance(label, tuple) and len(label) == 1 else label), label)
        if other != label:
            raise InputError(f"Are {other!r} and {label!r} one variable? Write each name in one way.")
    return tuple(distinct)
