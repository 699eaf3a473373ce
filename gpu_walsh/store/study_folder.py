"""The folder of a suite, a scaling study or a race: study.json, and an ordinary results folder for each experiment."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from gpu_walsh.formats.atomic import write_json
from gpu_walsh.hashing import seed_for
from gpu_walsh.store.claiming import FORMAT, MANIFEST, STUDY_MANIFEST, read_description, refusal, refuse_strangers
from gpu_walsh.store.key import Identity, differing_keys
from gpu_walsh.store.manifest import Manifest


def title_of_part(name: str) -> str:
    """Further lines of a name only set the part's folder apart."""
    return name.partition("\n")[0]


def subfolder_of_part(name: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:48]
    return f"{readable}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"


def folder_of_part(study: Path, name: str) -> Path:
    return study / "parts" / subfolder_of_part(name)


@dataclass
class StudyFolder:
    path: Path
    identity: Identity
    parts: list[str] = field(default_factory=list)
    """The names of those that any finished command has made."""
    begun: list[str] = field(default_factory=list)
    seed: int | None = None
    race: Identity | None = None

    @staticmethod
    def read(path: Path) -> "StudyFolder":
        stored = read_description(path / STUDY_MANIFEST)
        lists = {name: stored.get(name, []) for name in ("parts", "begun")}
        folder = StudyFolder(path, stored["identity"], **lists, seed=stored.get("seed"), race=stored.get("race"))
        if stored["format"] < 3 and folder.parts and not folder.race:
            folder.parts += folder._unlisted_parts()
        return folder

    @staticmethod
    def open(path: Path, kind: str, identity: Identity | None = None) -> "StudyFolder":
        """For a study that is to write there. The identity counts once the folder has results."""
        present: Identity = {"experiment": kind, **(identity or {})}
        if not (path / STUDY_MANIFEST).exists():
            refuse_strangers(path)
            return StudyFolder(path, present)
        folder = StudyFolder.read(path)
        names = folder.identity.keys() if folder.parts else {"experiment"}
        if changed := differing_keys({n: folder.identity[n] for n in names}, {n: present.get(n) for n in names}):
            raise refusal(path, changed)
        folder.identity = present
        return folder

    def manifests(self) -> dict[str, Manifest]:
        """Those of the parts that have any runs."""
        folders = {name: folder_of_part(self.path, name) for name in self.parts + self.begun}
        return {name: Manifest.read(own) for name, own in folders.items() if (own / MANIFEST).exists()}

    def _unlisted_parts(self) -> list[str]:
        """Format 2 listed only the last command's. Those that are plainly of the same study count too."""
        listed, found = [each.key for each in self.manifests().values()], []
        for path in sorted(self.path.glob(f"parts/*/{MANIFEST}")) if listed else ():
            manifest = Manifest.read(path.parent)
            names = [
                n for n in (manifest.origin.problem, path.parent.name[:-7]) if subfolder_of_part(n) == path.parent.name
            ]
            key, like = manifest.key, listed[0]
            fits = (key.experiment, key.target) == (like.experiment, like.target) and bool(manifest.algorithms)
            if self.identity["experiment"] == "scale":
                fits = fits and differing_keys(key.problem, like.problem) == ["bits"]
            if fits and names and names[0] not in self.parts and key.seed == seed_for(self.seed or 0, names[0]):
                found.append(names[0])
        return found

    def strays(self) -> list[Path]:
        """Parts that no list names. Format 2 left them, and they may be of another study."""
        listed = {folder_of_part(self.path, name) for name in self.parts + self.begun}
        return sorted({path.parent for path in self.path.glob(f"parts/*/{MANIFEST}")} - listed)

    def _write(self) -> None:
        described = {"identity": self.identity, "parts": self.parts, "begun": self.begun}
        write_json(self.path / STUDY_MANIFEST, {"format": FORMAT, **described, "seed": self.seed, "race": self.race})

    def begin(self, names: list[str]) -> None:
        new = [name for name in names if name not in self.parts + self.begun]
        if new or not (self.path / STUDY_MANIFEST).exists():
            self.begun += new
            self._write()

    def finish(self, names: list[str], seed: int, race: Identity | None = None) -> None:
        self.parts = list(dict.fromkeys([*names, *self.parts]))
        self.begun = [name for name in self.begun if name not in names]
        self.seed, self.race = seed, race
        self._write()
