"""The error for input that the user can mend, and the checks that raise it."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real


class InputError(ValueError):
    """The message names the cause and the fix. The command prints it without a traceback."""


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Return `value` as an int (1e6 is one), or refuse it."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (number.is_integer() and least <= number <= most):
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def real_number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a finite float, or refuse it."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most):
        bounds = f" from {least:g} to {most:g}" if math.isfinite(least) else ""
        raise InputError(f"{name} must be a finite number{bounds}, not {value!r}.")
    return number


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool, or refuse it. The text "false" would otherwise be true."""
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


class Notice(UserWarning):
    """Something that the user should know, and that stops nothing. The command prints it as a plain line."""


def suggestion(word: str, options: Iterable[str]) -> str:
    known = sorted(options)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(known)}." if known else "It has none."


def first_error(log: str) -> str:
    """The line of a compiler's log that says most."""
    lines = [line.strip() for line in log.splitlines() if "error" in line]
    lines = [line for line in lines if "your source" in line] or lines
    return (lines[0] if lines else log.strip())[:300] or "no message"


def explain(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The host ran out of memory. Lower functions or repeats."
    if isinstance(error, OSError):
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        return f"{cause}. Check the path, its permissions and the free space."
    return f"{type(error).__name__}: {error}"


def unknown_key(key: str, known: Iterable[str]) -> str:
    parent, _, last = key.rpartition(".")
    if parent == "algorithms":
        return (
            f"{last} is not among the algorithms of this run. Add it to algorithms=[…], "
            f"or define it with +algorithms.{last}._target_=…."
        )
    return (
        f"There is no key {key} here. {suggestion(last, (name for name in known if name not in ('hydra', '_target_')))}"
    )
