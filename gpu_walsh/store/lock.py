"""Locks that end with their process, however it ends."""

import errno
import fcntl
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_walsh.errors import InputError, Notice

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def attempt(path: Path) -> Iterator[bool | None]:
    """Whether the lock was taken; None where the file system has no locks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        taken: bool | None = True
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            taken = False
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            taken = None
        yield taken
    finally:
        os.close(handle)


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keep other commands out of a folder. One that was made for this, and stays empty, is removed again."""
    path = folder / ".lock"
    new_folder, new_lock = not folder.exists(), not path.exists()
    with attempt(path) as taken:
        if taken is False:
            raise InputError(f"Another command is writing to {folder}. Wait for it, or name another folder.")
        if taken is None:
            message = f"The file system of {folder} has no locks. Run only one command at a time on that folder."
            warnings.warn(message, Notice, stacklevel=1)
        try:
            yield
        finally:
            with suppress(OSError):
                if new_lock and not any(folder.glob("*.json")):
                    path.unlink()
                if new_folder:
                    folder.rmdir()
