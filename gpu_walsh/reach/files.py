"""The files that a user's code opens as it runs. Python's audit hook tells of them, however their paths are made."""

import glob
import hashlib
import os
import sys
import time
from collections import defaultdict
from functools import cache, lru_cache
from types import CodeType, FrameType
from typing import Any

from gpu_walsh.reach.owners import is_installed, is_ours

_MOST_FILES = 1000
_EVENTS = {"open", "sqlite3.connect", "os.listdir", "glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"}
_SEARCH = " (a search)"
ABSENT = "absent"
_opened: defaultdict[CodeType, set[str]] = defaultdict(set)
"""For each of the user's functions, the paths that were opened for reading while it ran."""


def _path_in(event: str, arguments: tuple[Any, ...]) -> str | None:
    """What this event reads. A search for files is its pattern, with a mark at the end."""
    if not isinstance(path := arguments[0], str | os.PathLike) or (event == "open" and arguments[2] & os.O_WRONLY):
        return None
    if event in ("open", "sqlite3.connect"):
        return os.path.abspath(path)
    pattern = {"glob.glob": "", "os.listdir": "*"}.get(event)
    if pattern is None:
        pattern = f"**/{arguments[1]}" if event.endswith("rglob") else str(arguments[1])
    return os.path.abspath(os.path.join(path, pattern)) + _SEARCH


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not (path := _path_in(event, arguments)):
        return
    frame: FrameType | None = sys._getframe().f_back
    while frame and not is_ours(module := frame.f_globals.get("__name__")) and "importlib._boot" not in str(module):
        if len(paths := _opened[frame.f_code]) < _MOST_FILES:
            paths.add(path)
        frame = frame.f_back


@cache
def watch_files() -> None:
    """From now on. A hook cannot be removed, so it is added only once there is a user's code to watch."""
    sys.addaudithook(_hook)


@lru_cache(4 * _MOST_FILES)
def _digest(path: str, *version: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def digest_of_file(path: str, written_before: float = float("inf")) -> str | None:
    """Of its contents, or of the names that a search finds. None for what cannot be read, or was written since then."""
    try:
        if path.endswith(_SEARCH):
            found = sorted(glob.glob(os.path.relpath(path.removesuffix(_SEARCH)), recursive=True))
            if any(os.stat(each).st_mtime >= written_before for each in found):
                return None
            return hashlib.sha256(repr(found).encode()).hexdigest()[:12] if found else ABSENT
        about = os.stat(path)
        if os.path.isfile(path) and about.st_mtime < written_before:
            return _digest(os.path.abspath(path), about.st_mtime_ns, about.st_ctime_ns, about.st_size)
    except FileNotFoundError:
        return ABSENT
    except OSError:
        pass
    return None


class FilesRead:
    """The data files of some functions. A file that changes while they run is their scratch paper, and no input."""

    def __init__(self, functions: set[CodeType]) -> None:
        self._functions, self._since = functions, time.time()
        if functions:
            watch_files()

    def digests(self) -> dict[str, str | None]:
        """By path, from the working folder where a file lies in it."""
        paths = {path for function in self._functions for path in _opened[function].copy()}
        own = [path for path in sorted(paths) if not (is_installed(path) or path.startswith(("/proc/", "/sys/")))]
        here = os.path.join(os.getcwd(), "")
        return {path.removeprefix(here): digest_of_file(path, self._since) for path in own}
