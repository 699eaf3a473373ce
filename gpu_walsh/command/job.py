"""One job: an experiment or an analysis, alone or as part of a sweep."""

import shlex
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.api import job_for
from gpu_walsh.command.config import checked_values, keys_of
from gpu_walsh.command.messages import Refusal
from gpu_walsh.command.sharing import has_launcher, share_of_machine
from gpu_walsh.command.spreading import PART, spread, study_behind
from gpu_walsh.errors import InputError, explain
from gpu_walsh.formats.atomic import writing
from gpu_walsh.jobs.building import Node
from gpu_walsh.jobs.job import Job, run
from gpu_walsh.jobs.study import PlannedStudy
from gpu_walsh.jobs.workplace import Caller, Workplace
from gpu_walsh.options import Execution, Kind
from gpu_walsh.reports.console import say, show
from gpu_walsh.reports.progress import Voice
from gpu_walsh.reports.report import Report
from gpu_walsh.store.sweep_folder import UNFINISHED, Note, write_note

_NOT_REPEATED = ("hydra.", "hydra/launcher=", "launcher=", "device=", "threads=", "batch=", "figures=", "export=")


def present(report: Report, folder: Path) -> int:
    """Prints a report whose files are written. Gives the exit status."""
    if sys.stdout:
        show(report.brief)
    say(f"Results are in {folder}. The full report is report.html.")
    return int(report.conclusion.has_failures)


def _overrides() -> dict[str, str]:
    return {
        key.lstrip("+"): value for key, _, value in (each.partition("=") for each in HydraConfig.get().overrides.task)
    }


def _job_and_execution(values: Node, folder: Path) -> tuple[Job, Execution]:
    kind, keys = Kind(values["experiment"]), keys_of(values, _overrides())
    execution = Execution.of(kind, keys | {"folder": folder})
    return job_for(kind, keys), execution


def _describe(values: Node, folder: Path, resolved: Mapping[str, int]) -> None:
    if values.get("generations") and values["experiment"] != Kind.CHARACTERIZE:  # Both would be refused.
        resolved = {key: value for key, value in resolved.items() if key != "budget"}
    with writing(folder / "config.yaml") as file:
        file.write(OmegaConf.to_yaml(values | {key: value for key, value in resolved.items() if key in values}))


def _caller(values: Node, voice: Voice) -> Caller:
    line = shlex.join(["gpu-walsh", *(word for word in sys.argv[1:] if not word.startswith(_NOT_REPEATED))])
    return Caller(voice, None if values["experiment"] == Kind.ANALYZE else line, partial(_describe, values))


def _run_alone(config: DictConfig, folder: Path) -> None:
    values = checked_values(config)
    (job, execution), caller = _job_and_execution(values, folder), _caller(values, Voice.COMMAND)
    if has_launcher() and isinstance(job, PlannedStudy):
        caller = replace(caller, spread=partial(spread, folder))
    elif has_launcher() and any(word.startswith(("launcher=", "hydra/launcher=")) for word in sys.argv):
        raise InputError(
            "A launcher is for a sweep (add -m), a suite or a scaling study. To split this job, use shards."
        )
    report = run(job, execution, caller)
    if not job.is_whole:
        say(f"Shard {values['shard']} of {values['shards']} is in {folder}. Give all the shards to experiment=analyze.")
    elif status := present(report, folder):
        raise SystemExit(status)


def _run_in_sweep(config: DictConfig, folder: Path, sweep: Path) -> None:
    study = study_behind(sweep)
    values = checked_values(config, also=[PART] if study else [])
    job, execution = _job_and_execution(values, study or folder)
    if not (study or job.can_be_swept):
        raise InputError("Suites, scaling, tuning, analyses and functions=auto cannot be swept. Run them without -m.")
    with share_of_machine(sweep, execution.device, execution.threads) as choice:
        caller = replace(_caller(values, Voice.SWEEP), choice=choice)
        if isinstance(job, PlannedStudy):
            job.make_part(values[PART], Workplace(execution, caller))
        else:
            run(job, replace(execution, figures=bool(execution.figures)), caller)


def _is_requeued(error: BaseException) -> bool:
    """submitit ends a job that it has put back in the queue by calling sys.exit from a signal handler."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, SystemExit) and frame.f_globals.get("__name__", "").startswith("submitit.")


def run_job(config: DictConfig) -> None:
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    if hydra.mode == RunMode.RUN:
        try:
            return _run_alone(config, folder)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"To resume, repeat the command with hydra.run.dir={folder}") from None
        except (InputError, OSError, MemoryError, OmegaConfBaseException) as fault:
            raise Refusal(explain(fault)) from fault
    # A job's failure goes in its note and no further, so that the other jobs finish.
    sweep, error = Path(hydra.sweep.dir).resolve(), None
    note = Note(hydra.job.num, folder.resolve(), _overrides(), UNFINISHED)
    write_note(sweep, note)
    try:
        _run_in_sweep(config, folder, sweep)
    except (Exception, SystemExit) as failure:
        if _is_requeued(failure):
            raise
        error = explain(failure)
    write_note(sweep, replace(note, error=error))
    what = f"part {note.number + 1} of the study" if study_behind(sweep) else " ".join(hydra.overrides.task)
    say(f"Job {note.number} {'failed' if error else 'done'}: {what}")
