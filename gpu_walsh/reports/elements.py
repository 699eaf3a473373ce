"""A report is a list of elements, which the console, the page and LaTeX each set in their own way."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["heading", "problem", "verdict", "answer", "plain", "note", "warning"] = "plain"
    """A problem's title heads its part of a study. An answer adds to the verdict, and a note to the element above."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    """How many columns, from the left, hold words and not numbers."""
    spare: tuple[str, ...] = ()
    """The columns that may go where there is too little room, in that order."""

    @property
    def widths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]

    def narrowed(self, width: int) -> "Table":
        """Without as many spare columns as it takes to fit into so many characters."""
        present = [self.header.index(name) for name in self.spare if name in self.header]
        if not present or sum(self.widths) + len(self.header) - 1 <= width:
            return self
        header, *rows = ([*row[: present[0]], *row[present[0] + 1 :]] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows).narrowed(width)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    files: dict[str, bytes]
    """By suffix. There is always a png."""
    wide: bool


Element: TypeAlias = Paragraph | Table
