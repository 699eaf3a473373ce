"""The start and the end of a sweep, in the process that launches it."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import cast

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from gpu_walsh.command.job import present
from gpu_walsh.command.sharing import prepare_workers, runs_here
from gpu_walsh.command.spreading import study_behind
from gpu_walsh.devices import choose_device
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import write_json
from gpu_walsh.jobs.stored_reports import read_folders
from gpu_walsh.options import Execution, Kind, Questions
from gpu_walsh.reports.console import say
from gpu_walsh.reports.publish import publish
from gpu_walsh.store.claiming import FORMAT, SWEEP_MANIFEST, claim, read_description
from gpu_walsh.store.key import Identity
from gpu_walsh.store.lock import holding
from gpu_walsh.store.sweep_folder import take_setbacks

MAX_JOBS = 10_000
_MANY_JOBS = 200
_ORDER = "the order of swept keys"
_NOT_RESULTS = (*Execution.keys(), "launcher")
_MAY_GROW = (
    "functions",
    "repeats",
    "pilots",
    "algorithms",
    "budget",
    "generations",
    "deadline",
    "baseline",
    "total_budget",
)


def _count(sweep: Override) -> int:
    return sum(1 for _ in zip(range(MAX_JOBS + 1), sweep.sweep_iterator(), strict=False))


def _jobs(config: DictConfig, sweeps: list[Override]) -> int:
    """0 where a sweeper decides as it goes."""
    sweeper = config.hydra.sweeper
    if sweeper.get("params") or not sweeper._target_.endswith("BasicSweeper"):
        return 0
    return math.prod(map(_count, sweeps)) if all(s.is_choice_sweep() or s.is_range_sweep() for s in sweeps) else 0


class NothingSwept(BaseException):
    """A study was given -m only for its launcher's sake, and is to be run alone in this folder."""


class Sweep:
    def __init__(self, config: DictConfig, cleanup: ExitStack) -> None:
        """Refuses what can be refused before any job runs, and takes the folder."""
        given = OverridesParser.create().parse_overrides(list(config.hydra.overrides.task))
        sweeps = [each for each in given if each.is_sweep_override()]
        swept, jobs = [each.key_or_group for each in sweeps], _jobs(config, sweeps)
        if jobs == 1 and not sweeps and (config.get("suite") or config.get("experiment") == Kind.SCALE):
            raise NothingSwept(config.hydra.sweep.dir)
        if jobs > MAX_JOBS:
            raise InputError(f"A sweep may have up to {MAX_JOBS:,} jobs. Split it.")
        self.folder = Path(config.hydra.sweep.dir).resolve()
        plain = cast(dict[str, object], OmegaConf.to_container(config, resolve=False))
        self._execution = Execution.of(
            Kind.ANALYZE, {"export": plain["export"], "figures": plain["figures"], "folder": self.folder}
        )
        if runs_here(config.hydra.launcher) and "device" not in swept:
            choose_device(config.device, config.threads)

        # Job folders are numbered by the order of the swept keys, so that order is part of the identity.
        identity: Identity = {
            each.key_or_group: str(each.input_line).partition("=")[2]
            for each in given
            if each.key_or_group not in _NOT_RESULTS or each.is_sweep_override()
        }
        identity[_ORDER] = " ".join(swept)
        cleanup.enter_context(holding(self.folder))
        manifest = self.folder / SWEEP_MANIFEST
        self._new = not manifest.exists()
        earlier = {} if self._new else read_description(manifest)["identity"]
        free = {key for key in identity | earlier if key.split(".")[0] in _MAY_GROW and key not in swept}
        claim(manifest, identity, ignored=frozenset(free | {key for key in _NOT_RESULTS if key not in earlier}))
        if self._new:
            write_json(manifest, {"format": FORMAT, "identity": identity, "jobs": jobs})
        take_setbacks(self.folder)
        self._hydras_file = self.folder / "multirun.yaml"
        self._hydras_text = self._hydras_file.read_bytes() if self._hydras_file.exists() else None
        self._notes = self._read_notes()
        prepare_workers()
        if jobs > _MANY_JOBS:
            say(f"Hydra checks all {jobs:,} configs before it starts a job. That takes about a minute per thousand.")

    def _read_notes(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("jobs/[0-9]*")}

    @property
    def has_begun(self) -> bool:
        return self._read_notes() != self._notes

    def withdraw(self) -> None:
        """Leave the folder as it was found."""
        if self._hydras_text is None:
            self._hydras_file.unlink(missing_ok=True)
        else:
            self._hydras_file.write_bytes(self._hydras_text)
        if self._new:
            (self.folder / SWEEP_MANIFEST).unlink()

    def finish(self) -> int:
        """The exit status."""
        if setbacks := take_setbacks(self.folder):
            self.withdraw()
            raise InputError(f"Job {setbacks[0].number} failed, and its earlier results stand. {setbacks[0].error}")
        if study_behind(self.folder):  # The command that launched it reads the notes.
            return 0
        report = replace(read_folders([self.folder], Questions()), read=False)
        publish(self.folder, report, self._execution)
        return present(report, self.folder)
