"""What a large job asks of glibc's allocator. Other C libraries are left as they are."""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENAS = -1, -2, -3, -8


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """By default large arrays go back to the system, which takes a third of a large job's time. And what one thread
    has freed is kept from the others."""
    if library := _glibc():
        for option, size in ((_TRIM_THRESHOLD, 2**28), (_TOP_PAD, 2**26), (_MMAP_THRESHOLD, 2**25), (_ARENAS, 1)):
            library.mallopt(option, size)


def return_freed_memory() -> None:
    """After many small arrays have been joined. The holes that they leave are of no use for large ones."""
    if library := _glibc():
        library.malloc_trim(0)
