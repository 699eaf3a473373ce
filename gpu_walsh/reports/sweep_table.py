"""A sweep's jobs as plain values, and sweep.csv."""

import csv
from collections.abc import Sequence
from pathlib import Path

from gpu_walsh.analysis.sweep import JobResult, Sweep
from gpu_walsh.data.arena import Json
from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.cells import as_text
from gpu_walsh.reports.summary import entry, plain


def job_entry(job: JobResult) -> dict[str, Json]:
    setting = job.setting
    pooled = entry(setting.headline) | entry(setting.place)
    pooled = {name if name == "verdict" else f"pooled_{name}": value for name, value in pooled.items()}
    own: dict[str, Json] = {"job": job.job, "swept": dict(job.swept), "algorithm": setting.entrant.algorithm}
    return own | entry(job.headline) | pooled | {"verdict_within_algorithm": plain(setting.verdict_within_algorithm)}


def _cells(job: JobResult) -> dict[str, Json]:
    row: dict[str, Json] = {}
    for key, value in job_entry(job).items():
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
