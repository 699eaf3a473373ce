"""The terminal. Nothing is read as markup, so users' names stay text."""

import io
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import printable

_STYLES = {
    "heading": "bold underline",
    "problem": "bold underline",
    "verdict": "bold",
    "answer": "",
    "plain": "",
    "note": "dim",
    "warning": "bold red",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the program."""
        self.quiet = True


def plain_console(**options: Any) -> Console:
    return _Console(markup=False, emoji=False, highlight=False, **options)


def _table(table: Table, width: int) -> RichTable:
    """Where the table is too wide, its columns move closer, and then names wrap before numbers do."""
    widths = table.widths
    roomy = sum(widths) + 2 * (len(widths) - 1) <= width
    numbers_fit = sum(widths[table.names :]) + 9 * table.names + len(widths) <= width + 1
    rich = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, roomy, 0, 0))
    for place, name in enumerate(table.header):
        words = place < table.names
        rich.add_column(
            Text(printable(name)),
            justify="left" if words else "right",
            overflow="fold",
            no_wrap=numbers_fit and not words,
        )
    for row in table.rows:
        rich.add_row(*(Text(printable(cell)) for cell in row))
    return rich


def show(elements: Iterable[Element], file: IO[str] | None = None, width: int | None = None) -> None:
    console = plain_console(file=file, width=width, force_jupyter=False, force_terminal=False if file else None)
    for place, element in enumerate(elements):
        if place and (isinstance(element, Table) or element.role not in ("answer", "note")):
            console.print()
        if isinstance(element, Paragraph):
            console.print(Text(printable(element.text), _STYLES[element.role]))
            continue
        if element.title:
            console.print(Text(printable(element.title), "bold"))
        console.print(_table(element.narrowed(console.width), console.width))


def as_text(elements: Iterable[Element]) -> str:
    page = io.StringIO()
    show(elements, page, width=80)
    return "\n".join(line.rstrip() for line in page.getvalue().strip("\n").splitlines())


def say(text: str) -> None:
    """A line about the work, apart from the report. It is not wrapped, so that paths can be copied."""
    with suppress(OSError):  # Nobody is listening, which is no reason to stop the work.
        plain_console(stderr=True).print(Text(printable(text)), soft_wrap=True)
