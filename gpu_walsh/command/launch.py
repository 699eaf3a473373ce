"""Hands the command line to Hydra, and ends a sweep with its summary."""

import argparse
import math
import os
import sys
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.command.job import run_job
from gpu_walsh.command.messages import Refusal, explain, explain_hydra
from gpu_walsh.command.sharing import remember_gpus
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.analyze import analyze
from gpu_walsh.experiments.plan import Questions, as_list
from gpu_walsh.formats.results import SWEEP_MANIFEST, claim
from gpu_walsh.reports.publish import publish

MAX_JOBS = 100_000
_NOT_RESULTS = ("device", "threads", "batch", "export", "figures", "launcher")


class Session(Callback):
    """What the command needs to know before Hydra starts a job. Hydra makes the instances, so the class holds it."""

    cleanup = ExitStack()
    sweep: tuple[Path, DictConfig] | None = None

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        folder = Path(config.hydra.run.dir)
        if not folder.exists():
            Session.cleanup.callback(_remove_if_empty, folder)

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            given = OverridesParser.create().parse_overrides(list(config.hydra.overrides.task))
            sweeps = [each for each in given if each.is_sweep_override()]
            countable = not config.hydra.sweeper.get("params") and all(
                s.is_choice_sweep() or s.is_range_sweep() for s in sweeps
            )
            countable &= config.hydra.sweeper._target_.endswith("BasicSweeper")
            jobs = math.prod(_count(each) for each in sweeps) if countable else 0
            if jobs > MAX_JOBS:
                raise InputError(f"A sweep may have up to {MAX_JOBS:,} jobs. Split it.")
            # Job folders are numbered by the order of the swept keys, so that order is part of the identity.
            identity = {
                o.key_or_group: str(o.input_line).partition("=")[2] for o in given if o.key_or_group not in _NOT_RESULTS
            }
            identity["the order of swept keys"] = " ".join(each.key_or_group for each in sweeps)
            folder = Path(config.hydra.sweep.dir).absolute()
            Session.cleanup.enter_context(claim(folder, identity, SWEEP_MANIFEST, jobs=jobs))
        except (InputError, OSError) as error:
            raise Refusal(explain(error)) from None
        Session.sweep = folder, config
        remember_gpus()


def _count(sweep: Any) -> int:
    return sum(1 for _ in zip(range(MAX_JOBS + 1), sweep.sweep_iterator(), strict=False))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _refuse_hidden_configs() -> None:
    """Hydra silently prefers a packaged file to the user's of the same name."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd")
    if folder := parser.parse_known_args([each for each in sys.argv[1:] if each != "-c"])[0].config_dir:
        for path in Path(folder).glob("*/*.yaml"):
            if files("gpu_walsh.conf").joinpath(path.relative_to(folder).as_posix()).is_file():
                raise InputError(f"{path} has the name of a built-in config, and would be ignored. Rename it.")


def _finish_sweep(folder: Path, config: DictConfig) -> int:
    analysis = analyze([folder], Questions())
    exports = as_list(OmegaConf.to_container(config, resolve=False)["export"])  # type: ignore[call-overload,index]
    publish(folder, analysis, exports, figures=config.figures is not False)
    return int(bool(analysis.summary.get("failures")))


def launch() -> int:
    """The exit status."""
    _refuse_hidden_configs()
    # argparse refuses a flag between two keys.
    sys.argv[1:] = sorted(sys.argv[1:], key=lambda word: word not in ("-m", "--multirun"))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, and does not print them.
    if sys.version_info >= (3, 14):  # argparse now checks help strings, and one of Hydra's is not a string.
        argparse.ArgumentParser._check_help = lambda self, action: None
    Session.sweep = None
    with Session.cleanup:
        try:
            hydra.main("pkg://gpu_walsh.conf", "config", version_base="1.3")(run_job)()
        except Refusal as refusal:
            raise InputError(str(refusal)) from None
        except KeyboardInterrupt:
            if Session.sweep:
                raise KeyboardInterrupt(
                    f"To resume, repeat the command with hydra.sweep.dir={Session.sweep[0]}"
                ) from None
            raise
        except Exception as error:
            if Session.sweep and (Session.sweep[0] / "jobs").exists():
                # The launcher lost a job. Others may have finished.
                _finish_sweep(*Session.sweep)
                raise InputError(
                    f"The launcher failed ({explain(error).splitlines()[0]}). Repeat the command to resume."
                ) from error
            if Session.sweep:  # No job began, so the folder is free for the mended command.
                (Session.sweep[0] / SWEEP_MANIFEST).unlink()
            if isinstance(error, HydraException | OmegaConfBaseException | yaml.YAMLError):
                raise InputError(explain_hydra(error)) from error
            if Session.sweep:
                raise InputError(f"The sweep could not start ({explain(error)}).") from error
            raise
        return _finish_sweep(*Session.sweep) if Session.sweep else 0
