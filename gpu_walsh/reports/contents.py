"""What a report holds, in each of the forms that it is published in."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gpu_walsh.analysis.analysis import Analysis
from gpu_walsh.reports import console, layout, summary
from gpu_walsh.reports.blocks import Block
from gpu_walsh.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    analysis: Analysis
    experiment: str
    read: bool = False
    """Whether the runs were read from an input, and not made just now."""
    write_terms: Callable[[Path], None] | None = None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return summary.summary(self.analysis, self.experiment)

    @cached_property
    def blocks(self) -> list[Block]:
        return list(layout.blocks(self.analysis, self.read))

    @property
    def studies(self) -> list[Study]:
        return [findings.study for findings in self.analysis.problems]

    @cached_property
    def text(self) -> str:
        page = io.StringIO()
        console.show(self.blocks, page, width=80)
        return "\n".join(line.rstrip() for line in page.getvalue().strip("\n").splitlines())
