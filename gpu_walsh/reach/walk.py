"""The code and the data that a user's live object can reach, as a digest for each name.

It follows attributes, closures, globals and imports to any depth, and stops at installed libraries. Files are not read
as text, so a comment or an unrelated class changes nothing, and an edit that was not reloaded does not count.
"""

import copy
import gc
import hashlib
import io
import marshal
import os
import re
import sys
import time
from abc import ABC
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from itertools import cycle, islice
from pathlib import PurePath
from random import Random
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from gpu_walsh.reach.bytecode import summary_of
from gpu_walsh.reach.owners import is_installed, is_ours

_PLAIN = (type(None), bool, int, float, complex, bytes, range, slice)
_MANY = 64  # A container with more items is tried as a whole, which is far quicker.
_MOST_RESTORED = 2**24  # Bytes of an array.
_MOST_ITEMS = 256
_CALLED_BY_US = {"start", "step", "optimize", "pool", "build", "keys", "size", "family", "described", "layout"}
_BY_NAME = {"getattr", "globals", "vars", "eval", "exec", "environ", "getenv", "import_module", "__import__"}
_SEE_THROUGH = {*sys.stdlib_module_names, "tqdm", "rich"}
_JOB_NUMBERS = {"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_JOB_ID", "PBS_JOBID", "LSB_JOBID", "HOSTNAME"}
LIBRARY = "library:"
"""It begins the digest of a library's object or a generator, which is never taken for a mere counter or cache."""
_LOADED = time.monotonic()


def attributes_of(thing: object) -> dict[str, Any]:
    """An object's own attributes, but for those that only keep what a property has worked out."""
    kind = type(thing)
    slots = [name for each in kind.__mro__ for name in vars(each).get("__slots__", ()) if name[:2] != "__"]
    found = {name: getattr(thing, name, None) for name in slots} | dict(getattr(thing, "__dict__", {}))
    return {name: value for name, value in found.items() if not isinstance(getattr(kind, name, None), cached_property)}


def _refill(holder: Any, contents: Any) -> None:
    if isinstance(holder, np.ndarray):
        holder[...] = contents
    elif isinstance(holder, dict | set):
        holder.clear()
        holder.update(contents)
    else:
        holder.clear()
        holder.extend(contents)


def _is_a_clock_reading(thing: object) -> bool:
    """A time that this process has noted, as for a log. It differs in each process, and changes no run."""
    age = time.monotonic() - _LOADED + 600
    if type(thing) is datetime:
        return thing.microsecond > 0 and 0 <= time.time() - thing.timestamp() <= age
    if type(thing) is not float or thing < 60 or round(thing, 3) == thing:
        return False
    return any(0 <= now - thing <= age for now in (time.time(), time.monotonic(), time.perf_counter()))


def _could_be_made_of(name: str, strings: Iterable[str]) -> bool:
    name, strings = name.lower(), map(str.lower, strings)
    return any(name == each or (len(each) > 1 and (name.startswith(each) or name.endswith(each))) for each in strings)


