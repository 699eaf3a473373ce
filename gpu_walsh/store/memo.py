"""The findings of searches whose runs are not kept, so that a resumed job need not make them again."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from gpu_walsh.formats.atomic import read_json, write_json

MEMO = ".searches.json"


class Memo:
    """It writes nothing until `keep` says that the folder is ours."""

    def __init__(self, folder: Path | None) -> None:
        self._path, self._keeping, self._unsaved = folder and folder / MEMO, False, False
        stored = read_json(self._path) if self._path and self._path.exists() else {}
        self._found: dict[str, list[float]] = stored if isinstance(stored, dict) else {}

    def recall(self, question: Callable[[], object], find: Callable[[], list[float]]) -> list[float]:
        if not self._path:
            return find()
        key = hashlib.sha256(json.dumps(question(), sort_keys=True).encode()).hexdigest()
        if key not in self._found:
            self._found[key], self._unsaved = find(), True
            if self._keeping:
                self.keep()
        return self._found[key]

    def keep(self) -> None:
        if self._path and self._unsaved:
            write_json(self._path, self._found)
        self._keeping, self._unsaved = True, False
