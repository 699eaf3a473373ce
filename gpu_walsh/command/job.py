"""One job: an experiment or an analysis, alone or as part of a sweep."""

import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.command.config import QUESTIONS, checked_values, plan_of
from gpu_walsh.command.messages import Refusal, explain
from gpu_walsh.command.sharing import share_of_machine
from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import writing
from gpu_walsh.jobs.reading import analyze
from gpu_walsh.jobs.running import carry_out
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.reports.console import say, show
from gpu_walsh.reports.progress import Voice
from gpu_walsh.reports.report import Report
from gpu_walsh.store.sweep_folder import UNFINISHED, Job, write_job


def present(report: Report, folder: Path) -> int:
    """Print a report whose files are written. Gives the exit status."""
    if sys.stdout:
        show(report.blocks)
    say(f"Results are in {folder}")
    return int(bool(report.analysis.sweep and report.analysis.sweep.failures))


def _analyze(values: dict[str, Any], folder: Path) -> None:
    columns = values["columns"]
    if isinstance(columns, dict):
        columns = {role: name for role, name in columns.items() if name is not None}
    keywords = {key: values[key] for key in (*QUESTIONS, "maximize", "export", "figures")}
    if status := present(analyze(values["input"], columns=columns, folder=folder, **keywords), folder):
        raise SystemExit(status)


def _experiment(values: dict[str, Any], folder: Path, sweep: Path | None) -> None:
    plan = plan_of(values)
    resolved = {"functions": plan.request.functions, "budget": plan.experiment.budget, "pilots": plan.request.pilots}

    def describe(folder: Path) -> None:
        with writing(folder / "config.yaml") as file:
            file.write(OmegaConf.to_yaml(values | {key: value for key, value in resolved.items() if key in values}))

    figures = not sweep if values["figures"] is None else values["figures"]
    with share_of_machine(sweep, values["device"], values["threads"]) as choice:
        place = Workplace.of(choice, None, values["batch"], folder, values["export"], figures)
        report = carry_out(plan, replace(place, voice=Voice.SWEEP if sweep else Voice.COMMAND, describe=describe))
    if sweep:
        return
    if plan.request.shards == 1:
        present(report, folder)
    else:
        shard = f"Shard {plan.request.shard} of {plan.request.shards}"
        say(f"{shard} is in {folder}. Give all the shards to experiment=analyze.")


def _run_alone(config: DictConfig, folder: Path) -> None:
    try:
        values = checked_values(config)
        if values["experiment"] == "analyze":
            _analyze(values, folder)
        else:
            _experiment(values, folder, None)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"To resume, repeat the command with hydra.run.dir={folder}") from None
    except (InputError, OSError, MemoryError, OmegaConfBaseException) as error:
        raise Refusal(explain(error)) from error


def _is_requeued(error: BaseException) -> bool:
    """submitit ends a job that it has put back in the queue by calling sys.exit from a signal handler."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, SystemExit) and frame.f_globals.get("__name__", "").startswith("submitit.")


def run_job(config: DictConfig) -> None:
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    if hydra.mode == RunMode.RUN:
        return _run_alone(config, folder)
    # A job's failure goes in its note and no further, so that the other jobs finish.
    sweep = Path(hydra.sweep.dir).resolve()
    overrides = {key.lstrip("+"): value for key, _, value in (each.partition("=") for each in hydra.overrides.task)}
    job = Job(hydra.job.num, folder.resolve(), overrides, UNFINISHED)
    write_job(sweep, job)
    try:
        values, error = checked_values(config), None
        if values["experiment"] == "analyze":
            raise InputError("experiment=analyze cannot be swept. Run it without -m.")
        _experiment(values, folder, sweep)
    except (Exception, SystemExit) as failure:
        if _is_requeued(failure):
            raise
        error = explain(failure)
    write_job(sweep, replace(job, error=error))
    say(f"Job {hydra.job.num} {'failed' if error else 'done'}: {' '.join(hydra.overrides.task)}")
