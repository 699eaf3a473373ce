"""What the text formats share: lines of tokens, and errors that name the place."""

import bz2
import gzip
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gpu_walsh.errors import InputError

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_LONGEST_LINE = 2**26


def natural_order(name: object) -> tuple[list[str | int], str]:
    """A sort key under which uf-9 comes before uf-10."""
    parts = re.split(r"([0-9]{1,18})", str(name))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], str(name)


def fault(file: object, line: int | None, problem: str) -> InputError:
    place = f"{file}, line {line}" if line else str(file)
    return InputError(f"{place}: {problem}" if problem[-1] in ".?" else f"{place}: {problem}.")


@contextmanager
def reading(file: object, line: Callable[[], int | None] = lambda: None) -> Iterator[None]:
    """Turns the failures of reading and unpacking a file into short errors."""
    try:
        yield
    except UnicodeDecodeError:
        raise fault(file, None, "this is not UTF-8 text. Save it as UTF-8") from None
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        raise fault(file, line(), "the compressed data is cut off or damaged. Fetch the file again") from None
    except OSError as error:
        raise fault(file, None, f"cannot be read ({error.strerror or error})") from None


class Lines:
    """A problem file's lines that hold anything, as tokens. `number` is the line last read."""

    def __init__(self, path: Path) -> None:
        self.path, self.number = path, 0

    def __iter__(self) -> Iterator[list[str]]:
        opener = COMPRESSIONS.get(self.path.suffix.lower(), open)
        # Only comments can hold anything but ASCII, so their encoding does not matter.
        with (
            reading(self.path, lambda: self.number),
            opener(self.path, "rt", encoding="utf-8-sig", errors="replace") as file,
        ):
            yield from self._tokens(file)

    def _tokens(self, file: IO[str]) -> Iterator[list[str]]:
        self.number = 0
        while line := file.readline(_LONGEST_LINE):
            self.number += 1
            if len(line) == _LONGEST_LINE:
                raise self.fault(f"the line has over {_LONGEST_LINE:,} characters. Break it up")
            if "\0" in line:
                raise self.fault("this is not UTF-8 text. Save it as UTF-8, or name a compressed file .gz or .xz")
            if tokens := line.split():
                yield tokens

    def fault(self, problem: str) -> InputError:
        return fault(self.path, self.number, problem)

    def integer(self, token: str, what: str, least: int, most: int) -> int:
        try:
            number = int(token)
        except ValueError:
            raise self.fault(f"{what} must be a whole number, not {token[:40]!r}") from None
        if not least <= number <= most:
            raise self.fault(f"{what} must be from {least:,} to {most:,}, not {token[:40]}")
        return number

    def real(self, token: str, what: str) -> float:
        try:
            number = float(token)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.fault(f"{what} must be a finite number with a decimal point, not {token[:40]!r}")
        return number
