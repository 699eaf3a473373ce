"""What a report holds, in each of the forms that it is published in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gpu_walsh.analysis.analysis import Analysis
from gpu_walsh.data import Dataset
from gpu_walsh.reports import console, layout, summary
from gpu_walsh.reports.brief import brief
from gpu_walsh.reports.elements import Element, Paragraph
from gpu_walsh.reports.methods import methods


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    analysis: Analysis
    experiment: str
    read: bool = False
    """Whether the runs were read from an input, and not made just now."""
    write_terms: Callable[[Path], None] | None = None
    command: str | None = None
    seed: int | None = None
    """A study's own, from which its experiments' seeds follow."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return summary.summary(self.analysis, self.experiment)

    @cached_property
    def elements(self) -> list[Element]:
        return list(layout.elements(self.analysis, self.read))

    @property
    def datasets(self) -> list[Dataset]:
        return [findings.dataset for findings in self.analysis.problems]

    @cached_property
    def brief(self) -> list[Element]:
        """What the console shows."""
        return brief(self.analysis, self.read)

    @cached_property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return methods(self.analysis, self.command, self.seed)

    @cached_property
    def text(self) -> str:
        """The full report."""
        return console.as_text([*self.elements, Paragraph("Methods", "heading"), Paragraph(self.methods)])
