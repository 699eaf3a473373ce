"""The order of a whole report's elements."""

from collections.abc import Iterator

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.reports import answers, characterization, comparison, description, sequential, studies, sweep, values
from gpu_walsh.reports.elements import Element, Paragraph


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


def opening(analysis: Analysis, read: bool) -> Iterator[Element]:
    """All that comes before the single problems. A report on an input opens with what was read."""
    if analysis.sweep and not analysis.problems:
        yield from sweep.report(analysis.sweep)
        return
    if read:
        yield from description.what_was_read(analysis)
    yield from studies.report(analysis)
    yield from description.left_out(analysis)


def elements(analysis: Analysis, read: bool) -> Iterator[Element]:
    yield from opening(analysis, read)
    for findings in analysis.problems:
        if len(analysis.problems) > 1 or analysis.tuning:
            yield Paragraph(findings.dataset.title, "heading")
        yield from _problem(findings, read)
