"""A whole report, as blocks."""

from collections.abc import Iterator

from gpu_walsh.experiments.summary import Entry, Summary
from gpu_walsh.reports import characterization, comparison, sweep
from gpu_walsh.reports.blocks import Block, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, plural

_DIRECTIONS = {"maximize": "maximised", "minimize": "minimised", None: "direction not given"}
_MOST_BEATEN = 3


def _span(ends: list[int] | None) -> str:
    return " to ".join(f"{end:,}" for end in dict.fromkeys(ends)) if ends else NOTHING


def _description(problem: Entry) -> Iterator[Block]:
    bits = problem["bits"]
    size = f" of {_span(bits)} bits{' (pooled)' * (bits[0] < bits[1])}" if bits else ""
    optima = ", ".join(f"{count:,} {source}" for source, count in problem["optima"].items())
    text = (
        f"{problem['problem']}: {plural(problem['instances'], 'instance')}{size}, "
        f"{_DIRECTIONS[problem['direction']]}. Optima: {optima}."
    )
    if problem["target"] is not None:
        text += f" Target: {problem['target']:g}."
    elif "best found" in problem["optima"]:
        text += " A best-found optimum is the best that any of these runs reached, and may not be the true one."
    yield Paragraph(text)
    if problem["beaten"]:
        cases = [
            f"{e['instance']} (stated {e['stated']:.10g}, found {e['found']:.10g})"
            for e in problem["beaten"][:_MOST_BEATEN]
        ]
        count = plural(problem["beaten_count"], "instance")
        yield Paragraph(
            f"A run beat the stated optimum on {count}, such as {listing(cases)}. Check what was stated.", "warning"
        )


def _inventory(problem: Entry) -> Table:
    rows = [
        [
            e["algorithm"],
            *(f"{e[key]:,}" for key in ("instances", "runs", "unsolved", "converged")),
            _span(e["budgets"]),
        ]
        for e in problem["algorithms"]
    ]
    return Table("Runs", ["Algorithm", "Instances", "Runs", "Unsolved", "Converged", "Cut off at"], rows)


def _what_was_read(summary: Summary) -> Iterator[Block]:
    problems = summary["problems"]
    algorithms = sorted({entry["algorithm"] for problem in problems for entry in problem["algorithms"]})
    runs = sum(entry["runs"] for problem in problems for entry in problem["algorithms"])
    apart = ", which are analyzed apart" * (len(problems) > 1)
    yield Paragraph(
        f"Read {plural(runs, 'run')} of {plural(len(algorithms), 'algorithm')} "
        f"({listing(algorithms)}) on {plural(len(problems), 'problem')}{apart}."
    )
    yield from (Paragraph(note, "note") for note in summary["notes"])


def report(summary: Summary, from_input: bool = False) -> Iterator[Block]:
    """A report on fresh runs opens with the verdict, and one on an input with what was read."""
    if summary["experiment"] == "sweep":
        yield from sweep.report(summary)
        return
    if from_input:
        yield from _what_was_read(summary)
    for problem in summary["problems"]:
        if len(summary["problems"]) > 1:
            yield Paragraph(problem["problem"], "heading")
        description = list(_description(problem))
        if from_input or any(entry["converged"] for entry in problem["algorithms"]):
            description.append(_inventory(problem))
        verdicts = list(characterization.verdict(summary)) if "regret" in summary else []
        verdicts += comparison.verdict(summary, problem) if "effort" in summary else []
        yield from description + verdicts if from_input else verdicts + description
        if "regret" in summary:
            yield from characterization.details(summary)
        if "effort" in summary:
            yield from comparison.details(summary, problem)
