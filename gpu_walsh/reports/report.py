"""What a job gives back to its caller."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gpu_walsh.errors import InputError, suggestion
from gpu_walsh.formats.table_writer import run_columns
from gpu_walsh.reports.console import as_text
from gpu_walsh.reports.contents import Contents
from gpu_walsh.reports.page import page
from gpu_walsh.reports.publish import Outputs, publish
from gpu_walsh.store.lock import holding
from gpu_walsh.store.manifest import MANIFESTS


@dataclass(frozen=True, eq=False, repr=False)
class Report(Contents):
    """Print it for the verdict. `summary` has every number, and `runs` every run."""

    folder: Path | None = None
    """The job's own results folder, if it has one."""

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
            (dataset.sign * runs.best[run], runs.genome[run])
            for label, runs in dataset.traces.items()
            if algorithm in (None, label) and runs.genome.shape[1]
            for run in np.flatnonzero(dataset.instances.number[runs.instance] == instance)
        ]
        if not found:
            raise InputError(f"This report holds no string for instance {instance}.")
        return min(found, key=lambda each: each[0])[1].copy()

    def save(self, folder: str | os.PathLike[str], export: str | Sequence[str] = (), figures: bool = True) -> None:
        """Write the report, its summary and its figures. They replace an earlier report there, and nothing else."""
        path = Path(folder).expanduser()
        outputs = Outputs.checked(export, figures, path)
        own = self.folder is not None and path.resolve() == self.folder.resolve()
        if not own and any((path / name).exists() for name in MANIFESTS):
            raise InputError(f"{path} is the results folder of another job. Name another folder.")
        with holding(path):
            publish(path, self, outputs)

    def __str__(self) -> str:
        return f"{as_text(self.brief)}\n\nThe full report is in .text, and .save(folder) writes it as a page."

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from gpu_walsh.reports.figures import drawn  # Matplotlib is slow to import.

        return page(self, drawn(self.analysis, self.read), whole=False)
