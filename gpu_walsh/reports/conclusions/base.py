"""The conclusion of a job on one problem, and what any other has in common with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.data.arena import Json
from gpu_walsh.reports.elements import Element
from gpu_walsh.reports.methods import tests

if TYPE_CHECKING:  # Matplotlib is slow to import, so each `drawings` imports its own figures.
    from gpu_walsh.reports.figures.style import Drawing, Looks


@dataclass(frozen=True)
class Conclusion:
    """Each problem speaks for itself. A subclass adds one verdict over them all."""

    problems: list[Findings]

    has_own_verdict: ClassVar[bool] = False
    """If so, the console shows that alone, and each problem gets a heading in the full report."""

    @property
    def labels(self) -> set[str]:
        return {label for each in self.problems for label in each.dataset.labels}

    @property
    def has_failures(self) -> bool:
        return False

    def verdict(self) -> Iterator[Element]:
        """With the tables behind it."""
        return iter(())

    def lists(self) -> dict[str, list[Json]]:
        """What it adds to summary.json."""
        return {}

    def methods(self) -> Iterator[str]:
        """Sentences on how it was reached."""
        return tests(self.problems[0])

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        return iter(())

    def write_files(self, folder: Path) -> None:
        """Any that only this kind of report has."""
