"""Spreadsheet cells: numbers as people write them, and text that must not run as a formula."""

import math
import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SPACERS = str.maketrans("−", "-", " \u00a0\u202f'’_")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_MISSING = {"", "na", "n/a", "nan", "none", "null", "-", "#n/a"}
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


def as_text(name: str) -> str:
    """A leading apostrophe makes a spreadsheet show the cell as it is."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def flag(cell: str) -> bool:
    try:
        return _FLAGS[cell.strip().lower().replace(",", ".")]
    except KeyError:
        raise ValueError("must be true or false (or yes or no, 1 or 0)") from None


def real(cell: str, separator: str, strict: bool = False) -> float:
    """NaN for an empty cell. `strict` refuses a lone mark before three digits, where the file does not settle it."""
    text = cell.translate(_SPACERS).strip()
    if text.lower() in _MISSING:
        return math.nan
    if grouped := _GROUPED.fullmatch(text):
        lone = text.count(".") + text.count(",") == 1
        if lone and strict and separator != ",":
            raise ValueError("could have a decimal mark or a thousands separator: write it without")
        if not lone or grouped[1] == separator:
            text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError("is not a number") from None


def count(cell: str, separator: str) -> int:
    value = int(cell) if cell.isdecimal() else real(cell, separator, strict=True)
    if not 1 <= value <= 2**53 or value % 1:
        raise ValueError("must be a whole number from 1 up: for an unsolved run, the number that it spent")
    return int(value)
