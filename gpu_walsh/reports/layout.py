"""The order of a whole report's elements."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports import characterization, comparison, description, sequential, use_cases, verdict_tables
from gpu_walsh.reports.elements import Element, Paragraph
from gpu_walsh.reports.opening import opening
from gpu_walsh.reports.parameters import counting, parameters
from gpu_walsh.reports.standings import Standings

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report


def headline(findings: Findings) -> Iterator[Element]:
    """The verdict on one problem, and its table."""
    own = Standings.of(findings)
    yield Paragraph(sequential.opening(findings) if findings.settled else opening(own), "verdict")
    yield from description.warnings(findings.description)
    if findings.settled:
        yield from sequential.table(findings)
    else:  # On Kuri-Morales's pool every function has a scale of its own.
        yield from verdict_tables.table(own, own_units=not characterization.is_his_pool(findings))
        yield from verdict_tables.cautions(own)
    unsolved = (table.best[~table.solved] for table in findings.dataset.rows.values())
    if (
        (own.budgets_differ or not findings.checkpoints)
        and own.matches
        and any(np.isfinite(each).any() for each in unsolved)
    ):
        yield Paragraph("Best values count only if each run has one, with one budget and a known direction.", "answer")


def use_case_table(findings: Findings) -> Iterator[Element]:
    if findings.comparison and not findings.settled:
        yield from use_cases.table(findings.comparison, findings.description)


def _sections(findings: Findings, read: bool) -> Iterator[tuple[str, Iterable[Element]]]:
    problem, about = findings.description, [description.description(findings.dataset.title, findings.description)]
    shows_runs = read or findings.settled or any(entry.converged for entry in problem.algorithms)
    yield "The runs", [*about, *[description.inventory(problem)] * bool(shows_runs)]
    if findings.settled:  # The other intervals are for a number of runs that was fixed beforehand.
        yield "Each pair", sequential.pairs(findings.settled)
        return
    if len(findings.verdict.order) > 2:
        yield "Each pair", verdict_tables.pairs(Standings.of(findings))
    yield "Kuri-Morales's procedure", characterization.tables(findings)
    if findings.comparison:
        yield "The three use cases", [*use_case_table(findings), *comparison.details(findings.comparison, problem)]


def _headed(title: str, elements: Iterable[Element]) -> list[Element]:
    return [Paragraph(title, "heading"), *own] if (own := list(elements)) else []


def what_was_read(report: "Report") -> Iterator[Element]:
    if report.read and report.conclusion.problems:
        yield from description.what_was_read(report.conclusion.problems, report.notes)


def elements(report: "Report") -> Iterator[Element]:
    """The headline, and then sections. Where there are several problems, each comes last under its own title."""
    conclusion, problems = report.conclusion, report.conclusion.problems
    yield from conclusion.headline()
    yield from description.left_out(report.left_out)
    yield from what_was_read(report)
    for title, own in conclusion.sections():
        yield from _headed(title, own)
    yield from _headed("The algorithms", [*parameters(conclusion.methods_used), *counting(conclusion.methods_used)])
    for findings in problems:
        if len(problems) > 1:
            yield Paragraph(findings.dataset.title, "problem")
            yield from headline(findings)
        for title, own in _sections(findings, report.read):
            yield from own if len(problems) > 1 else _headed(title, own)
