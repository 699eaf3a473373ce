"""One job: an experiment or an analysis, alone or as part of a sweep."""

import platform
from importlib.metadata import version
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.command.config import Config
from gpu_walsh.command.messages import Refusal, explain
from gpu_walsh.command.sharing import share_of_machine
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.analyze import analyze
from gpu_walsh.experiments.execute import execute, export_terms
from gpu_walsh.experiments.plan import Questions, as_list
from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.results import claim
from gpu_walsh.formats.sweep_folder import UNFINISHED, Job, write_job
from gpu_walsh.reports.console import say
from gpu_walsh.reports.progress import progress
from gpu_walsh.reports.publish import publish


def _analyze(config: Config, folder: Path) -> None:
    paths = [Path(str(each)).expanduser() for each in as_list(config.values["input"])]
    questions = Questions.of(config.values)
    analysis = analyze(paths, questions)
    identity = {"experiment": "analyze", "input": ", ".join(str(path.resolve()) for path in paths)} | questions.given()
    with claim(folder, identity):
        publish(folder, analysis, config.exports, config.values["figures"] is not False, from_input=True)
    if analysis.summary.get("failures"):
        raise SystemExit(1)


def _experiment(config: Config, folder: Path, sweep: Path | None) -> None:
    plan, values = config.plan(), config.values
    with share_of_machine(sweep, values["device"], values["threads"]) as choice:
        versions = {name: version(name) for name in ("gpu-walsh", "numpy", "scipy")} | {
            "python": platform.python_version()
        }
        with claim(folder, plan.identity(), problem=plan.title, device=choice.device.description, versions=versions):
            resolved = {key: getattr(plan, key) for key in ("functions", "budget", "pilots") if key in values}
            with writing(folder / "config.yaml") as file:
                file.write(OmegaConf.to_yaml(values | resolved))
            if not sweep:
                say(f"Device: {choice.device.description}; {choice.reason}.")
            runs = len(plan.own_functions) * (plan.repeats + plan.pilots) * len(plan.algorithms)
            with progress(runs, quiet=bool(sweep)) as advance:
                execute(plan, folder, choice.device, config.batch, advance)
            if "terms" in config.exports:
                export_terms(plan, folder / "terms")
            if plan.shards == 1:
                figures = not sweep if values["figures"] is None else values["figures"]
                publish(folder, analyze([folder], Questions()), config.exports, figures, quiet=bool(sweep))
            elif not sweep:
                say(f"Shard {plan.shard} of {plan.shards} is in {folder}. Give all the shards to experiment=analyze.")


def _run_alone(config: DictConfig, folder: Path) -> None:
    try:
        checked = Config.of(config)
        if checked.values["experiment"] == "analyze":
            _analyze(checked, folder)
        else:
            _experiment(checked, folder, None)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"To resume, repeat the command with hydra.run.dir={folder}") from None
    except (InputError, OSError, MemoryError, OmegaConfBaseException) as error:
        raise Refusal(explain(error)) from error


def run_job(config: DictConfig) -> None:
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    if hydra.mode == RunMode.RUN:
        return _run_alone(config, folder)
    # A job's failure goes in its note and no further, so that the other jobs finish.
    sweep = Path(hydra.sweep.dir).absolute()
    overrides = {key.lstrip("+"): value for key, _, value in (each.partition("=") for each in hydra.overrides.task)}
    write_job(sweep, Job(hydra.job.num, folder, overrides, UNFINISHED))
    try:
        checked, error = Config.of(config), None
        if checked.values["experiment"] == "analyze":
            raise InputError("experiment=analyze cannot be swept. Run it without -m.")
        _experiment(checked, folder, sweep)
    except (Exception, SystemExit) as failure:
        error = explain(failure)
    write_job(sweep, Job(hydra.job.num, folder, overrides, error))
    say(f"Job {hydra.job.num} {'failed' if error else 'done'}: {' '.join(hydra.overrides.task)}")
