"""A sweep's folder. Each job leaves a note of how it went, since no launcher reports that dependably."""

import os
from dataclasses import dataclass
from pathlib import Path

from gpu_walsh.formats.atomic import read_json, write_json
from gpu_walsh.store.claiming import SWEEP_MANIFEST, read_description

UNFINISHED = "It did not finish. Repeat the command on the same sweep folder to resume."


@dataclass(frozen=True)
class Note:
    number: int
    folder: Path
    overrides: dict[str, str]
    error: str | None


def _read_job(sweep: Path, path: Path) -> Note:
    note = read_json(path)
    return Note(int(path.stem), sweep / note["folder"], note["overrides"], note["error"])


def write_note(sweep: Path, job: Note) -> None:
    """A job that has finished stays finished. If a later command fails on it, that is noted apart."""
    note = {"folder": os.path.relpath(job.folder, sweep), "overrides": job.overrides, "error": job.error}
    path, setback = sweep / "jobs" / f"{job.number}.json", sweep / "jobs" / f"{job.number}.again"
    if job.error and path.exists() and not _read_job(sweep, path).error:
        write_json(setback, note)
    else:
        write_json(path, note)
        setback.unlink(missing_ok=True)


def take_setbacks(sweep: Path) -> list[Note]:
    """The finished jobs on which the present command has failed. Their notes are removed."""
    jobs = []
    for path in (sweep / "jobs").glob("[0-9]*.again"):
        jobs.append(_read_job(sweep, path))
        path.unlink()
    return sorted(jobs, key=lambda job: job.number)


def read_jobs(sweep: Path) -> list[Note]:
    """All the jobs, those that never started included."""
    expected = read_description(sweep / SWEEP_MANIFEST)["jobs"]
    jobs = {number: Note(number, sweep, {}, UNFINISHED) for number in range(expected)}
    jobs |= {int(path.stem): _read_job(sweep, path) for path in (sweep / "jobs").glob("[0-9]*.json")}
    return [jobs[number] for number in sorted(jobs)]
