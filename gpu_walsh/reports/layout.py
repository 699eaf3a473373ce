"""The order of a whole report's blocks."""

from collections.abc import Iterator

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.reports import answers, characterization, comparison, description, sweep, values
from gpu_walsh.reports.blocks import Block, Paragraph


def _verdicts(findings: Findings) -> Iterator[Block]:
    problem = findings.description
    if findings.checkpoints:
        last = findings.checkpoints[-1]
        opening = values.opening(last, problem, findings.questions.in_generations, "function")
        yield Paragraph(f"{opening} {values.against_control(last)}".strip(), "verdict")
        if any(duel.usually_better for duel in last.duels):
            yield from description.scant_evidence(problem)
    if findings.comparison:
        yield from answers.verdict(findings.comparison, problem)
        yield from answers.disagreements(findings.comparison)


def _tables(findings: Findings) -> Iterator[Block]:
    if findings.checkpoints:
        yield from values.table(findings.checkpoints[-1])
        yield from characterization.tables(findings)
    if found := findings.comparison:
        if found.values:
            yield from values.table(found.values)
        if findings.description.target_known or len(found.efforts) > 1:
            yield from comparison.effort(found, findings.description)
            yield from comparison.details(found, findings.description)


def _problem(findings: Findings, read: bool) -> Iterator[Block]:
    problem = findings.description
    described = list(description.description(findings.study.title, problem))
    if read or any(entry.converged for entry in problem.algorithms):
        described.append(description.inventory(problem))
    yield from [*described, *_verdicts(findings)] if read else [*_verdicts(findings), *described]
    yield from _tables(findings)


def blocks(analysis: Analysis, read: bool) -> Iterator[Block]:
    """A report on fresh runs opens with the verdict, and one on an input with what was read."""
    if analysis.sweep and not analysis.problems:
        yield from sweep.report(analysis.sweep)
        return
    if read:
        yield from description.what_was_read(analysis)
    yield from description.left_out(analysis)
    for findings in analysis.problems:
        if len(analysis.problems) > 1:
            yield Paragraph(findings.study.title, "heading")
        yield from _problem(findings, read)
