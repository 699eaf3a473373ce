"""A verdict on one problem with the figures behind it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gpu_walsh import stats
from gpu_walsh.analysis.deadlines import USER
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.regret import Basis, Regret
from gpu_walsh.analysis.verdicts import LEVEL, Match, Measure, Verdict
from gpu_walsh.options.generations import generations_of
from gpu_walsh.reports.words import (
    form_for,
    listing,
    plural,
)

SCALES = {
    Basis.OPTIMUM: "A regret of 0 is the optimum, and 1 a random string.",
    Basis.BOUND: "A gap of 0 is a bound that no string passes, and 1 a random string.",
    Basis.BEST_FOUND: "A gap of 0 is the best value found, and 1 is where runs start.",
}
COLUMNS = {Measure.REGRET: "Regret", Measure.GAP: "Gap", Measure.VALUE: "Best value"}
MANY_RUNS = 300  # With more, a failure that goes unseen is too rare to speak of.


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

    @property
    def matches(self) -> dict[str, Match]:
        """The leader's."""
        return self.verdict.of_leader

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
    def cut_offs(self) -> str:
        return listing([f"{each.algorithm} at {each.reach:,.0f}" for each in self.problem.algorithms if each.budgets])

    @property
    def are_figures_comparable(self) -> bool:
        """Whether the algorithms' own figures are on the same instances, and within one budget."""
        return self.problem.same_instances and self.problem.balanced and not self.budgets_differ

    @property
    def is_too_small(self) -> bool:
        """Whether no result could pass the correction for all pairs."""
        problem, pairs = self.problem, math.comb(len(self.verdict.order), 2)
        ways = 2 ** min(problem.distinct_functions, MANY_RUNS)
        if problem.these_instances and pairs:
            runs = sorted(min(each.runs // problem.distinct_functions, MANY_RUNS) for each in problem.algorithms)[-2:]
            ways = math.comb(sum(runs), runs[0]) ** problem.distinct_functions
        return 2 * pairs / LEVEL >= ways and not any(each.better for each in self.verdict.pairs)


def standing_of(verdict: Verdict, label: str) -> str:
    if label == verdict.leader:
        return "level" if verdict.level and not any(m.lead for m in verdict.of_leader.values()) else "leads"
    if not (match := verdict.of_leader.get(label)):
        return "apart"
    if not match.better:  # Only a suite's problems can disagree so.
        return "mixed" if match.adjusted_p_value < LEVEL else "level"
    return "ahead" if match.better == label else "behind"


def pairs_by_place(verdict: Verdict) -> list[Match]:
    """Every pair, from the side of the higher placed, and in the order of the table."""
    place = verdict.order.index
    matches = [match.seen_from(min(match.pair, key=place)) for match in verdict.pairs]
    return sorted(matches, key=lambda match: (place(match.a), place(match.b)))


def record(match: Match) -> str:
    return f"{match.wins:,}–{match.ties:,}–{match.losses:,}"
