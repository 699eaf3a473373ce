"""What was run or read, in words."""

from collections.abc import Iterator, Sequence

from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, plural

_DIRECTIONS = {"maximize": "maximised", "minimize": "minimised", None: "direction not given"}
_MOST_BEATEN = 3
_MOST_LEFT_OUT = 10


def _span(ends: tuple[int, int] | None) -> str:
    return " to ".join(f"{end:,}" for end in dict.fromkeys(ends)) if ends else NOTHING


def scope(problem: Description, noun: str = "instance") -> str:
    """What a verdict speaks of, to follow "on"."""
    if problem.instances > 1 and problem.distinct_functions == 1:
        return "one function"
    if problem.instances == 1:
        return f"one {noun}"
    if problem.these_instances:
        return f"these {plural(problem.distinct_functions, noun)}"
    return plural(problem.distinct_functions, noun)


def description(title: str, problem: Description) -> Paragraph:
    size = f" of {_span(problem.bits)} bits" if problem.bits else ""
    if problem.bits and problem.bits[0] < problem.bits[1]:
        size += " (pooled)"
    if problem.distinct_functions < problem.instances:
        size += f", which are copies of {plural(problem.distinct_functions, 'function')}"
    optima = ", ".join(f"{count:,} {source}" for source, count in problem.optima.items())
    text = (
        f"{title}: {plural(problem.instances, 'instance')}{size}, {_DIRECTIONS[problem.direction]}. Optima: {optima}."
    )
    if problem.target is not None:
        text += f" Target: {problem.target:.15g}."
    elif not problem.target_known:
        text += " The best found is the best that any of these runs reached, and may be far from the true one."
    if {each.infeasible for each in problem.algorithms} == {0}:
        text += " Every run's best string is feasible."
    return Paragraph(text)


def warnings(problem: Description) -> Iterator[Element]:
    if failing := [f"{e.infeasible:,} of {e.runs:,} for {e.algorithm}" for e in problem.algorithms if e.infeasible]:
        yield Paragraph(f"Runs whose best string is infeasible: {listing(failing)}.", "warning")
    if problem.unreachable:
        yield Paragraph(f"No string reaches the target on {plural(problem.unreachable, 'instance')}.", "warning")
    if problem.beaten:
        cases = [f"{e.instance} (stated {e.stated:.15g}, found {e.found:.15g})" for e in problem.beaten[:_MOST_BEATEN]]
        count = plural(problem.beaten_count, "instance")
        yield Paragraph(
            f"A run beat the stated optimum on {count}, such as {listing(cases)}. Check what was stated.", "warning"
        )


def inventory(problem: Description) -> Table:
    rows = [
        [e.algorithm, *(f"{count:,}" for count in (e.instances, e.runs, e.unsolved, e.converged)), _span(e.budgets)]
        for e in problem.algorithms
    ]
    missed = "Unsolved" if problem.target_known else "Short of best"
    return Table("Runs", ["Algorithm", "Instances", "Runs", missed, "Converged", "Cut off at"], rows)


def what_was_read(found: Sequence[Findings], notes: Sequence[str]) -> Iterator[Element]:
    entries = [entry for findings in found for entry in findings.description.algorithms]
    algorithms, problems = sorted({entry.algorithm for entry in entries}), len(found)
    yield Paragraph(
        f"Read {plural(sum(entry.runs for entry in entries), 'run')} of {plural(len(algorithms), 'algorithm')} "
        f"({listing(algorithms)}) on {plural(problems, 'problem')}."
    )
    yield from (Paragraph(note, "note") for note in notes)


def left_out(causes: Sequence[str], most: int = _MOST_LEFT_OUT) -> Iterator[Element]:
    if causes:
        yield Paragraph(f"Left out: {causes[0]}", "warning")
        yield from (Paragraph(cause, "answer") for cause in causes[1:most])
    if len(causes) > most:
        yield Paragraph(f"summary.json lists all {len(causes):,} that were left out.", "note")
