"""summary.json and sweep.csv: the results as plain values. They are written, and never read back."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.analysis.fields import INLINE, INTERNAL
from gpu_walsh.analysis.sweep import JobResult, Sweep
from gpu_walsh.data.arena import Json
from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.cells import as_text
from gpu_walsh.stats import Estimate
from gpu_walsh.store.manifest import FORMAT


@cache
def _kinds(holder: type) -> dict[str, tuple[object, ...]]:
    """For each field: its type, and the alternatives or marks within that."""
    hints = get_type_hints(holder, include_extras=True)
    return {field.name: (hints[field.name], *get_args(hints[field.name])) for field in fields(holder)}


def entry(result: object) -> dict[str, Json]:
    """A result's fields. An estimate becomes `name` and `name_interval`."""
    found: dict[str, Json] = {}
    holder: type = type(result)
    for name, kinds in _kinds(holder).items():
        value = getattr(result, name)
        if INLINE in kinds:
            found |= entry(value)
        elif Estimate in kinds:
            found |= {name: value and value.value, f"{name}_interval": value and [value.low, value.high]}
        elif INTERNAL not in kinds:
            found[name] = _plain(value)
    return found


def _plain(value: object) -> Json:
    if is_dataclass(value):
        return entry(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.value if isinstance(value, Enum) else value  # type: ignore[return-value]


def _lists(findings: Findings) -> Iterator[tuple[str, Sequence[object]]]:
    yield "problems", [findings.description]
    if findings.method:
        yield "parameters", findings.method.algorithms
    if findings.settled:
        yield "sequential", findings.settled
    found, checkpoints = findings.comparison, findings.checkpoints
    if checkpoints:
        yield "characterization", findings.characterization
    for checkpoint in checkpoints or ([found.values] if found and found.values else []):
        yield "regret", checkpoint.rows
        yield "regret_pairs", checkpoint.pairs
    if found:
        lists: dict[str, Sequence[object]] = {
            "effort": found.efforts,
            "success_pairs": found.reliable,
            "ert_pairs": found.cheap,
            "win_rate": found.win_rates,
            "one_instance": found.first_by_run,
            "give_up": found.give_up,
            "deadline": found.deadlines.chances,
            "deadline_pairs": found.deadlines.pairs,
            "disagreements": found.disagreements,
            "skipped": found.skipped,
        }
        yield from lists.items()
    if found and found.surfaces:
        yield "surface", found.surfaces
        yield "convergence", found.convergence


def _job(job: JobResult) -> dict[str, Json]:
    setting = job.setting
    pooled = entry(setting.headline) | entry(setting.place)
    pooled = {name if name == "verdict" else f"pooled_{name}": value for name, value in pooled.items()}
    own: dict[str, Json] = {"job": job.job, "swept": dict(job.swept), "algorithm": setting.entrant.algorithm}
    return own | entry(job.headline) | pooled | {"verdict_within_algorithm": _plain(setting.verdict_within_algorithm)}


def summary(analysis: Analysis, experiment: str) -> dict[str, Json]:
    lists: dict[str, list[Json]] = {"problems": [], "skipped": []}
    for findings in analysis.problems:
        for name, results in _lists(findings):
            lists.setdefault(name, []).extend({"problem": findings.dataset.title, **entry(each)} for each in results)
    if suite := analysis.suite:
        lists["ranking"] = [entry(each) | {"ecdf_evaluations": _plain(suite.evaluations)} for each in suite.ranking]
        lists["ranking_pairs"] = [entry(each) for each in suite.duels]
        lists["by_problem"] = [entry(each) for each in suite.cells]
    if analysis.scaling:
        lists["scaling"] = [entry(each) for each in analysis.scaling]
    if analysis.tuning:
        lists["tuning"] = [entry(analysis.tuning)]
    if sweep := analysis.sweep:
        lists["settings"] = [entry(setting) for ranking in sweep.rankings for setting in ranking.settings]
        lists["jobs"] = [_job(job) for ranking in sweep.rankings for job in ranking.jobs]
        lists["failures"] = [entry(failure) for failure in sweep.failures]
        lists["devices"] = list(sweep.devices)
    notes = {"notes": _plain(analysis.notes), "left_out": _plain(analysis.left_out)}
    return {"format": FORMAT, "experiment": experiment, **notes, **lists}


def _cells(job: JobResult) -> dict[str, Json]:
    row: dict[str, Json] = {}
    for key, value in _job(job).items():
        if key == "swept":
            row |= job.swept
        elif (name := key.removesuffix("_interval")) != key:
            row[f"{name}_low"], row[f"{name}_high"] = value if isinstance(value, list) else (None, None)
        else:
            row[key] = value
    return row


def write_sweep_table(path: Path, sweep: Sweep) -> None:
    """A row for each job and algorithm, and for each failed job."""
    jobs = [job for ranking in sweep.rankings for job in ranking.jobs]
    rows, swept = [_cells(job) for job in jobs], {key for job in jobs for key in job.swept}
    for failure in sweep.failures:
        keys = {key: value for key, value in failure.overrides.items() if key in swept or not swept}
        rows.append({"job": failure.job, **keys, "verdict": "failed", "error": failure.cause})
    header = list(dict.fromkeys(key for row in rows for key in row))
    with writing(path) as file:
        lines: list[Sequence[Json]] = [header, *([row.get(key) for key in header] for row in rows)]
        csv.writer(file, lineterminator="\n").writerows(
            [as_text(x) if isinstance(x, str) else x for x in line] for line in lines
        )
