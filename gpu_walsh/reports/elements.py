"""A report is a list of elements, which the console, the page and LaTeX each set in their own way."""

from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["heading", "verdict", "answer", "plain", "note", "warning"] = "plain"
    """An answer is a line of the verdict above it, and a note belongs to the element above it."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    """How many columns, from the left, hold words and not numbers."""


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    files: dict[str, bytes]
    """By suffix. There is always a png."""
    wide: bool


Element: TypeAlias = Paragraph | Table
