"""What the console shows: the verdict, its table, and what else fits on one screen."""

from dataclasses import replace
from typing import TYPE_CHECKING

from gpu_walsh.reports import characterization, description, layout
from gpu_walsh.reports.console import as_text
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.parameters import counting, parameters

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report

_MOST_LINES = 25  # The command adds three of its own.
_MOST_ROWS = 12
_MOST_LEFT_OUT = 2


def _compact(table: Table) -> Table:
    """The opening says what its title would."""
    if len(table.rows) <= _MOST_ROWS:
        return replace(table, title="")
    rest = [f"{len(table.rows) - _MOST_ROWS + 1:,} more", *[""] * (len(table.header) - 1)]
    return replace(table, title="", rows=[*table.rows[: _MOST_ROWS - 1], rest])


def _role(element: Element) -> str:
    return element.role if isinstance(element, Paragraph) else "table"


def brief(report: "Report") -> list[Element]:
    conclusion = report.conclusion
    headline = [_compact(each) if isinstance(each, Table) else each for each in conclusion.headline()]
    alone = conclusion.problems[:1] if len(conclusion.problems) == 1 and not conclusion.has_own_verdict else []
    left_out, read = list(description.left_out(report.left_out, _MOST_LEFT_OUT)), list(layout.what_was_read(report))
    use_cases = [_compact(each) for each in conclusion.leading() if alone and isinstance(each, Table)]
    about = [description.description(own.dataset.title, own.description) for own in alone]
    settings, copies = list(parameters(conclusion.methods_used)), list(counting(conclusion.methods_used))
    shown = [*headline, *left_out, *use_cases, *read, *about, *settings, *copies]

    def having(role: str) -> list[Element]:
        return [each for each in headline if _role(each) == role]

    kept = [*having("verdict"), *having("table")[:1], *having("warning")[:1], *left_out[:1]]
    wanted = [*having("warning")[1:_MOST_ROWS], *left_out[1:], *read[1:], *use_cases, *having("answer")]
    for element in (*wanted, *copies, *having("note")[:1], *read[:1], *about, *settings):
        if as_text(each for each in shown if each in kept or each is element).count("\n") < _MOST_LINES:
            kept.append(element)
    his = [each for each in alone if characterization.is_his_pool(each) and not each.settled]
    return [
        *(each for each in shown if each in kept),
        *(table for each in his for table in characterization.tables(each)),
    ]
