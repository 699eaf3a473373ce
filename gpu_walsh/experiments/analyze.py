"""From any input to its summary. The other experiments end here too, on their own results folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpu_walsh.errors import InputError
from gpu_walsh.experiments.characterize import characterize
from gpu_walsh.experiments.compare import compare
from gpu_walsh.experiments.plan import Questions
from gpu_walsh.experiments.stored import Stored, gather
from gpu_walsh.experiments.summary import Summary, add, describe, new_summary
from gpu_walsh.experiments.sweep import summarise_sweep
from gpu_walsh.formats.ioh_reader import read_ioh
from gpu_walsh.formats.results import MANIFEST, SWEEP_MANIFEST
from gpu_walsh.formats.run_table import read_run_table
from gpu_walsh.formats.sweep_folder import read_jobs
from gpu_walsh.formats.text import natural_order
from gpu_walsh.study import MAX_ALGORITHMS, Study

MAX_PROBLEMS = 2000


@dataclass(frozen=True)
class Analysis:
    summary: Summary
    studies: list[Study] = field(default_factory=list)


def _analyze_stored(stored: Stored, asked: Questions) -> Analysis:
    questions = replace(Questions.of(stored.identity), **asked.given())
    study = stored.study().settled(asked.target)
    summary = new_summary(stored.identity["experiment"], [])
    add(summary, study, "problems", [describe(study, questions.target)])
    if stored.identity["experiment"] == "characterize":
        characterize(summary, study, stored.identity["generations"])
    if stored.identity["experiment"] == "compare" or asked.given():
        compare(summary, study, questions)
    return Analysis(summary, [study])


def _analyze_folders(paths: Sequence[Path], asked: Questions) -> Analysis:
    """Results folders, folders of them, or sweeps. One experiment gets its full report, and several a ranking."""
    folders, failures, overrides = [], [], {}
    for path in paths:
        if (path / SWEEP_MANIFEST).exists():
            for job in read_jobs(path):
                if job.error:
                    failures.append({"job": job.number, "overrides": job.overrides, "cause": job.error})
                else:
                    folders.append(job.folder)
                    overrides[job.folder] = {key: value for key, value in job.overrides.items() if key != "shard"}
        elif (path / MANIFEST).exists():
            folders.append(path)
        else:
            folders += sorted((each.parent for each in path.glob(f"*/{MANIFEST}")), key=natural_order)
    experiments, faults = gather(folders)
    if faults and not experiments and not failures:
        raise InputError(faults[0])
    if len(experiments) == 1 and not failures and not faults:
        return _analyze_stored(experiments[0], asked)
    if asked.given():
        raise InputError(
            f"{', '.join(asked.given())} cannot be asked of a whole sweep. Name one job's folder as input."
        )
    failures += [{"job": None, "overrides": {}, "cause": fault} for fault in faults]
    return Analysis(new_summary("sweep", []) | summarise_sweep(experiments, overrides) | {"failures": failures})


def analyze(paths: Sequence[Path], asked: Questions) -> Analysis:
    if not paths:
        raise InputError(
            "experiment=analyze needs input=…: a results or sweep folder, a CSV table, or IOHprofiler logs."
        )
    for path in paths:
        if not path.exists():
            raise InputError(f"input {path} does not exist. Check the path.")
    ours = [
        any(path.glob(MANIFEST)) or any(path.glob(f"*/{MANIFEST}")) or any(path.glob(SWEEP_MANIFEST)) for path in paths
    ]
    tables = [path.is_file() and path.suffix.lower() not in (".zip", ".json") for path in paths]
    if all(ours):
        return _analyze_folders(paths, asked)
    if any(ours) or (any(tables) and len(paths) > 1):
        raise InputError(
            "Several inputs must be all results folders or all IOHprofiler logs. Export to one form first."
        )
    if tables[0] and asked.target is not None:
        raise InputError("A table has its own solved column, so target does not apply. Leave it out.")
    studies, notes = read_run_table(paths[0]) if tables[0] else read_ioh(paths)
    if len(studies) > MAX_PROBLEMS:
        raise InputError(
            f"The input has {len(studies):,} problems; up to {MAX_PROBLEMS:,} are reported. "
            "Do they belong in the instance column?"
        )
    if (most := max(len(study.labels) for study in studies)) > MAX_ALGORITHMS:
        raise InputError(
            f"The input has {most:,} algorithms; up to {MAX_ALGORITHMS} are compared. Analyze them in groups."
        )
    studies = [study.settled(asked.target) if study.traces else study for study in studies]
    summary = new_summary("compare", notes)
    for study in studies:
        add(summary, study, "problems", [describe(study, asked.target)])
        compare(summary, study, asked)
    return Analysis(summary, studies)
