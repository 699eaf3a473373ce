"""The summary: plain JSON values that hold every number in the report, the tables and the figures."""

from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np

from gpu_walsh.formats.results import FORMAT
from gpu_walsh.stats import Estimate, Outcomes, holm
from gpu_walsh.study import SOURCES, RunTable, Study

Entry: TypeAlias = dict[str, Any]
Summary: TypeAlias = dict[str, Any]


def estimate(name: str, value: Estimate | None) -> Entry:
    return {name: value and value.value, f"{name}_interval": value and [value.low, value.high]}


def entry_of(result: Any) -> Entry:
    """A result from stats as flat keys. An estimate becomes `name` and `name_interval`."""
    entry: Entry = {}
    for field in fields(result):
        value = getattr(result, field.name)
        entry |= estimate(field.name, value) if "Estimate" in str(field.type) else {field.name: value}
    return entry


def outcomes_of(table: RunTable) -> Outcomes:
    return Outcomes(table.evaluations, table.solved, table.instance, table.converged)


def instance_means(instance: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Repeats are not independent instances, so they are averaged first. NaN where an instance has no run."""
    runs = np.bincount(instance, minlength=count)
    return np.divide(np.bincount(instance, values, count), runs, out=np.full(count, np.nan), where=runs > 0)


def pair_verdicts(tests: dict[tuple[str, str], tuple[float, float]]) -> list[Entry]:
    """From each pair's lead (of a over b) and p-value: which is better, after Holm's correction."""
    entries = []
    for ((a, b), (lead, p)), adjusted in zip(tests.items(), holm([p for _, p in tests.values()]), strict=True):
        better = (a if lead > 0 else b) if adjusted < 0.05 else None
        entries.append({"a": a, "b": b, "better": better, "p_value": p, "adjusted_p_value": adjusted})
    return entries


def new_summary(experiment: str, notes: list[str]) -> Summary:
    return {"format": FORMAT, "experiment": experiment, "notes": notes, "problems": [], "skipped": []}


def add(summary: Summary, study: Study, name: str, entries: list[Entry]) -> None:
    summary.setdefault(name, []).extend({"problem": study.title} | entry for entry in entries)


def describe(study: Study, target: float | None) -> Entry:
    """What was read."""
    own, beaten = study.instances, np.flatnonzero(study.beaten if study.maximize is not None else [])
    algorithms = []
    for label, table in study.tables.items():
        censored = table.evaluations[table.cut_off]
        algorithms.append(
            {
                "algorithm": label,
                "instances": int(np.count_nonzero(np.bincount(table.instance))),
                "runs": len(table.solved),
                "unsolved": int((~table.solved).sum()),
                "converged": int(table.converged.sum()),
                "budgets": [int(censored.min()), int(censored.max())] if len(censored) else None,
            }
        )
    return {
        "direction": {True: "maximize", False: "minimize", None: None}[study.maximize],
        "instances": len(own),
        "bits": [int(own.bits.min()), int(own.bits.max())] if own.bits.any() else None,
        "optima": {SOURCES[source]: int(count) for source, count in enumerate(np.bincount(own.source)) if count},
        "target": target,
        "beaten_count": len(beaten),
        "beaten": [
            {"instance": str(own.name[i]), "stated": float(own.optimum[i]), "found": float(study.best_found[i])}
            for i in beaten[:1000]
        ],
        "algorithms": algorithms,
    }
