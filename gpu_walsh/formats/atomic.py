"""Files that appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gpu_walsh.errors import InputError
from gpu_walsh.formats.text import fault, reading

UNFINISHED = ".unfinished"
_TEXT: dict[str, Any] = {
    "encoding": "utf-8",
    "errors": "backslashreplace",
    "newline": "",
}  # File names may be any bytes.


@contextmanager
def writing(path: Path, mode: str = "w", durable: bool = False) -> Iterator[IO[Any]]:
    """`durable` waits for the disk, for a file whose sources are about to be deleted."""
    draft = path.with_name(path.name + UNFINISHED)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, mode) if "b" in mode else open(draft, mode, **_TEXT) as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Make room, or mend the permissions."
        ) from error


def write_json(path: Path, content: object, durable: bool = False) -> None:
    with writing(path, durable=durable) as file:
        file.write(json.dumps(content, indent=1, allow_nan=False) + "\n")


def parse_json(name: object, text: bytes, **options: Any) -> Any:
    try:
        with reading(name):
            return json.loads(text, **options)
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :].strip()
        if not rest or not rest.endswith(("}", "]")) or error.msg.startswith("Unterminated string"):
            raise fault(name, error.lineno, "the file is cut off here") from None
        near = " ".join(error.doc[max(0, error.pos - 20) : error.pos + 20].split())
        cause = (
            "A quote inside a name must have a backslash before it" if error.doc[error.pos - 1] == '"' else error.msg
        )
        raise fault(name, error.lineno, f"not valid JSON at column {error.colno}, in {near!r}. {cause}") from None


def read_json(path: Path) -> Any:
    with reading(path):
        return parse_json(path, path.read_bytes())
