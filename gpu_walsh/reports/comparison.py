"""The tables of a comparison."""

from collections.abc import Iterator

from gpu_walsh.analysis.comparison import Comparison
from gpu_walsh.analysis.deadlines import USER, Deadlines
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.give_up import GiveUp
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, p_text, percent, short, with_interval


def effort(found: Comparison, problem: Description) -> Iterator[Element]:
    rows = [
        [
            e.algorithm,
            with_interval(e.figures.success_rate, ".1%"),
            with_interval(e.figures.ert),
            with_interval(e.figures.median),
        ]
        for e in found.efforts
    ]
    goal, reached = ("the target", "Solved") if problem.target_known else ("the best value found", "Reached")
    yield Table(f"Evaluations to {goal}", ["Algorithm", reached, "ERT", "Median"], rows)
    note = "Intervals are 95%; ? is an end that the data do not bound. ERT is all evaluations over all successes."
    if not problem.same_instances:
        note += " Each row is on its own instances, so compare by the lines above."
    yield Paragraph(note, "note")


def _means(found: Comparison) -> Iterator[Element]:
    rows = [
        [
            e.algorithm,
            f"{e.figures.solved:,} of {e.figures.runs:,}",
            with_interval(e.figures.mean) if e.figures.mean else short(e.mean_of_successes),
            short(e.deviation_of_successes),
        ]
        for e in found.efforts
        if e.figures.solved
    ]
    if rows:
        yield Table("Evaluations of the successful runs alone", ["Algorithm", "Runs", "Mean", "Deviation"], rows)
        if not all(e.figures.mean for e in found.efforts):
            yield Paragraph("Leaving out the failures flatters an algorithm. Compare by ERT.", "note")


def _wins(found: Comparison) -> Iterator[Element]:
    if found.on_repeats and found.first_by_run:
        rows = [[e.duel.a, e.duel.b, percent(e.share), p_text(e.duel.adjusted_p_value)] for e in found.first_by_run]
        yield Table("Win rate over pairs of runs on the same instance", ["A", "B", "A first", "p"], rows, names=2)
    elif found.win_rates:
        rows = [
            [
                e.a,
                e.b,
                *map(str, (e.wins, e.losses, e.ties, e.undecided)),
                with_interval(e.rate, ".0%"),
                p_text(e.adjusted_p_value),
            ]
            for e in found.win_rates
        ]
        header = ["A", "B", "Won", "Lost", "Tied", "Open", "Rate", "p"]
        yield Table("Win rate: instances on which A succeeds first", header, rows, names=2)
        yield Paragraph(
            "Open instances are undecided: no run surely finished first. p is a sign test with Holm's correction.",
            "note",
        )


def _advice(entry: GiveUp) -> str:
    if entry.figures.advised_threshold:
        return f"at {short(entry.figures.advised_threshold)}"
    return "do not give up" if entry.figures.threshold else "none solved"


def _estimates(entry: GiveUp) -> list[str]:
    fitted = {
        fit.law: f"{short(fit.threshold)}: {short(fit.expected_solved)}" if fit.plausible else "poor fit"
        for fit in entry.fits
    }
    return [
        entry.algorithm,
        f"{short(entry.figures.threshold)}: {short(entry.figures.expected_solved)}",
        short(entry.figures.resimulated_solved),
        fitted.get("lognormal", NOTHING),
        fitted.get("weibull", NOTHING),
    ]


def _give_up(entries: list[GiveUp]) -> Iterator[Element]:
    yield Table(
        f"Give-up threshold: instances solved per {short(entries[0].total_budget)} evaluations",
        ["Algorithm", "Advice", "Held out", "Never giving up"],
        [
            [
                e.algorithm,
                _advice(e),
                with_interval(e.figures.held_out_solved),
                with_interval(e.figures.never_giving_up),
            ]
            for e in entries
        ],
        names=2,
    )
    if rows := [_estimates(entry) for entry in entries if entry.figures.threshold]:
        header = ["Algorithm", "Kaplan–Meier", "Re-simulated", "Log-normal", "Weibull"]
        yield Table("Yang, Cheong and Yu's estimates (θ*: solved)", header, rows)
        yield Paragraph(
            "These choose and score θ* on the same runs, which flatters it. Trust the held-out figure.", "note"
        )


def deadlines(found: Deadlines, problem: Description) -> Iterator[Element]:
    requirements = {chance.requirement: chance for chance in found.chances}
    cells = {
        (c.algorithm, c.requirement): with_interval(c.probability, ".1%") if c.probability else "past the data"
        for c in found.chances
    }
    names = dict.fromkeys(chance.algorithm for chance in found.chances)
    rows = [[name, *(cells[name, requirement] for requirement in requirements)] for name in names]
    if user := requirements.get(USER):
        goal = "the target" if problem.target_known else "the best value found"
        goal = goal if user.baseline is None else f"{user.baseline:.15g}"
        yield Table(
            f"Deadline and baseline: {goal} within {user.deadline:,.0f} evaluations", ["Algorithm", "Chance"], rows
        )
    elif requirements:
        header = ["Algorithm", *(name.capitalize() for name in requirements)]
        yield Table("Deadline and baseline: chance of meeting each requirement", header, rows)
        medians = ", ".join(short(chance.deadline) for chance in requirements.values())
        yield Paragraph(
            f"Each instance has its own, set by {listing(found.set_by)}. Median deadlines: {medians}.", "note"
        )


def details(found: Comparison, problem: Description) -> Iterator[Element]:
    yield from _means(found)
    yield from _wins(found)
    if problem.target_known:
        yield from _give_up(found.give_up)
    yield from deadlines(found.deadlines, problem)
    for entry in found.skipped:
        yield Paragraph(f"Skipped {entry.use_case}: {entry.reason}.", "note")
