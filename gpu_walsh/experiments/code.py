"""Digests of users' own code, so that runs from before an edit are never scored as new."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

_INSTALLED = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib", "purelib", "platlib")]


def is_ours(module: str) -> bool:
    return module.split(".")[0] in ("gpu_walsh", *sys.stdlib_module_names) and module != "__main__"


def file_of(module: str) -> Path | None:
    """None for a script or a notebook, whose text also holds the calls that describe the experiment."""
    name = getattr(sys.modules.get(module), "__file__", None)
    return Path(name) if name and module != "__main__" and Path(name).is_file() else None


def _spec(name: str) -> ModuleSpec | None:
    """Finds a module without running it, or its packages."""
    package, _, _ = name.rpartition(".")
    if not package:
        with suppress(ImportError, ValueError):
            return find_spec(name)
        return None
    holder = _spec(package)
    places = holder and holder.submodule_search_locations
    with suppress(KeyError):  # A namespace package inside one that has not been imported.
        return PathFinder.find_spec(name, list(places)) if places else None
    return None


def _imports(path: Path, package: str) -> Iterator[str]:
    """Every name that could be a module which this file imports, within functions too."""
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or any(path.is_relative_to(folder) for folder in _INSTALLED)


def users_files(modules: Iterable[str], packages: Iterable[str] = ()) -> dict[str, Path]:
    """These modules and all that they import, by name. Installed libraries are left out, but for these packages."""
    waiting, own_packages, seen = list(modules), set(packages), set[str]()
    found = {}
    while waiting:
        name = waiting.pop()
        if name in seen or not name or name == "__main__" or is_ours(name):
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        spec = _spec(name)
        if not (spec and spec.origin and (path := Path(spec.origin).resolve()).is_file()):
            continue
        if name.split(".")[0] in own_packages or not _is_installed(path):
            found[name] = path
            waiting += _imports(path, spec.parent or "") if path.suffix == ".py" else []
    return found


def digest_of(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
