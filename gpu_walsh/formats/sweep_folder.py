"""A sweep's folder. Each job leaves a note of how it went, since no launcher reports that dependably."""

from dataclasses import dataclass
from pathlib import Path

from gpu_walsh.formats.atomic import read_json, write_json
from gpu_walsh.formats.results import SWEEP_MANIFEST, read_manifest

UNFINISHED = "It did not finish. Repeat the command on the same sweep folder to resume."


@dataclass(frozen=True)
class Job:
    number: int
    folder: Path
    overrides: dict[str, str]
    error: str | None


def write_job(sweep: Path, job: Job) -> None:
    note = {"folder": job.folder.relative_to(sweep).as_posix(), "overrides": job.overrides, "error": job.error}
    write_json(sweep / "jobs" / f"{job.number}.json", note)


def read_jobs(sweep: Path) -> list[Job]:
    """All the jobs, those that never started included."""
    jobs = {
        number: Job(number, sweep, {}, UNFINISHED) for number in range(read_manifest(sweep / SWEEP_MANIFEST)["jobs"])
    }
    for path in (sweep / "jobs").glob("[0-9]*.json"):
        note = read_json(path)
        jobs[int(path.stem)] = Job(int(path.stem), sweep / note["folder"], note["overrides"], note["error"])
    return [jobs[number] for number in sorted(jobs)]