class _Walk:
    def __init__(self, root: object, restorable: bool = False, items: bool = False) -> None:
        self._root, self._restorable, self._items = root, restorable, items
        self._own_classes = type(root).__mro__
        self._methods: list[tuple[str, str, FunctionType]] = []
        """Those of the root that nothing has named so far."""
        self._strings: set[str] = set()
        """Those that could be part of a name which is looked up as the code runs."""
        self._namespaces: dict[int, dict[str, Any]] = {}
        """The globals of functions that look names up in them."""
        self.functions: set[CodeType] = set()
        self._package = str(getattr(root, "__module__", "")).split(".")[0]
        """It counts as the user's even where it is installed."""
        self._hashes: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        self._waiting: deque[tuple[str, object]] = deque()
        self._met: dict[object, object] = {}
        self._words: set[str] = set()
        self._opaque: set[str] = set()
        self._variables: set[str] = set()
        """The words of strings that a library may expand from the environment."""
        self._classes: list[type] = []
        self._modules: dict[str, ModuleType] = {}
        self.undo: dict[str, list[Callable[[], object]]] = defaultdict(list)
        """For each name, what puts its value back as it is now."""

    def digests(self) -> dict[str, str]:
        self._begin()
        while self._waiting:
            while self._waiting:
                name, value = self._waiting.popleft()
                self._digest(name, value)
                for path, item in islice(self._items_of(name, value), _MOST_ITEMS if self._items else 0):
                    self._digest(path, item)
            self._follow_names()
        reads_some = self._words & {"environ", "getenv"}
        for name in sorted(os.environ.keys() - _JOB_NUMBERS):
            is_named = reads_some and (name in self._words or _could_be_made_of(name, self._strings))
            if is_named or name in self._variables:
                self._digest(f"${name}", os.environ[name])
        if self._words & {"argv", "parse_args", "parse_known_args"}:
            self._digest("sys.argv", sys.argv[1:])
        return {
            name: LIBRARY * (name in self._opaque) + own.hexdigest()[:12] for name, own in sorted(self._hashes.items())
        }

    def _items_of(self, name: str, holder: Any, depth: int = 3) -> Iterator[tuple[str, object]]:
        """What a container holds, item by item. A setting may lie beside a counter, which changes the whole."""
        pairs: Iterable[tuple[object, object]] = ()
        if isinstance(holder, dict):
            pairs = [(key, item) for key, item in islice(holder.copy().items(), _MANY) if type(key) in (str, int)]
        elif isinstance(holder, list) or (type(holder) is np.ndarray and holder.ndim == 1 and len(holder) <= _MANY):
            pairs = enumerate(holder[:_MANY])
        elif type(holder) is SimpleNamespace or (self._is_users(type(holder).__module__) and holder is not self._root):
            pairs = () if isinstance(holder, type) else attributes_of(holder).items()
        for key, item in pairs:
            inner = list(islice(self._items_of(f"{name}[{key!r}]", item, depth - 1), _MANY)) if depth > 1 else []
            yield from inner or [(f"{name}[{key!r}]", item)]

    def _follow_names(self) -> None:
        """Goes on to all that the code so far names, or whose name it could put together."""
        words, by_name = self._words, self._words & _BY_NAME
        for name in sorted(self._strings) if by_name & {"import_module", "__import__"} else ():
            self._import(name, None)
        for _, module in sorted(self._modules.items()):  # Any of the code may be handed any of the modules.
            if isinstance(fallback := vars(module).get("__getattr__"), FunctionType):
                self._follow(fallback)
            for name in sorted(vars(module)):
                if name in words or (by_name & {"getattr", "vars"} and _could_be_made_of(name, self._strings)):
                    self._global(vars(module), name)
        for kind in list(self._classes) if "__subclasses__" in words else ():
            derived: list[type] = type.__subclasses__(kind)
            self._waiting.extend((each.__name__, each) for each in derived if id(each) not in self._met)
        for namespace in list(self._namespaces.values()):
            for name in sorted(name for name in namespace if _could_be_made_of(name, self._strings)):
                self._global(namespace, name)
        for entry in [each for each in self._methods if by_name or each[0] in words | _CALLED_BY_US]:
            self._methods.remove(entry)
            self._waiting.append(entry[1:])

    def _note_string(self, text: str) -> None:
        if len(text) < 200:
            self._strings.update(re.findall(r"[\w.]+", text))

    def _begin(self) -> None:
        root = self._root
        if type(root) is MethodType:
            self._follow(root.__func__)
            root = self._root = root.__self__
        if not (self._is_users(type(root).__module__) or is_dataclass(root)):
            self._root = None
            self._waiting.append(("the function", root))
            return
        self._follow(type(root))
        for name, value in attributes_of(root).items():
            self._waiting.append((f"self.{name}", value))
        if hasattr(root, "__dict__"):
            self._keep("", vars(root))

    def _is_new(self, key: object, thing: object) -> bool:
        new = key not in self._met
        self._met[key] = thing  # That keeps its id from being used again.
        return new

    def _is_users(self, module: str | None) -> bool:
        package = str(module).split(".")[0]
        if is_ours(module) or (package in sys.stdlib_module_names and package != "__main__"):
            file = getattr(sys.modules.get(str(module)), "__file__", None)
            return not is_ours(module) and bool(file) and not is_installed(str(file))
        found = vars(sys.modules[module]) if module in sys.modules else {}
        file = found.get("__file__") or next(iter(found.get("__path__", ())), None)
        return package in (self._package, "__main__") or not (file and is_installed(file))

    def _keep(self, name: str, holder: Any) -> None:
        if self._restorable:
            self.undo[name].append(partial(_refill, holder, copy.copy(holder)))

    def _global(self, namespace: dict[str, Any], name: str) -> None:
        if name in namespace and name[:2] != "__" and self._is_new((id(namespace), name), namespace):
            self._waiting.append((name, namespace[name]))
            self.undo[name].append(partial(namespace.__setitem__, name, namespace[name]))

    def _file(self, text: str, beside: str = "") -> None:
        """A string that names a data file, or a variable of the environment, stands for its contents too."""
        if "$" in text:
            self._variables.update(re.findall(r"\$\{?(?:oc\.env:)?(\w+)", text))
        if re.fullmatch(r"[^\0\n]{0,1000}[./][^\0\n]{1,200}", text) and not text.endswith(".py"):
            for path in dict.fromkeys((text, os.path.join(os.path.dirname(beside), text))):
                if os.path.isfile(path) and self._is_new(os.path.realpath(path), None):
                    with suppress(OSError), open(path, "rb") as file:
                        contents = hashlib.file_digest(file, "sha256").digest()
                        self._hashes[f"the file {os.path.basename(path)}"].update(contents)

    def _import(self, name: str, package: str | None) -> None:
        """An import inside a function may not have run yet."""
        with suppress(Exception):
            name = resolve_name(name, package)
            top = find_spec(name.split(".")[0])
            place = top and (top.origin if top.has_location else next(iter(top.submodule_search_locations or ()), None))
            if place and not is_ours(name) and (name.split(".")[0] == self._package or not is_installed(place)):
                self._follow(import_module(name))

    def _follow(self, definition: Any) -> None:
        """Goes on into a module, a class or a function."""
        if not self._is_new(id(definition), definition):
            return
        if isinstance(definition, ModuleType):
            if self._is_users(definition.__name__):
                self._modules[definition.__name__] = definition
        elif isinstance(definition, FunctionType):
            self._follow_function(definition)
        elif self._is_users(definition.__module__):
            self._classes.append(definition)
            self._waiting.append((definition.__name__, definition.__bases__))
            for key, member in vars(definition).items():
                if (key[:2] != "__" and key != "_abc_impl") or isinstance(member, FunctionType):
                    name = f"{definition.__name__}.{key}"
                    if isinstance(member, FunctionType) and self._is_called_only_by_name(definition, key):
                        self._methods.append((key, name, member))
                    else:
                        self._waiting.append((name, member))
                    self.undo[name].append(partial(setattr, definition, key, member))

    def _is_called_only_by_name(self, kind: type, method: str) -> bool:
        """A library may call any method of a class that derives from one of its own."""
        foreign = [base for base in self._own_classes[:-1] if not self._is_users(base.__module__)]
        inherited = any(method in vars(base) or not (is_ours(base.__module__) or base is ABC) for base in foreign)
        return kind in self._own_classes and method[:2] != "__" and not inherited

    def _follow_function(self, function: FunctionType) -> None:
        if is_ours(module := function.__globals__.get("__name__")):
            return
        name = ".".join(function.__code__.co_qualname.replace(".<locals>", "").split(".")[-2:])
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # A library's decorator holds the user's function in its closure.
                self._waiting.append((variable, cell.cell_contents))
                self.undo[variable].append(partial(setattr, cell, "cell_contents", cell.cell_contents))
        if not self._is_users(module):
            return
        code = summary_of(function.__code__)
        self._waiting.append((name, (code.digest, function.__defaults__, function.__kwdefaults__, vars(function))))
        self._words.update(code.words)
        self.functions.add(function.__code__)
        for text in code.strings:
            self._note_string(text)
        if {"globals", "eval", "exec"} & set(code.globals):
            self._namespaces[id(function.__globals__)] = function.__globals__
        for each in code.globals:
            self._global(function.__globals__, each)
        for each in code.imports:
            self._import(each, function.__globals__.get("__package__"))
        for word in code.words:
            self._file(word, function.__code__.co_filename)

    def _is_opaque(self, value: object) -> bool:
        module = type(value).__module__
        if isinstance(value, GeneratorType | cycle | Random | np.ndarray | np.generic):
            return not isinstance(value, np.ndarray | np.generic)
        return not (self._is_users(module) or is_ours(module) or module.split(".")[0] in _SEE_THROUGH)

    def _digest(self, name: str, value: object) -> None:
        """Depth first, with a stack of its own. An object that comes again is written as its number."""
        digest, stack, seen = self._hashes[name], [value], dict[int, tuple[int, object]]()
        if self._is_opaque(value):
            self._opaque.add(name)
        while stack:
            thing = stack.pop()
            kind = type(thing)
            if _is_a_clock_reading(thing):
                digest.update(b"a time;")
            elif issubclass(kind, (*_PLAIN, np.generic)):
                digest.update(f"{thing:x};".encode() if kind is int else f"{thing!r};".encode())
            elif issubclass(kind, str | PurePath):
                digest.update(f"{thing!r};".encode())
                self._file(str(thing))
                if thing is value:
                    self._note_string(str(thing))
            elif thing is self._root or (id(thing) in seen and kind not in (tuple, frozenset)):
                digest.update(f"@{seen.get(id(thing), (0,))[0]};".encode())
            else:
                seen[id(thing)] = len(seen) + 1, thing
                own, parts = self._opened(name, thing)
                digest.update(f"{kind.__name__}{len(parts := list(parts))}:".encode())
                digest.update(own.encode() if isinstance(own, str) else own)
                stack += reversed(parts)

    def _opened(self, name: str, thing: Any) -> tuple[Any, Iterable[object]]:
        """What an object holds itself, as text or bytes, and the objects that it refers to."""
        kind = type(thing)
        if issubclass(kind, ModuleType | type | FunctionType):
            self._follow(thing)
            return thing.__name__, ()
        if issubclass(kind, np.ndarray) and not thing.dtype.hasobject:
            if thing.flags.writeable and thing.nbytes <= _MOST_RESTORED:
                self._keep(name, thing)
            contents = np.ascontiguousarray(thing).reshape(-1).view(np.uint8)
            return contents, (str(thing.dtype), thing.shape, getattr(thing, "mask", None))
        if issubclass(kind, dict | list | set | deque):
            self._keep(name, thing)
        if kind in (dict, list, tuple, set, frozenset):
            return self._opened_container(thing)
        if issubclass(kind, MethodType):
            return "", (thing.__func__, thing.__self__)
        if issubclass(kind, property):
            return "", (thing.fget, thing.fset)
        if issubclass(kind, cached_property):
            return "", (thing.func,)
        if issubclass(kind, GeneratorType) and (frame := thing.gi_frame):
            return f"{summary_of(thing.gi_code).digest} {frame.f_lasti}", (dict(frame.f_locals),)
        if kind is np.nditer:
            return "ended" if thing.finished else str(thing.iterindex), ()
        if is_ours(kind.__module__):
            parts = [getattr(thing, field.name) for field in fields(thing)] if is_dataclass(thing) else []
            return str(getattr(kind, "revision", "")), parts
        return self._opened_object(name, thing)

    def _opened_container(self, thing: Any) -> tuple[Any, Iterable[object]]:
        if len(thing) > _MANY:
            with suppress(ValueError):  # It holds more than numbers, strings and containers.
                return marshal.dumps(thing, 2), ()
        if isinstance(thing, dict):
            return "", [part for pair in list(thing.items()) for part in pair]
        return "", sorted(thing, key=_without_addresses) if isinstance(thing, set | frozenset) else thing

    def _opened_object(self, name: str, thing: Any) -> tuple[Any, Iterable[object]]:
        """A library's object, such as a DataFrame, says what it holds as it would for a copy."""
        kind, attributes = type(thing), attributes_of(thing)
        if isinstance(own := getattr(thing, "__dict__", None), dict) and self._is_users(kind.__module__):
            self._keep(name, own)
        if "__wrapped__" in attributes or issubclass(kind, staticmethod | classmethod):
            return "", (thing.__wrapped__,)
        try:
            reduced = thing.__reduce_ex__(4)
        except Exception:
            hidden = [] if attributes or isinstance(thing, io.IOBase) else gc.get_referents(thing)
            return "" if attributes else _without_addresses(thing), (kind, attributes, *hidden)
        if isinstance(reduced, str):
            return reduced, ()
        maker, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if self._is_users(kind.__module__) or (state is own and own is not None):
            state = attributes
        return "", (kind, arguments, state, list(items or ()), list(pairs or ()), getattr(maker, "__name__", ""))


def _without_addresses(thing: object) -> str:
    return re.sub(r"0x[0-9A-Fa-f]{6,}", "", repr(thing))


def reached(root: object, items: bool = False) -> dict[str, str]:
    """A digest for each attribute, function, global, closed-over variable, data file and environment variable.

    With `items`, the first things in each container get their own too, under names such as SETTINGS['rate'].
    """
    return _Walk(root, items=items).digests()


def functions_of(root: object) -> set[CodeType]:
    """The user's code that this reaches."""
    walk = _Walk(root)
    walk.digests()
    return walk.functions


def differing(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))


@contextmanager
def restoring(root: object, items: bool = False) -> Iterator[list[str]]:
    """Puts back what is changed within, so that a check leaves no trace in a user's counters and logs.

    At the end, the list holds the names that had changed.
    """
    walk, changed = _Walk(root, True, items), list[str]()
    before = walk.digests()
    try:
        yield changed
    finally:
        changed += differing(before, reached(root, items))
        for name in ["", *changed] if changed else ():
            for undo in walk.undo[name]:
                undo()
