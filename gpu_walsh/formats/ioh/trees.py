"""Folders and zip files, read alike."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from gpu_walsh.formats.text import fault, reading

MAX_FILE_BYTES = 2**31


def _visible(name: str) -> bool:
    """macOS adds __MACOSX/ and ._ files to what it packs."""
    return not name.endswith("/") and not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))


@dataclass(frozen=True)
class Tree:
    root: Path
    sizes: dict[str, int]
    fetch: Callable[[str], bytes]
    seen: set[str] = field(default_factory=set)

    @staticmethod
    def of_folder(root: Path) -> "Tree":
        files = {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
        sizes = {name: file.stat().st_size for name, file in files.items() if _visible(name)}
        return Tree(root, sizes, lambda name: files[name].read_bytes())

    @staticmethod
    def of_zip(path: Path, stack: ExitStack) -> "Tree":
        with reading(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
        entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
        sizes = {name: entry.file_size for name, entry in entries.items() if _visible(name)}
        return Tree(path, sizes, lambda name: archive.read(entries[name]))

    def read(self, name: str) -> bytes:
        self.seen.add(name)
        if name not in self.sizes:
            raise fault(self.root / name, None, "a log names this file, but it is missing. Copy the whole folder")
        if self.sizes[name] > MAX_FILE_BYTES:
            raise fault(self.root / name, None, "a log file may have up to 2 GiB. Log improvements only")
        try:
            with reading(self.root / name):
                return self.fetch(name)
        except (RuntimeError, NotImplementedError):
            raise fault(
                self.root / name, None, "it is encrypted, or packed in an unusual way. Unpack it first"
            ) from None
