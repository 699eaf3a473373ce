"""What the console shows: the verdict and the tables behind it, on one screen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gpu_walsh.analysis.deadlines import USER
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports import characterization, comparison, layout
from gpu_walsh.reports.console import as_text
from gpu_walsh.reports.elements import Element, Paragraph

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report
_MOST_LINES = 36  # The command adds up to four of its own.
_ROWS = (32, 24, 16, 12, 8, 4)


def _problem(findings: Findings) -> Iterator[Element]:
    yield from layout.verdicts(findings)
    yield from layout.described(findings)
    yield from layout.main_tables(findings)
    if (found := findings.comparison) and any(chance.requirement == USER for chance in found.deadlines.chances):
        yield from comparison.deadlines(found.deadlines, findings.description)


def _cut(element: Element, rows: int) -> Element:
    if isinstance(element, Paragraph) or len(element.rows) <= rows + 1:
        return element
    return replace(
        element, rows=[*element.rows[:rows], [f"{len(element.rows) - rows:,} more", *[""] * (len(element.header) - 1)]]
    )


def _fitted(elements: list[Element]) -> list[Element]:
    """Later tables go, then the first one's last rows, then notes, and then the last elements but for warnings."""

    def fits(own: list[Element]) -> bool:
        return len(own) <= _MOST_LINES and as_text(own).count("\n") < _MOST_LINES

    def role(element: Element) -> str:
        return element.role if isinstance(element, Paragraph) else "table"

    kept, tables = list(elements), [place for place, element in enumerate(elements) if role(element) == "table"]
    for place in reversed(tables[1:]):
        if not fits(kept):
            del kept[place]
    for rows in _ROWS:
        if fits(shorter := [_cut(element, rows) for element in kept]):
            return shorter
    kept = shorter
    kept = [element for element in kept if role(element) != "note"]
    first = next((place for place, element in enumerate(kept) if role(element) == "verdict"), 0)
    for place in reversed(range(first + 1, len(kept))):
        if role(kept[place]) != "warning" and not fits(kept):
            del kept[place]
    return kept


def brief(report: "Report") -> list[Element]:
    elements, problems = list(layout.opening(report)), report.conclusion.problems
    if report.conclusion.has_own_verdict:
        return _fitted(elements)
    for findings in problems[:_MOST_LINES]:
        if len(problems) > 1:
            elements.append(Paragraph(findings.dataset.title, "heading"))
        elements += _problem(findings)
    his = [each for each in problems[:1] if characterization.is_his_pool(each) and not each.settled]
    return [*_fitted(elements), *(element for each in his for element in characterization.tables(each))]
