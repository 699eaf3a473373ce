"""Numbers and names as they are written in a report."""

import math
import re
from collections.abc import Sequence

from gpu_walsh.stats import Estimate

NOTHING = "–"
_MOST_NAMED = 8
_NEARLY_SYMMETRIC = 1.25


def printable(text: object) -> str:
    """Control characters in a user's names would be commands to the terminal. File names may not be text at all."""
    return re.sub(r"[\ud800-\udfff]", "?", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)))


def listing(names: Sequence[str], last: str = "and") -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 2], f"{len(names) - _MOST_NAMED + 2:,} others"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def short(value: float | None) -> str:
    """Three significant digits: 0.123, 45.6, 78.9k, 1.23M; but 7,891."""
    if value is None:
        return NOTHING
    if 999.5 <= abs(value) < 9999.5:
        return f"{value:,.0f}"
    value = float(f"{value:.3g}")
    for size, suffix in ((1e12, ""), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}" if suffix else f"{value:.3g}"
    return f"{value:.3g}"


def percent(share: float | None) -> str:
    """With as many places as it takes not to round to none, or to all."""
    if share is None:
        return NOTHING
    rest = min(share, 1 - share)
    return f"{share:.{max(0, math.ceil(-math.log10(200 * rest) + 1e-9)) if rest > 1e-9 else 0}%}"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def with_interval(estimate: Estimate | None, form: str | None = None, unit: float = 1) -> str:
    """As in 4.7 (4.1–5.6). An end that the data do not bound is "?"."""
    if estimate is None:
        return NOTHING
    numbers = estimate.value, estimate.low, estimate.high
    value, low, high = ("?" if x is None else format(x / unit, form) if form else short(x) for x in numbers)
    between = ", " if low[0] in "+-" or high[0] in "+-" else "–"
    return value if low == high == "?" else f"{value} ({low.rstrip('%')}{between}{high.rstrip('%')})"


def with_margin(estimate: Estimate | None, form: str, unit: float = 1) -> str:
    """As in 4.7 ±0.8, by the longer arm of an interval that is nearly symmetric."""
    if estimate is None or estimate.low is None or estimate.high is None:
        return with_interval(estimate, form, unit)
    shorter, longer = sorted((estimate.value - estimate.low, estimate.high - estimate.value))
    if longer > _NEARLY_SYMMETRIC * shorter:
        return with_interval(estimate, form, unit)
    return f"{estimate.value / unit:{form}} ±{longer / unit:{form.lstrip('+')}}"


def form_for(estimates: Sequence[Estimate | None]) -> str:
    """The format that these call for together: two digits of the usual interval, and enough to show each."""
    known = [each for each in estimates if each]
    widths = sorted(each.high - each.low for each in known if each.low is not None and each.high is not None)
    sizes = [abs(each.value) for each in known if each.value]
    if widths := [width for width in widths if width > 1e-12 * max(sizes, default=0)]:
        places = 1 - math.floor(math.log10(widths[len(widths) // 2] / 2))
    elif all(each.value % 1 == 0 for each in known):
        places = 0
    else:
        places = 4 - math.floor(math.log10(max(sizes)))
    places = min(12, max(0, places, -math.floor(math.log10(min(sizes, default=1)))))
    return f",.{places}f" if places <= 7 or max(sizes, default=0) >= 10 else ".3g"


def unit_for(values: Sequence[float]) -> tuple[float, str]:
    """A power of 1,000 to divide a table by, as Kuri-Morales divides his by 10^6, and the words for it."""
    largest = max(map(abs, values)) or 1
    if 0.1 <= largest < 10_000:
        return 1.0, ""
    power = 3 * math.floor(math.log10(largest) / 3)
    return 10.0**power, f" (÷ 10^{power})"
