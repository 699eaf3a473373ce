"""Compiles C++ for this machine's instruction set, through a cache that jobs and machines can share."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from gpu_walsh.errors import InputError, first_error

_FIX = "Install g++ or clang++, name one in $CXX, or install the extra that brings its own: pip install '.[compiler]'."


def _compiler() -> list[str]:
    named = shlex.split(os.environ.get("CXX", ""))
    if shutil.which((named or ["c++"])[0]):
        return named or ["c++"]
    if not named and find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "cc", "-nostdlib", "-fno-sanitize=undefined"]
    raise InputError(f"The CPU device needs a C++ compiler, and {(named or ['c++'])[0]} was not found. {_FIX}")


def _run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode and "your source:" in done.stderr:
        raise InputError(f"The function does not compile: {first_error(done.stderr)}")
    if done.returncode:
        raise InputError(f"The C++ compiler {command[0]} failed ({first_error(done.stderr)}). {_FIX}")
    return done.stdout


@cache
def _toolchain(compiler: tuple[str, ...], target: str) -> tuple[list[str], str]:
    """The command, and the macros it defines: they name the compiler's version and the CPU's features."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    tuning = [f"-march={target}", "-mprefer-vector-width=512"] if x86 else [f"-mcpu={target}"]
    # Fused multiply-adds would round differently from the other device.
    command = [*compiler, "-O3", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno", "-fPIC", *tuning]
    if sys.platform == "linux":  # A huge array in a user's C must meet the stack's end, and not leap over it.
        command.append("-fstack-clash-protection")
    return command, "\n".join(sorted(_run([*command, "-x", "c++", "-dM", "-E", os.devnull]).splitlines()))


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("GPU_WALSH_CACHE") or home / "gpu-walsh")


def _checksum(library: Path) -> str:
    return f"{zlib.crc32(library.read_bytes()):08x}"


def build(name: str, source: str) -> Path:
    """The shared library for `source`. Its name in the cache ends in a checksum of its contents."""
    command, macros = _toolchain(tuple(_compiler()), os.environ.get("GPU_WALSH_MARCH", "native"))
    digest = hashlib.sha256("\0".join([source, macros, *command]).encode()).hexdigest()[:24]
    folder = cache_folder()
    for library in folder.glob(f"{name}-{digest}-*.so"):
        with suppress(OSError):  # Loading a damaged library would crash the process.
            if library.stem.endswith(_checksum(library)):
                return library
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            code, built = Path(scratch, f"{name}.cpp"), Path(scratch, f"{name}.so")
            code.write_text(source, encoding="utf-8")
            _run([*command, "-std=c++17", "-fno-exceptions", "-shared", str(code), "-o", str(built)])
            library = built.replace(folder / f"{name}-{digest}-{_checksum(built)}.so")
    except OSError as error:
        raise InputError(
            f"Cannot write compiled kernels to {folder} ({error.strerror}). "
            "Set GPU_WALSH_CACHE to a folder that you can write to."
        ) from error
    return library
