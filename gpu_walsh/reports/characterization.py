"""Kuri-Morales's tables."""

from collections.abc import Iterator
from itertools import groupby

from gpu_walsh.analysis.characterization import Characterized
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, plural, unit_for, with_interval, with_margin
from gpu_walsh.stats.characterization import FIRST_SAMPLES, SAMPLE_SIZE


def _row(entry: Characterized, unit: float) -> list[str]:
    own = entry.figures
    return [
        entry.algorithm,
        with_margin(own.mean, ".2f", unit),
        with_interval(own.sigma_of_means, ".2f", unit),
        with_interval(own.worst_case, ".1f", unit),
        NOTHING if entry.relative is None else f"{entry.relative:.2f}",
        str(own.samples) if own.normal else f"{own.samples}*",
        str(own.functions),
    ]


def _note(entries: list[Characterized], maximize: bool) -> Paragraph:
    notes = [
        f"Worst case is μ {'−' if maximize else '+'} 24·σ of means, a Chebyshev bound, and Rel. is its ratio to the "
        "lowest. Its intervals are wide, so do not read an order into it."
    ]
    if any(entry.relative is None for entry in entries):
        notes.append(
            "Rel. is left out where the bounds are negative, near zero or maximised: a ratio would mean nothing."
        )
    if entries[0].figures.samples < FIRST_SAMPLES:
        notes.append(f"* Normality was not reached: the test needs {FIRST_SAMPLES * SAMPLE_SIZE:,} functions.")
    elif not all(entry.figures.normal for entry in entries):
        notes.append("* Normality was not reached.")
    return Paragraph(" ".join(notes), "note")


def is_his_pool(findings: Findings) -> bool:
    return findings.dataset.family == "walsh"


def is_shown(findings: Findings) -> bool:
    """Away from his pool, only where there are the means that his test needs."""
    entries = findings.characterization
    return bool(entries) and (is_his_pool(findings) or entries[0].figures.samples >= FIRST_SAMPLES)


def tables(findings: Findings) -> Iterator[Element]:
    if not is_shown(findings):
        return
    entries, order = findings.characterization, findings.verdict.order
    unit, divided = unit_for([entry.figures.mean.value for entry in entries])
    header = ["Algorithm", "μ", "σ of means", "Worst case", "Rel.", "Means", "Funcs"]
    for evaluations, group in groupby(entries, lambda entry: entry.evaluations):
        own = sorted(group, key=lambda entry: order.index(entry.algorithm))
        when = plural(evaluations, "evaluation")
        if findings.questions.in_generations and own[0].generations is not None:
            when = plural(own[0].generations, "generation")
        yield Table(f"Kuri-Morales's procedure, {when}{divided}", header, [_row(entry, unit) for entry in own])
    yield _note(entries, bool(findings.dataset.maximize))
    rows = [
        [e.algorithm, with_margin(e.figures.overall_mean, ".2f", unit), with_interval(e.figures.quantile, ".2f", unit)]
        for e in own
    ]
    yield Table(f"All functions, {when}{divided}", ["Algorithm", "Mean best", "Reached on 93.75% of functions"], rows)
