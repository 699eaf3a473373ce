"""What was run or read, in words."""

from collections.abc import Iterator, Sequence

from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.method import Method, Parameters
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, percent, plural, value_text

_DIRECTIONS = {"maximize": "maximised", "minimize": "minimised", None: "direction not given"}
_MOST_BEATEN = 3
_MOST_VALUES = 12
_MOST_LEFT_OUT = 10


def _span(ends: tuple[int, int] | None) -> str:
    return " to ".join(f"{end:,}" for end in dict.fromkeys(ends)) if ends else NOTHING


def scope(problem: Description, noun: str = "instance") -> str:
    """What a verdict speaks of, to follow "on"."""
    if problem.instances > 1 and problem.distinct_functions == 1:
        return f"one function (all {problem.instances:,} instances are the same)"
    if problem.instances == 1:
        return f"this one {noun}"
    if problem.these_instances:
        return f"these {plural(problem.instances, noun)} alone"
    return plural(problem.instances, noun)


def scant_evidence(problem: Description) -> Iterator[Element]:
    if problem.unseen_failures:
        yield Paragraph(
            f"With so few {'runs' if problem.these_instances else 'instances'}, a failure on up to "
            f"{percent(problem.unseen_failures)} of them could go unseen, and turn a mean round. "
            '"Usually" claims no more than the runs show.',
            "note",
        )


def description(title: str, problem: Description) -> Iterator[Element]:
    size = f" of {_span(problem.bits)} bits" if problem.bits else ""
    if problem.bits and problem.bits[0] < problem.bits[1]:
        size += " (pooled)"
    if problem.distinct_functions < problem.instances:
        size += f", which are {plural(problem.distinct_functions, 'distinct function')}"
    optima = ", ".join(f"{count:,} {source}" for source, count in problem.optima.items())
    text = (
        f"{title}: {plural(problem.instances, 'instance')}{size}, {_DIRECTIONS[problem.direction]}. Optima: {optima}."
    )
    if problem.target is not None:
        text += f" Target: {problem.target:.15g}."
    elif not problem.target_known:
        text += " The best found is the best that any of these runs reached, and may be far from the true one."
    yield Paragraph(text)
    if failing := [f"{e.infeasible:,} of {e.runs:,} for {e.algorithm}" for e in problem.algorithms if e.infeasible]:
        yield Paragraph(f"Runs whose best string is infeasible: {listing(failing)}.", "warning")
    elif any(each.infeasible == 0 for each in problem.algorithms):
        yield Paragraph("Every run's best string is feasible.")
    if problem.unreachable:
        yield Paragraph(f"No string reaches the target on {plural(problem.unreachable, 'instance')}.", "warning")
    if problem.beaten:
        cases = [f"{e.instance} (stated {e.stated:.15g}, found {e.found:.15g})" for e in problem.beaten[:_MOST_BEATEN]]
        count = plural(problem.beaten_count, "instance")
        yield Paragraph(
            f"A run beat the stated optimum on {count}, such as {listing(cases)}. Check what was stated.", "warning"
        )


def parameters(methods: Sequence[Method | None]) -> Iterator[Element]:
    """Where experiments differ in a parameter, its values are listed in their order."""
    values: dict[str, dict[str, list[str]]] = {}
    searched = {label for method in methods if method for label in method.searched}
    for own in (own for method in methods if method for own in method.algorithms):
        for key, value in own.parameters.items():
            values.setdefault(own.algorithm, {}).setdefault(key, []).append(value_text(value))

    def shown(label: str, key: str) -> str:
        own = values[label][key]
        listed = own if label in searched and len(set(own)) > 1 else list(dict.fromkeys(own))
        more = "/…" if len(listed) > _MOST_VALUES else ""
        found = " (searched for)" if key == "population" and label in searched else ""
        return f"{key}={'/'.join(listed[:_MOST_VALUES])}{more}{found}"

    if texts := [" ".join([label, *(shown(label, key) for key in values[label])]) for label in sorted(values)]:
        yield Paragraph(f"Parameters: {'; '.join(texts)}.", "note")


def setting(own: Parameters, method: Method) -> str:
    found = {"population": " (searched for)"} if own.algorithm in method.searched else {}
    shown = (f"{key}={value_text(value)}{found.get(key, '')}" for key, value in own.parameters.items())
    return " ".join([own.algorithm, *shown])


def inventory(problem: Description) -> Table:
    rows = [
        [e.algorithm, *(f"{count:,}" for count in (e.instances, e.runs, e.unsolved, e.converged)), _span(e.budgets)]
        for e in problem.algorithms
    ]
    missed = "Unsolved" if problem.target_known else "Short of best"
    return Table("Runs", ["Algorithm", "Instances", "Runs", missed, "Converged", "Cut off at"], rows)


def what_was_read(found: Sequence[Findings], notes: Sequence[str], together: bool) -> Iterator[Element]:
    entries = [entry for findings in found for entry in findings.description.algorithms]
    algorithms, problems = sorted({entry.algorithm for entry in entries}), len(found)
    apart = ". No algorithm ran on all of them, so they are analyzed apart" if problems > 1 and not together else ""
    yield Paragraph(
        f"Read {plural(sum(entry.runs for entry in entries), 'run')} of {plural(len(algorithms), 'algorithm')} "
        f"({listing(algorithms)}) on {plural(problems, 'problem')}{apart}."
    )
    yield from (Paragraph(note, "note") for note in notes)


def left_out(causes: Sequence[str]) -> Iterator[Element]:
    if causes:
        yield Paragraph("Left out:", "warning")
        yield from (Paragraph(cause, "answer") for cause in causes[:_MOST_LEFT_OUT])
    if len(causes) > _MOST_LEFT_OUT:
        yield Paragraph(f"summary.json lists all {len(causes):,}.", "note")
