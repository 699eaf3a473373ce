"""A verdict on one problem with the figures behind it, and its table."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gpu_walsh import stats
from gpu_walsh.analysis.deadlines import USER
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.regret import Basis, Regret
from gpu_walsh.analysis.verdicts import LEVEL, Match, Measure, Verdict
from gpu_walsh.options.generations import generations_of
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import (
    NOTHING,
    form_for,
    listing,
    p_text,
    percent,
    plural,
    short,
    with_interval,
    with_margin,
)

SCALES = {
    Basis.OPTIMUM: "A regret of 0 is the optimum, and 1 a random string.",
    Basis.BOUND: "A gap of 0 is a bound that no string passes, and 1 a random string.",
    Basis.BEST_FOUND: "A gap of 0 is the best value found, and 1 is where runs start.",
}
COLUMNS = {Measure.REGRET: "Regret", Measure.GAP: "Gap", Measure.VALUE: "Best value"}
_MANY_RUNS = 300  # With more, a failure that goes unseen is too rare to speak of.


@dataclass(frozen=True)
class Standings:
    verdict: Verdict
    problem: Description
    values: Mapping[str, Regret]
    value_measure: Measure | None
    efforts: Mapping[str, stats.Effort]
    populations: Mapping[str, object] = field(default_factory=dict)
    """Those that came from a search."""
    in_generations: bool = False
    chances: Mapping[str, stats.Estimate | None] = field(default_factory=dict)
    """Those of meeting the user's own deadline."""

    @staticmethod
    def of(findings: Findings) -> "Standings":
        last, method = findings.checkpoints[-1] if findings.checkpoints else None, findings.method
        searched = [own for own in method.algorithms if own.algorithm in method.searched] if method else []
        chances = findings.comparison.deadlines.chances if findings.comparison else []
        return Standings(
            findings.verdict,
            findings.description,
            {row.algorithm: row for row in last.ranked} if last else {},
            last.measure if last else None,
            {each.algorithm: each.figures for each in findings.comparison.efforts} if findings.comparison else {},
            {own.algorithm: own.parameters["population"] for own in searched},
            bool(findings.questions.checkpoints) and findings.questions.in_generations,
            {each.algorithm: each.probability for each in chances if each.requirement == USER},
        )

    @cached_property
    def matches(self) -> dict[str, Match]:
        """The leader's."""
        return self.verdict.against(self.verdict.leader)

    @property
    def by_rank(self) -> bool:
        return self.verdict.measure not in COLUMNS

    @property
    def noun(self) -> str:
        return "instance" if self.by_rank else "function"

    @property
    def moment(self) -> str:
        evaluations = self.verdict.evaluations or 0
        if self.in_generations and (generations := generations_of(evaluations)) is not None:
            return plural(generations, "generation")
        return plural(evaluations, "evaluation")

    @property
    def goal(self) -> str:
        if not self.problem.target_known:
            return "the best value found"
        if self.problem.target is not None:
            return f"the target of {self.problem.target:.15g}"
        return "the target" if "unknown" in self.problem.optima else "the optimum"

    @property
    def shows_efforts(self) -> bool:
        """With no target, only where the two at the top nearly always end alike, so that time decides."""
        if self.problem.target_known:
            return self.by_rank and any(each.solved for each in self.efforts.values())
        top = [self.efforts[label] for label in self.verdict.order[:2] if label in self.efforts]
        return len(top) == 2 and all(2 * each.solved > each.runs for each in top)

    def name(self, label: str) -> str:
        return f"{label} (population {self.populations[label]})" if label in self.populations else label

    def mean(self, label: str) -> stats.Estimate | None:
        row = self.values.get(label)
        return None if not row else row.best_value if self.value_measure is Measure.VALUE else row.regret

    @cached_property
    def form(self) -> str:
        """That of every mean, wherever it appears."""
        return form_for([self.mean(label) for label in self.values])

    def number(self, value: float) -> str:
        return format(value, self.form)

    @property
    def budgets_differ(self) -> bool:
        """Then each pair is judged within the shorter of its two."""
        return not self.verdict.evaluations and any(each.budgets for each in self.problem.algorithms)

    @property
    def are_figures_comparable(self) -> bool:
        """Whether the algorithms' own figures are on the same instances, and within one budget."""
        return self.problem.same_instances and self.problem.balanced and not self.budgets_differ

    @property
    def is_too_small(self) -> bool:
        """Whether no result could pass the correction for all pairs."""
        problem, pairs = self.problem, math.comb(len(self.verdict.order), 2)
        ways = 2 ** min(problem.distinct_functions, _MANY_RUNS)
        if problem.these_instances and pairs:
            runs = sorted(min(each.runs // problem.distinct_functions, _MANY_RUNS) for each in problem.algorithms)[-2:]
            ways = math.comb(sum(runs), runs[0]) ** problem.distinct_functions
        return 2 * pairs / LEVEL >= ways and not any(each.better for each in self.verdict.pairs)


def standing_of(verdict: Verdict, label: str) -> str:
    if label == verdict.leader:
        return "level" if verdict.level and not any(m.lead for m in verdict.against(label).values()) else "leads"
    if not (match := verdict.against(verdict.leader).get(label)):
        return "apart"
    if label in verdict.level:  # Only a suite's problems can disagree so.
        return "mixed" if match.adjusted_p_value < LEVEL else "level"
    return "behind" if label in verdict.behind else "ahead"


def record(match: Match) -> str:
    return f"{match.wins:,}–{match.ties:,}–{match.losses:,}"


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
        return {COLUMNS[measure]: means} if is_open and not own.budgets_differ else {}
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
        sentences.append("Each row's own figures are over its own runs, which differ.")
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
        reaches = [f"{each.algorithm} at {each.reach:,.0f}" for each in own.problem.algorithms if each.budgets]
        yield Paragraph(f"Runs were cut off for {listing(reaches)}. Each row is within its own budget.", "answer")
    complete = [each.runs for each in own.efforts.values() if each.mean] if own.shows_efforts else []
    if complete and min(complete) < _MANY_RUNS:
        unseen = percent(stats.proportion_estimate(0, min(complete), confidence_level=0.9).high)
        text = f"Where no run failed, ERT and its interval hold only if none does. Up to {unseen} could, unseen."
        yield Paragraph(text, "answer")


def pairs(own: Standings) -> Iterator[Element]:
    """Every pair by the verdict's test, with the higher placed first."""
    place, by_runs = (
        {name: place for place, name in enumerate(own.verdict.order)},
        any(m.shuffled for m in own.verdict.pairs),
    )
    matches = [match.seen_from(min(match.pair, key=place.__getitem__)) for match in own.verdict.pairs]
    rows = [
        [*m.pair, m.better or "level", f"{m.share:.2f}" if by_runs else record(m), p_text(m.adjusted_p_value)]
        for m in sorted(matches, key=lambda match: (place[match.a], place[match.b]))
    ]
    yield Table(
        f"Each pair, by {own.verdict.measure}", ["A", "B", "Winner", "A12" if by_runs else "W–T–L", "p"], rows, 3
    )
