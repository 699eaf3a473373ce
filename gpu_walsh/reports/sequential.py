"""The verdict of functions=auto."""

from collections.abc import Iterator

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.sequential import Settled
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import listing, percent, plural, with_interval


def _outcome(pair: Settled) -> str:
    if pair.better:
        return f"{pair.better} wins"
    return "open at the cap" if pair.is_open else f"within 50% ±{percent(pair.margin)}"


def verdict(findings: Findings) -> Iterator[Element]:
    pairs, labels, unit = findings.settled, findings.dataset.labels, findings.settled[0].unit
    leader = max(
        labels,
        key=lambda name: sum(
            (pair.better == name) - (name in (pair.a, pair.b) and pair.better not in (name, None)) for pair in pairs
        ),
    )
    rivals = {pair.b if pair.a == leader else pair.a: pair for pair in pairs if leader in (pair.a, pair.b)}
    groups = {
        "wins more often than it loses against": [name for name, pair in rivals.items() if pair.better == leader],
        f"has a win rate within {percent(pairs[0].margin)} of even against": [
            name for name, pair in rivals.items() if not pair.better and not pair.is_open
        ],
        "cannot be told, within the cap, from": [name for name, pair in rivals.items() if pair.is_open],
        "loses to": [name for name, pair in rivals.items() if pair.better == name],
    }
    claims = [f"{claim} {listing(names)}" for claim, names in groups.items() if names]
    goal = "reaching the target first" if findings.comparison else "the best value"
    if findings.comparison and not findings.description.target_known:
        goal = "reaching the better value first"
    budget = f" within {plural(findings.method.budget, 'evaluation')}" if findings.method else ""
    where = f"On {findings.dataset.title}, by {goal}{budget}"
    yield Paragraph(f"{where}, {leader} {'; it '.join(claims)}.", "verdict")
    ending = "reached its cap at" if any(pair.is_open for pair in pairs) else "settled every pair within"
    yield Paragraph(f"The study {ending} {plural(max(pair.figures.units for pair in pairs), unit)}.", "answer")


def table(pairs: list[Settled]) -> Iterator[Element]:
    rows = [
        [pair.a, pair.b, _outcome(pair), f"{pair.figures.units:,}", with_interval(pair.figures.rate, ".0%")]
        for pair in pairs
    ]
    header = ["A", "B", "Verdict", f"{pairs[0].unit.capitalize()}s", "A's win rate"]
    yield Table("Each pair, as it stood when it was settled", header, rows, names=3)
    yield Paragraph(
        "Ties count half. The intervals are confidence sequences: they hold together, at 95%, whenever one stops.",
        "note",
    )
