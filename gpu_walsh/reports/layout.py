"""The order of a whole report's elements."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports import answers, characterization, comparison, description, sequential, values
from gpu_walsh.reports.elements import Element, Paragraph

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report


def verdicts(findings: Findings) -> Iterator[Element]:
    problem = findings.description
    if findings.settled:
        yield from sequential.verdict(findings)
        return
    if findings.checkpoints:
        last = findings.checkpoints[-1]
        opening = values.opening(last, problem, findings.questions.in_generations, "function")
        yield Paragraph(f"{opening} {values.against_control(last)}".strip(), "verdict")
        if any(duel.usually_better for duel in last.duels):
            yield from description.scant_evidence(problem)
    if findings.comparison:
        yield from answers.verdict(findings.comparison, problem)
        yield from answers.disagreements(findings.comparison)


def described(findings: Findings) -> Iterator[Element]:
    yield from description.description(findings.dataset.title, findings.description)
    yield from description.parameters([findings.method])


def main_tables(findings: Findings) -> Iterator[Element]:
    """Those behind the verdict."""
    if findings.settled:
        yield from sequential.table(findings.settled)
        return
    if findings.checkpoints:  # On Kuri-Morales's pool every function has a scale of its own.
        yield from values.table(findings.checkpoints[-1], own_units=not characterization.is_his_pool(findings))
    if found := findings.comparison:
        if found.values:
            yield from values.table(found.values)
        if _has_efforts(findings):
            yield from comparison.effort(found, findings.description)


def _has_efforts(findings: Findings) -> bool:
    return findings.description.target_known or len(findings.description.algorithms) > 1


def _problem(findings: Findings, read: bool) -> Iterator[Element]:
    problem, about = findings.description, list(described(findings))
    if read or findings.settled or any(entry.converged for entry in problem.algorithms):
        about.append(description.inventory(problem))
    yield from [*about, *verdicts(findings)] if read else [*verdicts(findings), *about]
    yield from main_tables(findings)
    if findings.settled:  # The other intervals are for a number of runs that was fixed beforehand.
        return
    yield from characterization.tables(findings)
    if findings.comparison and _has_efforts(findings):
        yield from comparison.details(findings.comparison, problem)


def opening(report: "Report") -> Iterator[Element]:
    """All that comes before the single problems. A report on an input opens with what was read."""
    conclusion = report.conclusion
    if report.read and conclusion.problems:
        yield from description.what_was_read(conclusion.problems, report.notes, together=conclusion.has_own_verdict)
    yield from conclusion.verdict()
    yield from description.left_out(report.left_out)


def elements(report: "Report") -> Iterator[Element]:
    yield from opening(report)
    for findings in report.conclusion.problems:
        if len(report.conclusion.problems) > 1 or report.conclusion.has_own_verdict:
            yield Paragraph(findings.dataset.title, "heading")
        yield from _problem(findings, report.read)
