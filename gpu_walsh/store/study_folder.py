"""The folder of a suite, a scaling study or a race: study.json, and an ordinary results folder for each experiment."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import write_json
from gpu_walsh.store.lock import holding
from gpu_walsh.store.manifest import FORMAT, STUDY_MANIFEST, claim, read_description


def title_of_part(name: str) -> str:
    """Further lines of a name only set the part's folder apart."""
    return name.partition("\n")[0]


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    kind: str

    def part(self, name: str) -> Path:
        readable = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:48]
        return self.path / "parts" / f"{readable}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"

    def write(self, names: list[str], **more: object) -> None:
        """`names` are the parts of the last command that finished."""
        described = {"format": FORMAT, "identity": {"experiment": self.kind}, "parts": names, **more}
        write_json(self.path / STUDY_MANIFEST, described)

    @staticmethod
    def read(path: Path) -> tuple["StudyFolder", dict[str, Any]]:
        stored = read_description(path / STUDY_MANIFEST)
        if not stored.get("parts"):
            raise InputError(f"The study in {path} has not finished. Repeat its command on that folder to resume.")
        return StudyFolder(path, stored["identity"]["experiment"]), stored


@contextmanager
def study_folder(path: Path | None, kind: str) -> Iterator[StudyFolder | None]:
    if path is None:
        yield None
        return
    with holding(path):
        claim(path / STUDY_MANIFEST, {"experiment": kind})
        if not (path / STUDY_MANIFEST).exists():
            StudyFolder(path, kind).write([])
        yield StudyFolder(path, kind)
