"""Whose a folder is, and the refusals that keep one job out of another's."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import read_json
from gpu_walsh.store.key import Identity, differing_keys

FORMAT = 3
MANIFEST, SWEEP_MANIFEST, STUDY_MANIFEST = MANIFESTS = "experiment.json", "sweep.json", "study.json"
REPORT_FILES = (
    *("summary.json", "report.txt", "report.html", "figures", "sweep.csv", "tuned"),
    *("runs.csv", "ioh", "tables.tex", "appendix.tex", "methods.tex", "terms"),
)
_OURS = ("config.yaml", "records", "parts", *REPORT_FILES, *MANIFESTS)


def read_description(path: Path) -> dict[str, Any]:
    """One of the manifests, as JSON."""
    stored = read_json(path)
    if not isinstance(stored, dict) or "format" not in stored or not isinstance(stored.get("identity"), dict):
        raise InputError(f"{path} was not written by gpu-walsh. Name another folder.")
    if stored["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {stored['format']}, and this version reads 1 to {FORMAT}. Upgrade gpu-walsh."
        )
    return stored


def refusal(folder: Path, changed: Sequence[str]) -> InputError:
    return InputError(
        f"{folder} holds a different experiment (it differs in {', '.join(changed[:6])}). Nothing in it was changed. "
        "Name another folder, or repeat the first command to resume it."
    )


class StaleRuns(InputError):
    folder: Path
    evidence: str


def stale_runs(folder: Path, label: str, evidence: str, target: str) -> StaleRuns:
    """`target` names the algorithm's class."""
    error = StaleRuns(
        f"The runs of {label} in {folder} are not those of {label} as it is now ({evidence}). Nothing in it was "
        f"changed. To keep the other algorithms' runs, leave {label} out, and give it a new label: "
        f"+algorithms.{label}2._target_={target}, or {{'{label}2': …}} in Python. Or name another folder."
    )
    error.folder, error.evidence = folder, evidence
    return error


def refuse_strangers(folder: Path) -> None:
    """For a folder that is new to us: none of the names that we write may be taken."""
    for name in _OURS:
        if (folder / name).exists():
            raise InputError(
                f"{folder} already holds {name}, from something else. Nothing in it was changed. Name another folder."
            )


def claim(path: Path, identity: Identity, ignored: Collection[str] = ()) -> None:
    """Checks that the folder of an analysis or a sweep is new, or holds the same one. `path` is its manifest."""
    if not path.exists():
        return refuse_strangers(path.parent)
    changed = differing_keys(read_description(path)["identity"], identity)
    if changed := [key for key in changed if key not in ignored]:
        raise refusal(path.parent, changed)
