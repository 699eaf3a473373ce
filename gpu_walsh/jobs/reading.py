"""A report on runs that were made earlier, by us or by others."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gpu_walsh.analysis.analysis import SUITE, Analysis, examine, overview
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.questions import Questions, Requirements
from gpu_walsh.analysis.sweep import Failure, Sweep, rank
from gpu_walsh.analysis.tuning import Race
from gpu_walsh.data import MAX_ALGORITHMS
from gpu_walsh.errors import InputError, real_number
from gpu_walsh.formats.atomic import write_json
from gpu_walsh.formats.ioh.reader import read_ioh
from gpu_walsh.formats.run_table import read_run_table
from gpu_walsh.formats.text import natural_order
from gpu_walsh.jobs.plan import as_list, questions_of
from gpu_walsh.jobs.suites import MAX_PROBLEMS
from gpu_walsh.jobs.workplace import Folder
from gpu_walsh.reports.publish import Outputs, publish
from gpu_walsh.reports.report import Report
from gpu_walsh.store.lock import holding
from gpu_walsh.store.manifest import FORMAT, MANIFEST, MANIFESTS, STUDY_MANIFEST, SWEEP_MANIFEST, claim
from gpu_walsh.store.pooling import arenas
from gpu_walsh.store.stored import Stored, gather
from gpu_walsh.store.study_folder import StudyFolder, title_of_part
from gpu_walsh.store.sweep_folder import read_jobs

_LOGS = (".zip", ".json", ".info")
_QUESTIONS = frozenset({"target", "deadline", "baseline", "total_budget"})


def _questions(experiments: Sequence[Stored], asked: Requirements, target: float | None) -> Questions:
    """Those of the first folder's last command, unless the user now asks others."""
    manifest = experiments[0].manifest
    earlier = questions_of(manifest.key.experiment, manifest.request)
    if not asked.given and target is None:
        return earlier
    return replace(earlier, use_cases=asked.over(earlier.use_cases))


def _method(experiments: Sequence[Stored]) -> Method | None:
    """None where seeds are pooled, or labels renamed, so that no one description holds."""
    manifests = [each.manifest for each in experiments]
    identities = {label: identity for each in manifests for label, identity in each.algorithms.items()}
    if (
        len(identities) < sum(len(each.algorithms) for each in manifests)
        or len({each.key.seed for each in manifests}) > 1
    ):
        return None
    searched = [label for each in manifests for label in each.request.searched]
    return Method.of(identities, manifests[0].key.seed, manifests[0].key.budget, searched)


def _read_study(path: Path) -> Report:
    folder, stored = StudyFolder.read(path)
    problems = []
    for name in stored["parts"]:
        if not (folder.part(name) / MANIFEST).exists():
            raise InputError(f"{folder.part(name)} is missing. Repeat the dataset's command to make it again.")
        (own,) = read_folders([folder.part(name)], Requirements(), None).analysis.problems
        problems.append(replace(own, dataset=replace(own.dataset, title=title_of_part(name))))
    return Report(
        overview(folder.kind, problems, stored["race"] and Race(**stored["race"])), folder.kind, seed=stored["seed"]
    )


def read_folders(paths: Sequence[Path], asked: Requirements, target: float | None, read: bool = True) -> Report:
    """Results folders, folders of them, or sweeps. One problem gets its full report, and a sweep a ranking."""
    if any((path / STUDY_MANIFEST).exists() for path in paths):
        if len(paths) > 1 or asked.given or target is not None:
            raise InputError("A study's folder is read alone, and as it was asked. For more, name one of its parts.")
        return _read_study(paths[0])
    folders, failures, overrides = [], [], {}
    for path in paths:
        if (path / SWEEP_MANIFEST).exists():
            for job in read_jobs(path):
                if job.error:
                    failures.append(Failure(job.number, job.overrides, job.error))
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
    failures += [Failure(None, {}, fault) for fault in faults]
    found = arenas(experiments, overrides)
    whole = len(found) == 1 and not failures and (len(experiments) == 1 or not overrides)
    whole = whole and len(found[0].dataset.labels) <= MAX_ALGORITHMS
    if not whole and (asked.given or target is not None):
        raise InputError(
            f"{', '.join(asked.given or ['target'])} cannot be asked of a whole sweep. Name one job's folder as input."
        )
    found = [replace(arena, dataset=arena.dataset.settled(target)) for arena in found]
    sweep = None
    if len(experiments) != 1 or not whole:
        devices = sorted({manifest.origin.device for each in experiments for manifest in each.shards.values()})
        methods = [method for each in experiments if (method := _method([each]))]
        sweep = Sweep([rank(arena) for arena in found], failures, devices, methods)
    if not whole:
        return Report(Analysis(sweep=sweep), "sweep")
    unfinished = [
        f"The runs of {label} in {each.folder} have not finished. Repeat their command to resume."
        for each in experiments
        for label in each.manifest.begun
    ]
    findings = examine(found[0].dataset, _questions(experiments, asked, target), _method(experiments))
    return Report(Analysis([findings], sweep, left_out=unfinished), experiments[0].manifest.key.experiment, read)


