"""One verdict over the problems of a suite."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.suite import Suite, rank_suite
from gpu_walsh.analysis.verdicts import Match, Verdict
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import description, opening
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.standings import Standings, pairs_by_place, record, standing_of
from gpu_walsh.reports.summary import entry, plain
from gpu_walsh.reports.words import NOTHING, listing, p_clause, p_text, plural, with_interval

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks

_COLUMNS = 5  # Algorithms in one table.


def _score(match: Match) -> str:
    if match.wins == match.instances:
        return f"on {'both' if match.wins == 2 else f'all {match.wins:,}'} problems"
    return f"on {match.wins or 'none'} of the {match.instances:,} problems, and loses on {match.losses or 'none'}"


@dataclass(frozen=True)
class SuiteConclusion(Conclusion):
    suite: Suite

    has_own_verdict = True

    @staticmethod
    def of(problems: list[Findings]) -> Conclusion:
        """With only one problem, or no algorithm that ran on all, there is nothing to rank."""
        suite = rank_suite(problems) if len(problems) > 1 else None
        return SuiteConclusion(problems, suite) if suite else Conclusion(problems)

    def verdicts(self) -> list[tuple[str, Verdict]]:
        return [("suite", self.suite.verdict), *super().verdicts()]

    @property
    def _ranked_by(self) -> str:
        return "AOCC" if self.suite.by_aocc else "final regret"

    def _setting(self) -> str:
        known = any(each.description.target_known for each in self.problems)
        measure = "best value and then by time" if self.suite.by_aocc else "mean best value"
        if self.suite.by_aocc and known:
            is_open = any(e.checkpoints and any(a.unsolved for a in e.description.algorithms) for e in self.problems)
            measure = "time to the target" + " and then by best value" * is_open
        when = "Within" if self.suite.by_aocc and known else "After"
        if self.suite.verdict.evaluations:
            return f"{when} {Standings.of(self.problems[0]).moment}, judged by {measure}"
        if any(Standings.of(each).budgets_differ for each in self.problems):
            return f"Within each pair's shorter budget, judged by {measure}"
        if any(each.verdict.evaluations for each in self.problems):
            return f"Within each problem's budget, judged by {measure}"
        return f"Judged by {measure}"

    def _opening(self) -> str:
        suite, verdict, count = self.suite, self.suite.verdict, len(self.problems)
        leader, first = verdict.leader, suite.ranking[0]
        if len(verdict.order) == 1:
            when = f" within {Standings.of(self.problems[0]).moment}" if verdict.evaluations else ""
            return f"On these {count:,} problems{when}, {leader} has an AOCC of {with_interval(first.aocc, '.3f')}."
        matches = verdict.of_leader
        nearest, others = matches[verdict.order[1]], [self._other_ranks()]
        if verdict.behind == [nearest.b] == verdict.order[1:] and nearest.wins:
            return " ".join([f"{self._setting()}, {leader} beats {nearest.b} {_score(nearest)}.", *others]).strip()
        score = f"It beats {nearest.b} {_score(nearest)}."
        if not any(each.wins or each.losses for each in matches.values()):
            is_small = all(Standings.of(each).is_too_small for each in self.problems)
            score = (
                "Each alone has too few runs to show a difference." if is_small else "None alone shows a difference."
            )
        where = f"{self._setting()} on these {count:,} problems together"
        return opening.within_limit(
            lambda most: f"{where}, {opening.claim(verdict, most)}.",
            [*others, score.replace("It", leader, 1)] if any(others) else [score],
        )

    def _other_ranks(self) -> str:
        """Where another than the leader wins at some size, or has the best mean rank."""
        ranking, leader = self.suite.ranking, self.suite.verdict.leader
        for size, matches in self.suite.at_size.items():
            for match in (each for each in matches if leader in each.pair and each.better not in (None, leader)):
                return f"At size {size}, however, {match.better} beats {leader}."
        columns = {"": {each.algorithm: each.mean_rank for each in ranking}}
        for size in ranking[0].mean_rank_by_size:
            columns[f" at size {size}"] = {each.algorithm: each.mean_rank_by_size[size] for each in ranking}
        for where, ranks in columns.items():
            if ranks[best := min(ranks, key=ranks.__getitem__)] < ranks[leader]:
                return f"By {self._ranked_by}{where}, however, {best} has the best mean rank."
        return ""

    def headline(self) -> Iterator[Element]:
        suite, verdict = self.suite, self.suite.verdict
        yield Paragraph(self._opening(), "verdict")
        if absent := sorted(self.labels - set(verdict.order)):
            yield Paragraph(f"Not ranked, for lack of runs on some problems: {listing(absent)}.", "warning")
        if troubled := [each.dataset.title for each in self.problems if any(description.warnings(each.description))]:
            yield Paragraph(f"The full report has a warning on {opening.some(troubled, 2)}.", "warning")
        ranked, matches = {each.algorithm: each for each in suite.ranking}, verdict.of_leader
        rows = [ranked[name] for name in verdict.order]
        own = [matches[name].seen_from(name) if name in matches else None for name in verdict.order]
        sizes = {
            f"At {size}": [f"{each.mean_rank_by_size[size]:.2f}" for each in rows] for size in rows[0].mean_rank_by_size
        }
        columns = {
            "Algorithm": verdict.order,
            "Verdict": [standing_of(verdict, name) for name in verdict.order],
            "W–T–L": [record(match) if match else "" for match in own],
            "p": [p_text(match.adjusted_p_value) if match else "" for match in own],
            "Mean rank": [f"{each.mean_rank:.2f}" for each in rows],
            **sizes,
        }
        if not matches:
            columns = {"Algorithm": verdict.order}
        if (suite.by_aocc and max(each.aocc.value for each in rows) >= 0.001) or not matches:
            columns["AOCC"] = [with_interval(each.aocc, ".3f") for each in rows]
        cells, title = (
            [list(row) for row in zip(*columns.values(), strict=True)],
            f"Over {len(self.problems):,} problems",
        )
        yield Table(title, list(columns), cells, 1 + bool(matches), ("AOCC", *sizes))
        notes = [
            "W–T–L counts problems won, tied and lost against the first row, by their own tests; p pools those, with "
            f"Holm's correction. Ranks are by {self._ranked_by}{', overall and at each size' if sizes else ''}."
        ]
        notes += ["Mixed is where a few problems outweigh the others."] * ("mixed" in columns.get("Verdict", ()))
        aocc = ["AOCC is the share of targets reached, averaged over log evaluations."] * ("AOCC" in columns)
        yield Paragraph(" ".join([*notes * bool(matches), *aocc]), "note")
        for uneven in [each for each in map(Standings.of, self.problems) if each.budgets_differ][:1]:
            yield Paragraph(f"Budgets differ. On one problem, runs were cut off for {uneven.cut_offs}.", "answer")
        if suite.friedman is not None:
            functions = plural(suite.functions, "function")
            yield Paragraph(f"Friedman's test of the ranks on {functions} gives {p_clause(suite.friedman)}.", "answer")

    def _pairs(self) -> Iterator[Element]:
        suite, rows = self.suite, []
        for match in pairs_by_place(suite.verdict):
            rows.append([*match.pair, record(match), p_text(match.adjusted_p_value)])
            if suite.wilcoxon:
                rows[-1].append(p_text(suite.wilcoxon[min(match.pair), max(match.pair)]))
        if rows:
            yield Table(
                "Problems that A wins, ties and loses", ["A", "B", "W–T–L", "p", "Wilcoxon"][: len(rows[0])], rows, 2
            )
        if suite.wilcoxon:
            yield Paragraph(
                f"p is about these problems. Wilcoxon's test of {self._ranked_by} is about others like them, and takes "
                "the sizes of one function as one. Both have Holm's correction.",
                "note",
            )

    def _by_problem(self) -> Iterator[Element]:
        suite, names, cells = self.suite, self.suite.verdict.order, {}
        for cell in suite.cells:
            figure = cell.aocc if suite.by_aocc else cell.regret
            cells[cell.problem, cell.algorithm] = NOTHING if figure is None else f"{figure:.3f}{' *'[cell.rank == 1]}"
        yield self.leaders()
        for first in range(0, len(names), _COLUMNS):
            own = names[first : first + _COLUMNS]
            rows = [[each.dataset.title, *(cells[each.dataset.title, name] for name in own)] for each in self.problems]
            yield Table(
                f"{'AOCC' if suite.by_aocc else 'Mean regret'} on each problem (* best)", ["Problem", *own], rows
            )

    def sections(self) -> Iterator[tuple[str, Iterable[Element]]]:
        yield "Each pair", self._pairs()
        yield "Problem by problem", self._by_problem()

    def lists(self) -> dict[str, list[Json]]:
        suite = self.suite
        shared = {"ecdf_evaluations": plain(suite.evaluations), "friedman_p_value": suite.friedman}
        return {
            "ranking": [entry(each) | shared for each in suite.ranking],
            "ranking_pairs": [
                entry(each) | {"wilcoxon_p_value": suite.wilcoxon.get(each.pair)} for each in suite.verdict.pairs
            ],
            "by_problem": [entry(each) for each in suite.cells],
        }

    def methods(self) -> Iterator[str]:
        yield from super().methods()
        yield (
            "A pair's wins, ties and losses count the problems' own verdicts. One algorithm beats another over the "
            "suite if the sum of the problems' standardised test statistics is significant, it leads on more problems "
            "than it trails, and it loses no more than it wins."
        )
        if self.suite.by_aocc:
            yield (
                "Ranks are by the area under the ECDF (AOCC) over log evaluations, for 41 targets spaced "
                "logarithmically from a random string's gap to the best known value down to 1/10,000 of it."
            )
        if self.suite.wilcoxon:
            yield "Friedman's and Wilcoxon's tests took the sizes of one function as one unit."

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        if self.suite.verdict.pairs:
            yield studies.mean_ranks(self.suite)
        yield studies.ecdf(self.suite, looks)
