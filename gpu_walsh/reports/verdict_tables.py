"""The table behind a verdict on one problem, what it cannot show, and every pair."""

from collections.abc import Iterator, Mapping

from gpu_walsh import stats
from gpu_walsh.analysis.verdicts import Measure
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.standings import COLUMNS, MANY_RUNS, SCALES, Standings, pairs_by_place, record, standing_of
from gpu_walsh.reports.words import (
    NOTHING,
    form_for,
    p_text,
    percent,
    short,
    with_interval,
    with_margin,
)


def _effort_columns(own: Standings) -> dict[str, list[str]]:
    efforts = [own.efforts[label] for label in own.verdict.order]
    return {
        "Solved" if own.problem.target_known else "Reached": [f"{each.solved:,}/{each.runs:,}" for each in efforts],
        "ERT": [with_interval(each.ert) for each in efforts],
        "Median": [short(each.median.value) if each.median else NOTHING for each in efforts],
    }


def _value_columns(own: Standings, measure: Measure, own_units: bool) -> dict[str, list[str]]:
    order, form, columns = own.verdict.order, own.form, {}
    if own.shows_efforts:
        is_open = any(each.solved < each.runs for each in own.efforts.values())
        means = [own.number(mean.value) if (mean := own.mean(label)) else NOTHING for label in order]
        return {COLUMNS[measure]: means} if is_open else {}
    bests = [own.values[label].best_value for label in order]
    if own_units and measure is not Measure.VALUE and any(bests):
        columns["Best value"] = [with_margin(each, form_for(bests)) for each in bests]
    columns[COLUMNS[measure]] = [with_margin(own.mean(label), form) for label in order]
    columns["Median"] = [own.number(own.values[label].median) for label in order]
    if not own.by_rank and own.matches:
        differences = (match.difference if (match := own.matches.get(label)) else None for label in order)
        columns["Difference"] = [with_margin(each.negated(), f"+{form}") if each else "" for each in differences]
    return columns


def _note(own: Standings, columns: Mapping[str, object]) -> str:
    sentences = []
    if own.values and columns.keys() & {"Regret", "Gap"}:
        sentences.append(SCALES[next(iter(own.values.values())).basis])
    if "ERT" in columns:
        sentences.append("ERT is all evaluations over all successes.")
    if "In time" in columns:
        sentences.append("In time is the share that meets your deadline.")
    if "p" in columns:
        effect = (
            "A12 is the share of pairs of runs won"
            if "A12" in columns
            else f"W–T–L counts {own.noun}s won, tied and lost"
        )
        sentences.append(f"{effect} against the first row; p has Holm's correction.")
    if not (own.problem.same_instances and own.problem.balanced):
        sentences.append("Each row's own figures pool its own runs, whose numbers differ.")
    if own.populations and "p" in columns:
        sentences.append("p allows for the luck of a population search.")
    return " ".join([*sentences, "Intervals are 95%."])


def table(own: Standings, own_units: bool = True) -> Iterator[Element]:
    """Without `own_units`, best values are left out where there are regrets."""
    verdict, order = own.verdict, own.verdict.order
    columns = {"Algorithm": order, **({"Verdict": [standing_of(verdict, a) for a in order]} if len(order) > 1 else {})}
    names = len(columns)
    if own.shows_efforts or not own.value_measure:
        columns |= _effort_columns(own)
    if own.value_measure:
        columns |= _value_columns(own, own.value_measure, own_units)
    if own.chances:
        chances = map(own.chances.get, order)
        columns["In time"] = [percent(each.value) if each else "past the data" for each in chances]
    if own.matches:
        matches = [own.matches[label].seen_from(label) if label in own.matches else None for label in order]
        if any(match.shuffled for match in own.matches.values()):
            columns["A12"] = [f"{match.share:.2f}" if match else "" for match in matches]
        else:
            columns["W–T–L"] = [record(match) if match else "" for match in matches]
        columns["p"] = [p_text(match.adjusted_p_value) if match else "" for match in matches]
    main = "ERT" if "ERT" in columns else COLUMNS[own.value_measure or Measure.REGRET]
    spare = [name for name in ("Best value", "Difference", "Median", "Gap", "Regret", "W–T–L") if name != main]
    title = f"Evaluations to {own.goal}" if "ERT" in columns else f"Mean {main.lower()}"
    title += f", within {own.moment}" * bool(verdict.evaluations)
    yield Table(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)], names, tuple(spare))
    yield Paragraph(_note(own, columns), "note")


def cautions(own: Standings) -> Iterator[Element]:
    """What the table cannot show."""
    if own.budgets_differ:
        yield Paragraph(f"Runs were cut off for {own.cut_offs}. Each row is within its own budget.", "answer")
    complete = [each.runs for each in own.efforts.values() if each.mean] if own.shows_efforts else []
    if complete and min(complete) < MANY_RUNS:
        unseen = percent(stats.proportion_estimate(0, min(complete), confidence_level=0.9).high)
        text = f"Where no run failed, ERT and its interval hold only if none does. Up to {unseen} could, unseen."
        yield Paragraph(text, "answer")


def pairs(own: Standings) -> Iterator[Element]:
    """Every pair by the verdict's test, with the higher placed first."""
    by_runs = any(match.shuffled for match in own.verdict.pairs)
    rows = [
        [*m.pair, m.better or "level", f"{m.share:.2f}" if by_runs else record(m), p_text(m.adjusted_p_value)]
        for m in pairs_by_place(own.verdict)
    ]
    header = ["A", "B", "Winner", "A12" if by_runs else "W–T–L", "p"]
    yield Table(f"Each pair, by {own.verdict.measure}", header, rows, names=3)
