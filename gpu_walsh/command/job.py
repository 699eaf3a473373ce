"""One job: an experiment or an analysis, alone or as part of a sweep."""

import shlex
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.analysis.analysis import SCALE, TUNE
from gpu_walsh.command.config import QUESTIONS, algorithms_of, checked_values, keywords_of
from gpu_walsh.command.messages import Refusal
from gpu_walsh.command.sharing import share_of_machine
from gpu_walsh.errors import InputError, explain
from gpu_walsh.formats.atomic import writing
from gpu_walsh.jobs.building import problem_of
from gpu_walsh.jobs.plan import Plan, plan
from gpu_walsh.jobs.reading import analyze
from gpu_walsh.jobs.running import carry_out
from gpu_walsh.jobs.studies import run_scale, run_suite, run_tune
from gpu_walsh.jobs.suites import problems_of
from gpu_walsh.jobs.workplace import Workplace
from gpu_walsh.reports.console import say, show
from gpu_walsh.reports.progress import Voice
from gpu_walsh.reports.report import Report
from gpu_walsh.store.sweep_folder import UNFINISHED, Job, write_job

_NOT_REPEATED = ("hydra.run.dir=", "hydra.sweep.dir=", "device=", "threads=", "batch=", "figures=", "export=")


def present(report: Report, folder: Path) -> int:
    """Print a report whose files are written. Gives the exit status."""
    if sys.stdout:
        show(report.brief)
    say(f"Results are in {folder}. The full report is report.html.")
    return int(bool(report.analysis.sweep and report.analysis.sweep.failures))


def _analyze(values: dict[str, Any], folder: Path) -> None:
    columns = values["columns"]
    if isinstance(columns, dict):
        columns = {role: name for role, name in columns.items() if name is not None}
    keywords = {key: values[key] for key in (*QUESTIONS, "maximize", "export", "figures")}
    if status := present(analyze(values["input"], columns=columns, folder=folder, **keywords), folder):
        raise SystemExit(status)


def _command_line() -> str:
    kept = [word for word in sys.argv[1:] if not word.startswith(_NOT_REPEATED)]
    return shlex.join(["gpu-walsh", *kept])


def _describe(values: dict[str, Any], folder: Path) -> None:
    with writing(folder / "config.yaml") as file:
        file.write(OmegaConf.to_yaml(values))


def _one_problem(values: dict[str, Any], plan: Plan, place: Workplace) -> Report:
    resolved = {"budget": plan.experiment.budget, "pilots": plan.request.pilots}
    if not plan.request.grown:
        resolved["functions"] = plan.request.functions
    described = values | {key: value for key, value in resolved.items() if key in values}
    return carry_out(plan, replace(place, describe=partial(_describe, described)))


def _work(values: dict[str, Any]) -> tuple[Callable[[Workplace], Report], bool]:
    """What the config asks for, and whether that is a plain experiment, whose jobs a sweep can pool."""
    kind, node, algorithms, keys = values["experiment"], values["problem"], algorithms_of(values), keywords_of(values)
    if kind == SCALE:
        if not isinstance(node, dict) or node.get("path", None) or "Files" in str(node.get("_target_")):
            raise InputError("experiment=scale needs a problem that has bits, such as problem=trap.")
        return partial(
            run_scale, algorithms, lambda bits: problem_of(node | {"bits": bits}), sizes=values["sizes"], **keys
        ), False
    if values.get("sizes") is not None and values.get("suite") is None:
        raise InputError("sizes is for experiment=scale, suite=pbo and suite=linkage. Use problem.bits=N.")
    problem = problem_of(node) if values.get("suite") is None else problems_of(values["suite"], values["sizes"])
    if kind == TUNE:
        return partial(run_tune, algorithms, problem, space=values["space"], settings=values["settings"], **keys), False
    if isinstance(problem, dict):
        return partial(run_suite, kind, algorithms, problem, **keys), False
    checked = plan(kind, algorithms, problem, **keys)
    return partial(_one_problem, values, checked), not checked.request.grown


def _experiment(values: dict[str, Any], folder: Path, sweep: Path | None) -> None:
    work, plain = _work(values)
    if sweep and not plain:
        raise InputError("Suites, scaling, tuning and functions=auto cannot be swept. Run them without -m.")
    figures = not sweep if values["figures"] is None else values["figures"]
    with share_of_machine(sweep, values["device"], values["threads"]) as choice:
        place = Workplace.of(choice, None, values["batch"], folder, values["export"], figures)
        voice = Voice.SWEEP if sweep else Voice.COMMAND
        report = work(replace(place, voice=voice, describe=partial(_describe, values), command=_command_line()))
    if sweep:
        return
    if values["shards"] == 1:
        present(report, folder)
    else:
        say(f"Shard {values['shard']} of {values['shards']} is in {folder}. Give all the shards to experiment=analyze.")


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
