"""An analysis: a report on runs that were made earlier, by us or by others."""

from dataclasses import replace
from pathlib import Path

from gpu_walsh.analysis.findings import examine
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import write_json
from gpu_walsh.formats.ioh.reader import read_ioh
from gpu_walsh.formats.reading import Reading
from gpu_walsh.formats.run_table import read_run_table
from gpu_walsh.jobs.job import Job, Order
from gpu_walsh.jobs.stored_reports import read_folders, read_study
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.limits import MAX_ALGORITHMS, MAX_PROBLEMS
from gpu_walsh.options import Kind
from gpu_walsh.reports.conclusions.suite import SuiteConclusion
from gpu_walsh.reports.report import NO_TERMS, Report
from gpu_walsh.store.claiming import FORMAT, MANIFEST, MANIFESTS, STUDY_MANIFEST, claim
from gpu_walsh.store.key import Identity

_LOGS = (".zip", ".json", ".info")
_QUESTIONS = ("target", "deadline", "baseline", "total_budget")  # Format 1 made them part of an analysis's identity.


def _is_ours(path: Path) -> bool:
    return any(any(path.glob(pattern)) for pattern in (*MANIFESTS, f"*/{MANIFEST}"))


def _refuse_too_much(found: Reading) -> None:
    if len(found.datasets) > MAX_PROBLEMS:
        raise InputError(
            f"The input has {len(found.datasets):,} problems; up to {MAX_PROBLEMS:,} are reported. "
            "Do they belong in the instance column?"
        )
    if (most := max(len(dataset.labels) for dataset in found.datasets)) > MAX_ALGORITHMS:
        raise InputError(
            f"The input has {most:,} algorithms; up to {MAX_ALGORITHMS} are compared. Analyze them in groups."
        )


class Analysis(Job):
    def __init__(self, order: Order) -> None:
        if order.algorithms is not None or order.problem is not None:
            raise InputError("experiment=analyze reports on all of its input. Leave algorithms and problem out.")
        self._sampling, self._questions, self._paths = order.sampling, order.questions, order.sampling.input or ()
        if not self._paths:
            raise InputError(
                "experiment=analyze needs input=…: a results or sweep folder, a CSV table, or IOHprofiler logs."
            )

    def _read_ours(self) -> Report:
        paths, target = self._paths, self._sampling.target
        if self._sampling.given("columns", "maximize"):
            raise InputError("A results folder knows its own columns and direction. Leave columns and maximize out.")
        if not any((path / STUDY_MANIFEST).exists() for path in paths):
            return read_folders(paths, self._questions, target)
        if len(paths) > 1 or self._questions.requirements or target is not None:
            raise InputError("A study's folder is read alone, and as it was asked. For more, name one of its parts.")
        return read_study(paths[0])

    def _read_others(self) -> Report:
        paths, own = self._paths, self._sampling
        tables = [path.is_file() and path.suffix.lower() not in _LOGS for path in paths]
        if any(tables) and len(paths) > 1:
            raise InputError(
                "Several inputs must be all results folders or all IOHprofiler logs. Join the tables first."
            )
        if own.columns and not tables[0]:
            raise InputError("columns is for a CSV table. Leave it out.")
        found = (
            read_run_table(paths[0], own.columns, own.target, own.maximize)
            if tables[0]
            else read_ioh(paths, own.maximize)
        )
        _refuse_too_much(found)
        datasets = [dataset.settled(own.target) if dataset.traces else dataset for dataset in found.datasets]
        conclusion = SuiteConclusion.of([examine(each, replace(self._questions, efforts=True)) for each in datasets])
        return Report(conclusion, Kind.COMPARE, read=True, notes=found.notes, left_out=found.left_out)

    def carry_out(self, place: Workplace) -> Report:
        if "terms" in place.execution.export:
            raise InputError(NO_TERMS)
        ours = [_is_ours(path) for path in self._paths]
        if any(ours) and not all(ours):
            raise InputError(
                "Several inputs must be all results folders or all IOHprofiler logs. Export to one form first."
            )
        report = self._read_ours() if all(ours) else self._read_others()
        if folder := place.folder:
            identity: Identity = {"experiment": Kind.ANALYZE, "input": ", ".join(str(p.resolve()) for p in self._paths)}
            claim(folder / MANIFEST, identity, ignored=_QUESTIONS)
            if not (folder / MANIFEST).exists():
                write_json(folder / MANIFEST, {"format": FORMAT, "identity": identity})
        return report
