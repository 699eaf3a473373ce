"""Hands the command line to Hydra, and ends a sweep with its summary."""

import argparse
import os
import sys
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path

import hydra
import yaml
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.command.config import register_configs
from gpu_walsh.command.job import run_job
from gpu_walsh.command.messages import Refusal, explain_hydra
from gpu_walsh.command.spreading import beside_the_keys, folder_key
from gpu_walsh.command.sweep import NothingSwept, Sweep
from gpu_walsh.errors import InputError, explain
from gpu_walsh.options import Kind


class Session(Callback):
    """What the command needs to know before Hydra starts a job. Hydra makes the instances, so the class holds it."""

    cleanup = ExitStack()
    sweep: Sweep | None = None

    def on_run_start(self, config: DictConfig, **_: object) -> None:
        folder = Path(config.hydra.run.dir)
        if not folder.exists():
            Session.cleanup.callback(_remove_if_empty, folder)

    def on_multirun_start(self, config: DictConfig, **_: object) -> None:
        try:
            Session.sweep = Sweep(config, Session.cleanup)
        except (InputError, OSError) as error:
            raise Refusal(explain(error)) from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _refuse_hidden_configs() -> None:
    """Hydra silently prefers a packaged file to the user's of the same name."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd")
    if folder := parser.parse_known_args([each for each in sys.argv[1:] if each != "-c"])[0].config_dir:
        for path in Path(folder).glob("*/*.yaml"):
            is_a_kind = path.parent.name == "experiment" and path.stem in list(Kind)
            if is_a_kind or files("gpu_walsh.conf").joinpath(path.relative_to(folder).as_posix()).is_file():
                raise InputError(f"{path} has the name of a built-in config, and would be ignored. Rename it.")


def launch() -> int:
    """The exit status."""
    _refuse_hidden_configs()
    # argparse refuses a flag between two keys.
    sys.argv[1:] = sorted(sys.argv[1:], key=lambda word: word not in ("-m", "--multirun"))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, and does not print them.
    if sys.version_info >= (3, 14):  # argparse now checks help strings, and one of Hydra's is not a string.
        argparse.ArgumentParser._check_help = lambda self, action: None
    Session.sweep = None
    register_configs()
    with Session.cleanup:
        try:
            hydra.main("pkg://gpu_walsh.conf", "config", version_base="1.3")(run_job)()
        except NothingSwept as alone:
            words = [word for word in sys.argv[1:] if word not in ("-m", "--multirun")]
            sys.argv[1:] = beside_the_keys(words, folder_key("hydra.run.dir", Path(alone.args[0])), "hydra.mode=RUN")
            return launch()
        except Refusal as refusal:
            raise InputError(str(refusal)) from None
        except KeyboardInterrupt:
            if Session.sweep:
                raise KeyboardInterrupt(
                    f"To resume, repeat the command with hydra.sweep.dir={Session.sweep.folder}"
                ) from None
            raise
        except Exception as error:
            if Session.sweep and Session.sweep.has_begun:
                # The launcher lost a job. Others may have finished.
                Session.sweep.finish()
                raise InputError(
                    f"The launcher failed ({explain(error).splitlines()[0]}). Repeat the command to resume."
                ) from error
            if Session.sweep:
                Session.sweep.withdraw()
            if isinstance(error, HydraException | OmegaConfBaseException | yaml.YAMLError):
                raise InputError(explain_hydra(error)) from error
            if Session.sweep:
                raise InputError(f"The sweep could not start ({explain(error)}).") from error
            raise
        return Session.sweep.finish() if Session.sweep else 0
