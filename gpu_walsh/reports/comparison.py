"""The tables of a comparison."""

from collections.abc import Iterator

from gpu_walsh.analysis.comparison import Comparison
from gpu_walsh.analysis.deadlines import USER, Chance, Deadlines
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.give_up import GiveUp
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, p_text, percent, plural, short, with_interval

_MOST_DISAGREEMENTS = 3


def _effort(found: Comparison, problem: Description) -> Iterator[Element]:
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
        note += " Each row is on its own instances."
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
    if found.by_run:
        rows = [[*duel.pair, percent(duel.figure_a), p_text(duel.adjusted_p_value)] for duel in found.by_run]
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


def requirement(chance: Chance, problem: Description) -> str:
    """Its baseline and its deadline, in numbers."""
    if chance.varies:
        return f"about {short(chance.baseline)} in about {short(chance.deadline)} evaluations"
    goal = "the target" if problem.target_known else "the best value found"
    if chance.baseline is not None:
        goal = f"{chance.baseline:,.{15 if chance.requirement == USER else 6}g}"
    return f"{goal} in {plural(int(chance.deadline), 'evaluation')}"


def _deadlines(found: Deadlines, problem: Description) -> Iterator[Element]:
    if not (requirements := {chance.requirement: chance for chance in found.chances}):
        return
    cells = {
        (c.algorithm, c.requirement): with_interval(c.probability, ".1%") if c.probability else "past the data"
        for c in found.chances
    }
    names = dict.fromkeys(chance.algorithm for chance in found.chances)
    rows = [[name, *(cells[name, each] for each in requirements)] for name in names]
    if user := requirements.get(USER):
        yield Table(f"Deadline and baseline: reach {requirement(user, problem)}", ["Algorithm", "Chance"], rows)
        return
    yield Table(
        "Deadline and baseline: chance of meeting each requirement",
        ["Algorithm", *map(str.capitalize, requirements)],
        rows,
    )
    listed = " ".join(f"{name.capitalize()}: reach {requirement(own, problem)}." for name, own in requirements.items())
    varies = " Each instance, or half of the repeats, has its own, and these are the medians."
    yield Paragraph(
        f"{listed} All meet the same requirements, set by {listing(found.set_by)}."
        + varies * any(chance.varies for chance in found.chances),
        "note",
    )


def _disagreements(found: Comparison) -> Iterator[Element]:
    clear = [entry for entry in found.disagreements if entry.beyond_noise]
    for entry in clear[:_MOST_DISAGREEMENTS]:
        yield Paragraph(
            f"The {entry.usual_figure} and the {entry.use_case} disagree: "
            f"the first favours {entry.usual_figure_prefers}, the second {entry.use_case_prefers}."
        )
    if len(clear) > _MOST_DISAGREEMENTS:
        yield Paragraph(f"summary.json lists all {len(clear):,} such disagreements.", "note")


def details(found: Comparison, problem: Description) -> Iterator[Element]:
    yield from _disagreements(found)
    if problem.target_known or len(found.efforts) > 1:
        yield from _effort(found, problem)
        yield from _means(found)
        yield from _wins(found)
    if problem.target_known:
        yield from _give_up(found.give_up)
    yield from _deadlines(found.deadlines, problem)
    for entry in found.skipped:
        yield Paragraph(f"Skipped {entry.use_case}: {entry.reason}.", "note")