def _read_others(
    paths: Sequence[Path], asked: Requirements, target: float | None, columns: Mapping[str, str], maximize: bool | None
) -> Report:
    tables = [path.is_file() and path.suffix.lower() not in _LOGS for path in paths]
    if any(tables) and len(paths) > 1:
        raise InputError("Several inputs must be all results folders or all IOHprofiler logs. Join the tables first.")
    if columns and not tables[0]:
        raise InputError("columns is for a CSV table. Leave it out.")
    found = read_run_table(paths[0], columns, target, maximize) if tables[0] else read_ioh(paths, maximize)
    if len(found.datasets) > MAX_PROBLEMS:
        raise InputError(
            f"The input has {len(found.datasets):,} problems; up to {MAX_PROBLEMS:,} are reported. "
            "Do they belong in the instance column?"
        )
    if (most := max(len(dataset.labels) for dataset in found.datasets)) > MAX_ALGORITHMS:
        raise InputError(
            f"The input has {most:,} algorithms; up to {MAX_ALGORITHMS} are compared. Analyze them in groups."
        )
    datasets = [dataset.settled(target) if dataset.traces else dataset for dataset in found.datasets]
    findings = [examine(dataset, Questions(use_cases=asked)) for dataset in datasets]
    return Report(replace(overview(SUITE, findings), notes=found.notes, left_out=found.left_out), "compare", read=True)


def _is_ours(path: Path) -> bool:
    return any(any(path.glob(pattern)) for pattern in (*MANIFESTS, f"*/{MANIFEST}"))


def analyze(
    input: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    target: float | None = None,
    deadline: float | None = None,
    baseline: float | None = None,
    total_budget: float | None = None,
    columns: Mapping[str, str] | None = None,
    maximize: bool | None = None,
    folder: Folder = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Report on results folders, a sweep, a CSV table or IOHprofiler logs. The keywords are the command's keys."""
    paths = [Path(str(each)).expanduser() for each in as_list(input)]
    asked, outputs = Requirements.checked(deadline, baseline, total_budget), Outputs.checked(export, figures, folder)
    goal = None if target is None else real_number("target", target)
    if "terms" in outputs.exports:
        raise InputError("export=terms writes a problem's functions, which an analysis does not have. Leave it out.")
    if not paths:
        raise InputError(
            "experiment=analyze needs input=…: a results or sweep folder, a CSV table, or IOHprofiler logs."
        )
    if maximize not in (None, True, False):
        raise InputError(f"maximize must be true or false, not {maximize!r}.")
    if not isinstance(columns or {}, Mapping):
        raise InputError("columns must say which of your columns is which, as in columns={algorithm:solver}.")
    for path in paths:
        if not path.exists():
            raise InputError(f"input {path} does not exist. Check the path.")
    ours = [_is_ours(path) for path in paths]
    if any(ours) and not all(ours):
        raise InputError(
            "Several inputs must be all results folders or all IOHprofiler logs. Export to one form first."
        )
    if any(ours) and (columns or maximize is not None):
        raise InputError("A results folder knows its own columns and direction. Leave columns and maximize out.")
    report = (
        read_folders(paths, asked, goal) if all(ours) else _read_others(paths, asked, goal, columns or {}, maximize)
    )
    if folder is None:
        return report
    home = Path(folder).expanduser()
    identity = {"experiment": "analyze", "input": ", ".join(str(path.resolve()) for path in paths)}
    with holding(home):
        claim(home / MANIFEST, dict(identity), ignored=_QUESTIONS)
        if not (home / MANIFEST).exists():
            write_json(home / MANIFEST, {"format": FORMAT, "identity": identity})
        publish(home, report, outputs)
    return replace(report, folder=home)
