"""One ranking over the problems of a suite."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.suite import Suite, rank_suite
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import answers, description
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.summary import entry, plain
from gpu_walsh.reports.words import listing, p_text, with_interval

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks

_COLUMNS = 6  # Algorithms in one table.
_BY_RANK = answers.Wording(
    "ranks ahead of", "", "ranks ahead", lambda duel: f"mean rank {duel.figure_a:.2f} against {duel.figure_b:.2f}"
)


@dataclass(frozen=True)
class SuiteConclusion(Conclusion):
    suite: Suite

    has_own_verdict = True

    @staticmethod
    def of(problems: list[Findings]) -> Conclusion:
        """With only one problem, or no algorithm that ran on all, there is nothing to rank."""
        budgets = [each.method.budget if each.method else None for each in problems]
        suite = rank_suite([each.dataset for each in problems], budgets) if len(problems) > 1 else None
        return SuiteConclusion(problems, suite) if suite else Conclusion(problems)

    def verdict(self) -> Iterator[Element]:
        suite = self.suite
        best, count, standing = suite.ranking[0], len(suite.problems), suite.standing
        where = f"Over {count} problems" if suite.over_problems else f"On these {count} problems alone"
        if standing:
            yield Paragraph(f"{where}: {answers.answer(standing, _BY_RANK, count)}", "verdict")
        else:
            yield Paragraph(f"{where}, {best.algorithm} has an AOCC of {with_interval(best.aocc, '.3f')}.", "verdict")
        names = [each.algorithm for each in suite.ranking]
        if absent := sorted(self.labels - set(names)):
            yield Paragraph(f"Not ranked, for lack of runs on some problems: {listing(absent)}.", "warning")
        against = {duel.seen_from(best.algorithm).b: duel for duel in suite.duels if best.algorithm in duel.pair}
        rows = [
            [
                each.algorithm,
                f"{each.mean_rank:.2f}",
                with_interval(each.aocc, ".3f"),
                p_text(against[each.algorithm].adjusted_p_value) if each.algorithm in against else "",
            ]
            for each in suite.ranking
        ]
        yield Table("Ranking", ["Algorithm", "Mean rank", "AOCC", "p against the first"], rows)
        test = "Wilcoxon's test over problems" if suite.over_problems else "a sign test over runs"
        yield Paragraph(
            f"AOCC is the share of targets reached, averaged over log evaluations. Ranks are by AOCC, and p is "
            f"{test} with Holm's correction.",
            "note",
        )
        cells = {
            (cell.problem, cell.algorithm): f"{cell.aocc:.3f}{'*' if cell.rank == 1 else ' '}" for cell in suite.cells
        }
        for first in range(0, len(names), _COLUMNS):
            own = names[first : first + _COLUMNS]
            rows = [[problem, *(cells[problem, name] for name in own)] for problem in suite.problems]
            yield Table("AOCC on each problem (* highest)", ["Problem", *own], rows)
        yield from description.parameters([each.method for each in self.problems])

    def lists(self) -> dict[str, list[Json]]:
        suite = self.suite
        return {
            "ranking": [entry(each) | {"ecdf_evaluations": plain(suite.evaluations)} for each in suite.ranking],
            "ranking_pairs": [entry(each) for each in suite.duels],
            "by_problem": [entry(each) for each in suite.cells],
        }

    def methods(self) -> Iterator[str]:
        over_problems = self.suite.over_problems
        test = "Wilcoxon's signed-rank test over problems" if over_problems else "a sign test over paired runs"
        yield (
            "Runs were scored by the area under the ECDF (AOCC) over log evaluations, for 41 targets spaced "
            "logarithmically from a random string's gap to the best known value down to 1/10,000 of it. "
            f"Algorithms were ranked by it on each problem, and compared by {test} with Holm's correction at 5%."
        )

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        if self.suite.duels:
            yield studies.critical_difference(self.suite, looks)
        yield studies.ecdf(self.suite, looks)
