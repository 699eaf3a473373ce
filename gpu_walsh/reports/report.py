"""What a job gives back to its caller."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gpu_walsh.data import Dataset, Runs
from gpu_walsh.errors import InputError, suggestion
from gpu_walsh.formats.table_writer import run_columns
from gpu_walsh.options import Execution, Kind
from gpu_walsh.reports import layout
from gpu_walsh.reports.brief import brief
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.console import as_text
from gpu_walsh.reports.elements import Element, Paragraph
from gpu_walsh.reports.methods import methods
from gpu_walsh.reports.page import page
from gpu_walsh.reports.publish import publish
from gpu_walsh.reports.summary import summary
from gpu_walsh.store.claiming import MANIFESTS
from gpu_walsh.store.lock import holding

NO_TERMS = "export=terms writes a problem's functions, which an analysis does not have. Leave it out."


class Backing(Protocol):
    """What a report can ask of the experiment behind one of its problems."""

    def write_terms(self, folder: Path) -> None: ...

    def run_again(self, label: str, instance: int, repeat: int) -> Runs: ...


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Print it for the verdict. `summary` has every number, and `runs` every run."""

    conclusion: Conclusion
    experiment: str
    read: bool = False
    """Whether the runs were read from an input, and not made just now."""
    notes: Sequence[str] = ()
    """How the input was understood."""
    left_out: Sequence[str] = ()
    """The parts of the input that could not be used, each with the cause."""
    seed: int | None = None
    """A study's own, from which its experiments' seeds follow."""
    command: str | None = None
    folder: Path | None = None
    """The job's own results folder, if it has one."""
    backings: Mapping[str, Backing] = field(default_factory=dict)
    """By the titles of their problems. An analysis has none."""
    unabridged: Callable[[], list[Dataset]] | None = None
    """Where the datasets lack improvements, this reads them whole."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return summary(self)

    @cached_property
    def elements(self) -> list[Element]:
        return list(layout.elements(self))

    @cached_property
    def brief(self) -> list[Element]:
        """What the console shows."""
        return brief(self)

    @cached_property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return methods(self)

    @cached_property
    def text(self) -> str:
        """The full report."""
        return as_text([*self.elements, Paragraph("Methods", "heading"), Paragraph(self.methods)])

    @property
    def datasets(self) -> list[Dataset]:
        return [findings.dataset for findings in self.conclusion.problems]

    @property
    def runs(self) -> dict[str, np.ndarray]:
        """The columns of runs.csv, as pandas.DataFrame takes them."""
        return run_columns(self.datasets)

    def best_string(self, algorithm: str | None = None, instance: int = 0, problem: str | None = None) -> np.ndarray:
        """As words, the best string that this algorithm, or any, found on an instance. See Pool.assignment."""
        datasets = {dataset.title: dataset for dataset in self.datasets}
        if problem not in datasets and (problem is not None or len(datasets) != 1):
            raise InputError(f"Say which problem is meant. {suggestion(str(problem), datasets)}")
        dataset = datasets[problem] if problem else self.datasets[0]
        if algorithm is not None and algorithm not in dataset.labels:
            raise InputError(f"There is no algorithm {algorithm} here. {suggestion(algorithm, dataset.labels)}")
        found = [
            (dataset.sign * runs.best[run], label, run)
            for label, runs in dataset.traces.items()
            if algorithm in (None, label)
            for run in np.flatnonzero(dataset.instances.number[runs.instance] == instance)
        ]
        if found:
            _, label, run = min(found)
            if (runs := dataset.traces[label]).genome.shape[1]:
                return runs.genome[run].copy()
            if backing := self.backings.get(dataset.title):  # The runs were cut back from a longer budget.
                again = backing.run_again(label, instance, int(runs.repeat[run]))
                if again.best[0] == runs.best[run]:
                    return again.genome[0]
        raise InputError(
            f"This report holds no string for instance {instance}. A table has none, and nor do runs that are read "
            "under a shorter budget than their own: for those, ask the report of the call that has that budget."
        )

    def save(self, folder: str | os.PathLike[str], export: str | Sequence[str] = (), figures: bool = True) -> None:
        """Write the report, its summary and its figures. They replace an earlier report there, and nothing else."""
        path = Path(folder).expanduser()
        execution = Execution.of(Kind.ANALYZE, {"folder": path, "export": export, "figures": figures})
        if "terms" in execution.export and not self.backings:
            raise InputError(NO_TERMS)
        own = self.folder is not None and path.resolve() == self.folder.resolve()
        if not own and any((path / name).exists() for name in MANIFESTS):
            raise InputError(f"{path} is the results folder of another job. Name another folder.")
        with holding(path):
            publish(path, self, execution)

    def __str__(self) -> str:
        return f"{as_text(self.brief)}\n\nThe full report is in .text, and .save(folder) writes it as a page."

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from gpu_walsh.reports.figures import drawn  # Matplotlib is slow to import.

        return page(self, drawn(self.conclusion, self.read), whole=False)
