"""The conclusion of a job on one problem, and what any other has in common with it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.verdicts import Verdict
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import layout
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.methods import tests
from gpu_walsh.reports.words import listing

if TYPE_CHECKING:  # Matplotlib is slow to import, so each `drawings` imports its own figures.
    from gpu_walsh.reports.figures.style import Drawing, Looks


@dataclass(frozen=True)
class Conclusion:
    """Each problem speaks for itself. A subclass adds one verdict over them all."""

    problems: list[Findings]

    has_own_verdict: ClassVar[bool] = False

    @property
    def labels(self) -> set[str]:
        return {label for each in self.problems for label in each.dataset.labels}

    @property
    def methods_used(self) -> list[Method | None]:
        return [each.method for each in self.problems]

    @property
    def has_failures(self) -> bool:
        return False

    def verdicts(self) -> list[tuple[str, Verdict]]:
        """Each with what it is about. The first is the headline."""
        return [(each.dataset.title, each.verdict) for each in self.problems]

    def headline(self) -> Iterator[Element]:
        """The opening, any warnings, and the table."""
        if len(self.problems) == 1:
            yield from layout.headline(self.problems[0])
            return
        yield Paragraph(f"No algorithm ran on all {len(self.problems):,} problems, so each is judged apart.", "verdict")
        yield self.leaders()

    def leading(self) -> Iterator[Element]:
        """The further tables that belong in a paper, and not in its appendix."""
        if len(self.problems) == 1 and not self.has_own_verdict:
            yield from layout.use_case_table(self.problems[0])

    def leaders(self) -> Table:
        rows = [
            [each.dataset.title, each.verdict.leader, listing(each.verdict.level), f"{len(each.verdict.behind):,}"]
            for each in self.problems
        ]
        return Table("The verdict on each problem", ["Problem", "Leader", "Level with it", "Behind"], rows, names=3)

    def sections(self) -> Iterator[tuple[str, Iterable[Element]]]:
        """Those that only this kind of report has, each with its heading."""
        return iter(())

    def lists(self) -> dict[str, list[Json]]:
        """What it adds to summary.json."""
        return {}

    def methods(self) -> Iterator[str]:
        """Sentences on how it was reached."""
        return tests(self.problems)

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        return iter(())

    def write_files(self, folder: Path) -> None:
        """Any that only this kind of report has."""
