"""Numbers and names as they are written in a report."""

import math
import re
from collections.abc import Sequence
from typing import Any

from gpu_walsh.experiments.summary import Entry, Summary

NOTHING = "–"


def printable(text: object) -> str:
    """Control characters in a user's names would be commands to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def rows_for(summary: Summary, name: str, **wanted: Any) -> list[Entry]:
    return [entry for entry in summary.get(name, []) if all(entry[key] == value for key, value in wanted.items())]


def listing(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def verb(names: Sequence[str]) -> str:
    return f"{listing(names)} {'is' if len(names) == 1 else 'are'}"


def short(value: float | None) -> str:
    """Three significant digits: 0.123, 45.6, 7.89k, 1.23M."""
    if value is None:
        return NOTHING
    value = float(f"{value:.3g}")
    for size, suffix in ((1e12, ""), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}" if suffix else f"{value:.3g}"
    return f"{value:.3g}"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def with_interval(entry: Entry, name: str, form: str | None = None, unit: float = 1) -> str:
    """As in 4.7 (4.1–5.6). An end that the data do not bound is "?"."""
    if entry[name] is None:
        return NOTHING
    numbers = [entry[name], *entry[f"{name}_interval"]]
    value, low, high = ("?" if x is None else format(x / unit, form) if form else short(x) for x in numbers)
    between = ", " if low.startswith("-") or high.startswith("-") else "–"
    return value if low == high == "?" else f"{value} ({low.rstrip('%')}{between}{high.rstrip('%')})"


def with_margin(entry: Entry, name: str, form: str, unit: float = 1) -> str:
    """As in 4.7 ±0.8, for a symmetric interval."""
    value, high = entry[name], entry[f"{name}_interval"][1]
    return format(value / unit, form) + ("" if high is None else f" ±{format((high - value) / unit, form.lstrip('+'))}")


def unit_for(values: Sequence[float]) -> tuple[float, str]:
    """A power of 1,000 to divide a table by, as the paper divides its own by 10^6, and the words for it."""
    largest = max(map(abs, values)) or 1
    power = 0 if 0.1 <= largest < 10_000 else 3 * math.floor(math.log10(largest) / 3)
    return 10.0**power, f" (÷ 10^{power})" * (power != 0)
