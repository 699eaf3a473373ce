"""The verdict of functions=auto."""

from collections.abc import Iterator

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.sequential import Settled
from gpu_walsh.reports.description import scope
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.opening import some, within_limit
from gpu_walsh.reports.standings import Standings, record, standing_of
from gpu_walsh.reports.words import percent, plural, with_interval
from gpu_walsh.stats import Estimate

_NOTE = "Ties count half. The intervals are confidence sequences: they hold together, at 95%, whenever one stops."


def _outcome(pair: Settled) -> str:
    if pair.better:
        return f"{pair.better} wins"
    if pair.by_luck:
        return "within a search's luck"
    return "open at the cap" if pair.is_open else f"within 50% ±{percent(pair.margin)}"


def _of_leader(findings: Findings) -> dict[str, Settled]:
    leader = findings.verdict.leader
    return {pair.b if pair.a == leader else pair.a: pair for pair in findings.settled if leader in (pair.a, pair.b)}


def opening(findings: Findings) -> str:
    verdict, own, rivals, first = findings.verdict, Standings.of(findings), _of_leader(findings), findings.settled[0]
    groups = {
        "beats": verdict.behind,
        f"has a win rate within {percent(first.margin)} of even against": [
            name for name in verdict.level if rivals[name].figures.within_margin
        ],
        "is within a population search's luck of": [name for name in verdict.level if rivals[name].by_luck],
        "cannot be told, within the cap, from": [name for name in verdict.level if rivals[name].is_open],
        "loses to": verdict.beaten_by,
    }
    goal = "best value"
    if findings.comparison:
        known = findings.description.target_known
        goal = f"time to {own.goal} and then best value" if known else "best value and then time"
    on = (
        scope(findings.description)
        if first.unit == "repeat" or own.problem.distinct_functions == 1
        else f"{findings.dataset.family} instances"
    )

    def claims(most: int) -> str:
        said = "; it ".join(
            f"{claim} {some([*map(own.name, names)], most)}" for claim, names in groups.items() if names
        )
        return f"Within {own.moment} on {on}, by how often it wins on {goal}, {own.name(verdict.leader)} {said}."

    ending = "reached its cap at" if any(pair.is_open for pair in findings.settled) else "settled every pair within"
    longest = plural(max(pair.figures.units for pair in findings.settled), first.unit)
    return within_limit(claims, [f"The study {ending} {longest}."])


def _rate_of(name: str, pair: Settled) -> Estimate:
    rate = pair.figures.rate
    return rate if name == pair.a else Estimate(1 - rate.value, 1 - (rate.high or 1), 1 - (rate.low or 0))


def table(findings: Findings) -> Iterator[Element]:
    verdict, rivals = findings.verdict, _of_leader(findings)
    matches, rows = verdict.of_leader, [[verdict.leader, standing_of(verdict, verdict.leader), "", ""]]
    for name in verdict.order[1:]:
        rate = with_interval(_rate_of(name, rivals[name]), ".0%")
        rows.append([name, standing_of(verdict, name), record(matches[name].seen_from(name)), rate])
    yield Table(
        "Win rate against the leader, when that was settled", ["Algorithm", "Verdict", "W–T–L", "Win rate"], rows, 2
    )
    yield Paragraph(
        f"W–T–L counts {findings.settled[0].unit}s won, tied and lost against the first row. {_NOTE}", "note"
    )


def pairs(settled: list[Settled]) -> Iterator[Element]:
    rows = [
        [pair.a, pair.b, _outcome(pair), f"{pair.figures.units:,}", with_interval(pair.figures.rate, ".0%")]
        for pair in settled
    ]
    header = ["A", "B", "Verdict", f"{settled[0].unit.capitalize()}s", "A's win rate"]
    yield Table("Each pair, as it stood when it was settled", header, rows, names=3)
    yield Paragraph(_NOTE, "note")
