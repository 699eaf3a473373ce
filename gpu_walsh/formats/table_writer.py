"""The runs as columns, and as the CSV table that holds those."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gpu_walsh.data import Dataset, Source
from gpu_walsh.formats import cells
from gpu_walsh.formats.atomic import writing

_ROWS_AT_A_TIME = 2**16


def run_columns(datasets: Sequence[Dataset]) -> dict[str, np.ndarray]:
    """`converged`, `optimum_label` and `problem` are there only where they say something."""
    labels = np.array([source.words for source in Source], object)
    parts = [
        {
            "algorithm": np.full(len(table.solved), label, object),
            "instance": dataset.instances.name[table.instance],
            "repeat": table.repeat,
            "evaluations": table.evaluations,
            "solved": table.solved,
            "best": table.best,
            "optimum": dataset.instances.optimum[table.instance],
            "converged": table.converged,
            "optimum_label": labels[dataset.instances.source[table.instance]],
            "problem": np.full(len(table.solved), dataset.title, object),
        }
        for dataset in datasets
        for label, table in dataset.tables.items()
    ]
    wanted = {
        "converged": any(part["converged"].any() for part in parts),
        "optimum_label": not all(dataset.target_known for dataset in datasets),
        "problem": len(datasets) > 1,
    }
    names = [name for name in (parts[0] if parts else ()) if wanted.get(name, True)]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _cells(column: np.ndarray) -> list[object]:
    if column.dtype.kind == "f":
        return ["" if math.isnan(value) else value for value in column.tolist()]
    if column.dtype.kind in "OU":
        shown = {name: cells.as_text(str(name)) for name in set(column.tolist())}
        return [shown[name] for name in column.tolist()]
    return list(column.tolist())


def write_run_table(path: Path, datasets: Sequence[Dataset]) -> None:
    columns = run_columns(datasets)
    with writing(path) as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(columns)
        for first in range(0, len(columns["solved"]), _ROWS_AT_A_TIME):
            rows.writerows(zip(*(_cells(each[first:][:_ROWS_AT_A_TIME]) for each in columns.values()), strict=True))
