"""Reports on our own results folders, sweeps and studies."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gpu_walsh.analysis.findings import examine
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.sweep import Failure, Sweep, rank
from gpu_walsh.data import Dataset
from gpu_walsh.data.arena import Arena
from gpu_walsh.errors import InputError
from gpu_walsh.formats.text import natural_order
from gpu_walsh.jobs.study import Study
from gpu_walsh.limits import MAX_ALGORITHMS
from gpu_walsh.options import Questions
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.conclusions.sweep import PooledConclusion, SweepConclusion
from gpu_walsh.reports.report import Report
from gpu_walsh.store.claiming import MANIFEST, SWEEP_MANIFEST
from gpu_walsh.store.pooling import arenas
from gpu_walsh.store.stored import Stored, gather
from gpu_walsh.store.study_folder import StudyFolder, folder_of_part, title_of_part
from gpu_walsh.store.sweep_folder import read_jobs


def _method(experiments: Sequence[Stored]) -> Method | None:
    """None where seeds are pooled, or labels renamed, so that no one description holds."""
    manifests = [each.manifest for each in experiments]
    identities = {label: identity for each in manifests for label, identity in each.algorithms.items()}
    if len(identities) < sum(len(each.algorithms) for each in manifests) or len({m.key.seed for m in manifests}) > 1:
        return None
    searched = [label for each in manifests for label in each.searched]
    return Method.of(identities, manifests[0].key.seed, manifests[0].key.budget, searched)


class _Folders:
    """Results folders, folders of them, or sweeps."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.failures: list[Failure] = []
        self.overrides: dict[Path, dict[str, str]] = {}
        self.experiments, faults = gather([own for path in paths for own in self._within(path)], self.overrides)
        if faults and not self.experiments and not self.failures:
            raise InputError(faults[0])
        self.failures += [Failure(None, {}, fault) for fault in faults]

    def _within(self, path: Path) -> list[Path]:
        if (path / MANIFEST).exists():
            return [path]
        if not (path / SWEEP_MANIFEST).exists():
            return sorted((each.parent for each in path.glob(f"*/{MANIFEST}")), key=natural_order)
        jobs = read_jobs(path)
        self.failures += [Failure(job.number, job.overrides, job.error) for job in jobs if job.error]
        done = {job.folder: {k: v for k, v in job.overrides.items() if k != "shard"} for job in jobs if not job.error}
        self.overrides |= done
        return list(done)

    @property
    def is_one(self) -> bool:
        return len(self.experiments) == 1 and not self.failures

    def are_of_one_problem(self, found: list[Arena]) -> bool:
        is_a_sweep = bool(self.failures or (self.overrides and len(self.experiments) > 1))
        return len(found) == 1 and not is_a_sweep and len(found[0].dataset.labels) <= MAX_ALGORITHMS

    def sweep(self, found: list[Arena]) -> Sweep:
        devices = sorted({manifest.origin.device for each in self.experiments for manifest in each.shards.values()})
        methods = [method for each in self.experiments if (method := _method([each]))]
        return Sweep([rank(arena) for arena in found], self.failures, devices, methods)

    @property
    def left_out(self) -> list[str]:
        unfinished = [
            f"The runs of {label} in {each.folder} have not finished. Repeat their command to resume."
            for each in self.experiments
            for label in each.manifest.begun
        ]
        return unfinished + [note for each in self.experiments for note in each.notes]


def read_folders(paths: Sequence[Path], asked: Questions, target: float | None = None, abridge: bool = True) -> Report:
    """One problem gets its full report, and a sweep a ranking. Questions that are not asked are the folder's."""
    folders, given = _Folders(paths), asked.requirements + ["target"] * (target is not None)
    experiments, checkpoints = folders.experiments, None
    if abridge and folders.is_one and not given and not experiments[0].manifest.request.questions.grown:
        checkpoints = experiments[0].manifest.request.questions.checkpoints

    def read(kept: Sequence[int] | None) -> list[Arena]:
        return [replace(a, dataset=a.dataset.settled(target)) for a in arenas(experiments, folders.overrides, kept)]

    def unabridged() -> list[Dataset]:
        return [read(None)[0].dataset]

    if not folders.are_of_one_problem(found := read(checkpoints)):
        if given:
            raise InputError(f"{', '.join(given)} cannot be asked of a whole sweep. Name one job's folder as input.")
        notes = [note for each in experiments for note in each.notes]
        return Report(SweepConclusion([], folders.sweep(found)), "sweep", left_out=notes)
    manifest = experiments[0].manifest
    questions = asked.over(manifest.request.questions) if given else manifest.request.questions
    problems = [examine(found[0].dataset, questions, _method(experiments))]
    return Report(
        Conclusion(problems) if folders.is_one else PooledConclusion(problems, folders.sweep(found)),
        manifest.key.experiment,
        read=True,
        left_out=folders.left_out,
        unabridged=unabridged if checkpoints else None,
    )


def read_study(path: Path) -> Report:
    folder = StudyFolder.read(path)
    if not (kind := Study.called(str(folder.identity["experiment"]))):
        raise InputError(f"{path} holds a kind of study that this version does not know. Upgrade gpu-walsh.")
    if not folder.parts:
        raise InputError(f"The study in {path} has not finished. Repeat its command on that folder to resume.")
    problems, left_out = [], list[str]()
    for name in folder.parts:
        if not ((part := folder_of_part(path, name)) / MANIFEST).exists():
            raise InputError(f"{part} is missing. Repeat the study's command to make it again.")
        report = read_folders([part], Questions(), abridge=False)
        (own,), left_out = report.conclusion.problems, [*left_out, *report.left_out]
        problems.append(replace(own, dataset=replace(own.dataset, title=title_of_part(name))))
    begun = [name for name in folder.begun if (folder_of_part(path, name) / MANIFEST).exists()]
    left_out += [f"The command that added {name} has not finished. Repeat it to resume." for name in begun]
    left_out += [
        f"{part} is from an earlier command. If it belongs here, repeat that command." for part in folder.strays()
    ]
    return Report(kind.conclude(problems, folder.race), kind.name, left_out=left_out, seed=folder.seed)
