"""A study's parts as a launcher's jobs. The command is run again, as a sweep over the key `part`."""

import shutil
import subprocess
import sys
from pathlib import Path

from gpu_walsh.errors import InputError
from gpu_walsh.store.claiming import STUDY_MANIFEST, SWEEP_MANIFEST, read_description
from gpu_walsh.store.sweep_folder import read_jobs

PART = "part"
_LAUNCHED = "launched"


def study_behind(sweep: Path) -> Path | None:
    """The study's folder, if this sweep makes its parts."""
    return sweep.parent if sweep.name == _LAUNCHED and (sweep.parent / STUDY_MANIFEST).exists() else None


def folder_key(key: str, folder: Path) -> str:
    return "{}='{}'".format(key, str(folder).replace("'", "\\'"))


def beside_the_keys(arguments: list[str], *keys: str) -> list[str]:
    """A command line with these keys in place of its folder. argparse takes the keys only in one piece."""
    words = [word for word in arguments if not word.startswith(("hydra.run.dir=", "hydra.sweep.dir=", "hydra.mode="))]
    first = next((place for place, word in enumerate(words) if "=" in word and not word.startswith("-")), len(words))
    return [*words[:first], *keys, *words[first:]]


def _is_left_over(sweep: Path) -> bool:
    """Whether it is what an earlier spreading left, and so holds no results."""
    if (sweep / SWEEP_MANIFEST).exists():
        return PART in read_description(sweep / SWEEP_MANIFEST)["identity"]
    return {path.name for path in sweep.iterdir()} <= {".lock"}


def spread(study: Path, parts: int) -> None:
    """Returns when all the parts are in the study's folder. The launcher's logs stay only if one has failed."""
    sweep = study / _LAUNCHED
    if sweep.exists() and not (sweep.is_dir() and _is_left_over(sweep)):
        raise InputError(f"{study} already holds {_LAUNCHED}, from something else. Move it, or name another folder.")
    shutil.rmtree(sweep, ignore_errors=True)
    words = beside_the_keys(sys.argv[1:], f"++{PART}=range({parts})", folder_key("hydra.sweep.dir", sweep))
    status = subprocess.call([sys.executable, "-P", "-m", "gpu_walsh", "-m", *words])
    if status == 130:
        raise KeyboardInterrupt
    failed = [job for job in read_jobs(sweep) if job.error] if (sweep / SWEEP_MANIFEST).exists() else []
    if failed:
        raise InputError(
            f"{len(failed)} of the study's {parts} parts failed, and the others are kept. {failed[0].error}"
        )
    if status:
        raise InputError("The launcher did not finish. Mend what it says, and repeat the command.")
    shutil.rmtree(sweep, ignore_errors=True)
