"""experiment.json, sweep.json and study.json: what a folder holds."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import read_json, write_json
from gpu_walsh.store.key import Identity, Key, differing_keys

FORMAT = 2
MANIFEST, SWEEP_MANIFEST, STUDY_MANIFEST = MANIFESTS = "experiment.json", "sweep.json", "study.json"
REPORT_FILES = (
    *("summary.json", "report.txt", "report.html", "figures", "sweep.csv", "tuned"),
    *("runs.csv", "ioh", "tables.tex", "methods.tex", "terms"),
)
_OURS = ("config.yaml", "records", "parts", *REPORT_FILES, *MANIFESTS)


@dataclass(frozen=True)
class Request:
    """What the folder's last command asked for. No run depends on it."""

    functions: int
    repeats: int
    pilots: int
    shard: int = 0
    shards: int = 1
    checkpoints: list[int] = field(default_factory=list)
    in_generations: bool = True
    deadline: int | None = None
    baseline: float | None = None
    total_budget: float | None = None
    grown: str | None = None
    """With functions=auto: "instance" or "repeat". `functions` or `repeats` is then the cap."""
    margin: float = 0.05
    searched: list[str] = field(default_factory=list)
    """The algorithms whose population was auto."""

    @property
    def instances(self) -> range:
        return range(self.functions * self.shard // self.shards, self.functions * (self.shard + 1) // self.shards)


@dataclass(frozen=True)
class Origin:
    """For the record."""

    problem: str
    fixed: bool
    """Whether every seed has the same instances."""
    device: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    key: Key
    request: Request
    origin: Origin
    algorithms: dict[str, Identity] = field(default_factory=dict)
    """Those that have finished. Their sorted order numbers the files of runs."""
    begun: dict[str, Identity] = field(default_factory=dict)
    """Those that have only batches so far."""
    format: int = FORMAT

    @staticmethod
    def read(folder: Path) -> Manifest:
        stored = read_description(folder / MANIFEST)
        identity = stored["identity"]
        if identity.get("experiment") == "analyze":
            raise InputError(f"{folder} holds an analysis, not runs. Name what it read: {identity['input']}.")
        try:
            if stored["format"] == 1:
                stored = _from_format_1(stored)
            return Manifest(
                Key(**{each.name: identity.get(each.name) for each in fields(Key)}),
                Request(**stored["request"]),
                Origin(**{each.name: stored[each.name] for each in fields(Origin)}),
                identity["algorithms"],
                stored["begun"],
                stored["format"],
            )
        except (KeyError, TypeError):
            raise InputError(f"{folder / MANIFEST} is damaged. Restore it, or name another folder.") from None

    def write(self, folder: Path) -> None:
        identity = asdict(self.key) | {"algorithms": self.algorithms}
        described = {"format": FORMAT, "identity": identity, "begun": self.begun, "request": asdict(self.request)}
        write_json(folder / MANIFEST, described | asdict(self.origin), durable=True)


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """There the request was part of the identity."""
    identity = stored["identity"]
    request = {each.name: identity[each.name] for each in fields(Request) if each.name in identity}
    request["checkpoints"] = [50 * (generations + 1) for generations in identity["generations"]]
    return stored | {"request": request, "begun": {}, "fixed": identity["problem"]["family"] == "files"}


def read_description(path: Path) -> dict[str, Any]:
    stored = read_json(path)
    if not isinstance(stored, dict) or "format" not in stored or not isinstance(stored.get("identity"), dict):
        raise InputError(f"{path} was not written by gpu-walsh. Name another folder.")
    if stored["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {stored['format']}, and this version reads 1 to {FORMAT}. Upgrade gpu-walsh."
        )
    return stored


def refusal(folder: Path, changed: list[str]) -> InputError:
    return InputError(
        f"{folder} holds a different experiment (it differs in {', '.join(changed[:6])}). Nothing in it was changed. "
        "Name another folder, or repeat the first command to resume it."
    )


def stale_runs(folder: Path, label: str, evidence: str) -> InputError:
    return InputError(
        f"The runs of {label} in {folder} are not those of {label} as it is now ({evidence}). Nothing in it was "
        f"changed. To keep the other algorithms' runs, leave {label} out, and give it a new label: "
        f"+algorithms.{label}2._target_=MODULE.CLASS, or {{'{label}2': …}} in Python. Or name another folder."
    )


def refuse_strangers(folder: Path) -> None:
    """For a folder that is new to us: none of the names that we write may be taken."""
    for name in _OURS:
        if (folder / name).exists():
            raise InputError(
                f"{folder} already holds {name}, from something else. Nothing in it was changed. Name another folder."
            )


def claim(path: Path, identity: Identity, ignored: frozenset[str] = frozenset()) -> None:
    """Check that the folder of an analysis or a sweep is new, or holds the same one. `path` is its manifest."""
    if not path.exists():
        return refuse_strangers(path.parent)
    changed = differing_keys(read_description(path)["identity"], identity)
    if changed := [key for key in changed if key not in ignored]:
        raise refusal(path.parent, changed)
