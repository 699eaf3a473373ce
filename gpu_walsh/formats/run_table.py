"""Datasets from a CSV table with a row per run."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gpu_walsh.data import Dataset, Instances, RunTable, Source
from gpu_walsh.errors import InputError
from gpu_walsh.formats.reading import Reading
from gpu_walsh.formats.table_columns import PROBLEM, SIZE, Columns
from gpu_walsh.formats.text import fault, natural_order, reading
from gpu_walsh.options.keys import COLUMNS


def _refuse_duplicates(table: Columns) -> None:
    keys = [table.values[name] for name in table.names]
    order = np.lexsort(keys)
    same = np.flatnonzero(np.all([np.diff(key[order]) == 0 for key in keys], axis=0))
    if len(same):
        first = same[table.lines[order[same + 1]].argmin()]
        earlier, later = table.lines[order[first : first + 2]]
        fix = (
            "Remove one, or give it another repeat" if "repeat" in table.names else "Number repeats in a repeat column"
        )
        if table.unused:
            fix += f". If one of {', '.join(table.unused)} tells them apart, name it, as in columns.dimension=NAME"
        raise fault(table.path, later, f"this run is a duplicate of the one on line {earlier}. {fix}")


def _direction(table: Columns, target: float) -> bool:
    """It is plain where some runs end on the target, and the others, which took longer, all end on one side of it."""
    best, spent = table.values["best"], table.values["evaluations"]
    on, below, above = best == target, best < target, best > target
    if on.all():
        return True
    if on.any() and below.any() != above.any() and spent[~on].mean() > spent[on].mean():
        maximize = bool(below.any())
        side = "below it as unsolved (maximize=true)" if maximize else "above it as unsolved (maximize=false)"
        table.notes.append(f"No run passes the target. Took the runs {side}.")
        return maximize
    raise InputError(
        f"{table.path} does not show whether higher values are better. Add maximize=true or maximize=false."
    )


def _problems(table: Columns) -> list[np.ndarray]:
    """The rows of each."""
    if not (splits := [table.values[name] for name in PROBLEM if name in table.names]):
        return [np.arange(len(table.lines))]
    order = np.lexsort(keys := np.stack(splits))
    return np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)


def _dataset(table: Columns, rows: np.ndarray, target: float | None, maximize: bool | None) -> Dataset:
    def column(name: str, missing: float = 0) -> np.ndarray:
        return table.values[name][rows] if name in table.values else np.full(len(rows), missing)

    used, instance = np.unique(column("instance"), return_inverse=True)
    best, optimum, source = column("best", np.nan), np.full(len(used), np.nan), np.full(len(used), Source.UNKNOWN)
    np.fmax.at(optimum, instance, column("optimum", np.nan))
    source[~np.isnan(optimum)] = Source.STATED
    source[instance[column("optimum_label").astype(bool)]] = Source.BEST_FOUND
    if target is None:
        solved = column("solved").astype(bool)
    elif maximize:
        solved = best >= target
    else:
        solved = best <= target
    gaps = (best - optimum[instance])[~solved]
    if maximize is None and (gaps < 0).any() != (gaps > 0).any():
        maximize = bool((gaps < 0).any())
    converged = column("converged").astype(bool) & ~solved
    whole = RunTable(instance, column("repeat"), column("evaluations"), solved, converged, best)
    algorithm = column("algorithm")
    order = np.lexsort((whole.repeat, instance, algorithm))
    tables = {
        table.names["algorithm"][algorithm[own[0]]]: whole.take(own)
        for own in np.split(order, np.flatnonzero(np.diff(algorithm[order])) + 1)
    }
    names = table.names["instance"][used] if "instance" in table.names else np.array(["1"], object)
    parts = {name: table.names[name][table.values[name][rows[0]]] for name in PROBLEM if name in table.names}
    return Dataset(
        ", ".join(part if name == "problem" else f"{name} {part}" for name, part in parts.items()) or table.path.name,
        maximize,
        Instances.named(names, optimum=optimum, source=source),
        rows=tables,
        target=target,
        function=repr([part for name, part in parts.items() if name not in SIZE]),
        size=", ".join(part for name, part in parts.items() if name in SIZE),
    )


def read_run_table(
    path: Path, columns: Mapping[str, str] | None = None, target: float | None = None, maximize: bool | None = None
) -> Reading:
    """A dataset for each problem and dimension. `columns` gives the user's name for each of ours."""
    theirs = {role: str(name) for role, name in (columns or {}).items()}
    for role in sorted(theirs.keys() - set(COLUMNS)):
        raise InputError(f"columns has no key {role}. Its keys are {', '.join(COLUMNS)}; its values are your names.")
    with reading(path), open(path, encoding="utf-8-sig", newline="") as file:
        table = Columns(path, file, theirs, outcome="solved" if target is None else "best")
    _refuse_duplicates(table)
    if target is not None:
        for line in table.lines[np.isnan(table.values["best"])][:1]:
            raise fault(path, line, "the best value is missing, so the run cannot be held against the target")
        maximize = _direction(table, target) if maximize is None else maximize
    datasets = [_dataset(table, own, target, maximize) for own in _problems(table)]
    datasets.sort(key=lambda dataset: natural_order(dataset.title))
    unused = [f"Columns that were not used: {', '.join(table.unused)}."] if table.unused else []
    return Reading(datasets, sorted(table.notes) + unused, [])
