"""All that a run depends on, besides its algorithm, its instance and its repeat."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

import numpy as np

from gpu_walsh.data import Dataset
from gpu_walsh.data.arena import Json
from gpu_walsh.problems.copies import BENCHMARK_FAMILIES
from gpu_walsh.reach import LIBRARY

Identity: TypeAlias = dict[str, Json]
Code: TypeAlias = dict[str, str | None]
"""A digest for each name that a user's object reaches (reach/). None for one that changes as the code runs, but a
library's object that does so, as one that sorts itself when it is read, has all the digests that it was seen with."""

CODE = "reached code"
"""Where an identity holds its Code."""
PYTHON = "the version of Python"
"""Where a Code says whose bytecode it has digested."""
_WHOLE_FILES = ("source", "imports", "code", "values")  # The digests that 0.3.0 and earlier kept in its place.

RESULTS_VERSION = 1
"""Raised by a change that gives all algorithms other runs. One algorithm has its `revision`."""


@dataclass(frozen=True)
class Key:
    experiment: str
    """A comparison stops at a stated optimum, and a characterization runs on."""
    problem: Identity
    seed: int
    budget: int
    target: float | None
    results_version: int = RESULTS_VERSION

    def describing(self, dataset: Dataset) -> Dataset:
        """With what the problem's identity tells. A benchmark's instances are copies, though their bits are moved."""
        family, instances = str(self.problem["family"]), dataset.instances
        if family in BENCHMARK_FAMILIES:
            instances = replace(instances, fingerprint=np.broadcast_to(np.uint64(1), len(instances)))
        function = json.dumps(self.problem | {"bits": None}, sort_keys=True)
        return replace(dataset, instances=instances, family=family, function=function)


def differing_keys(a: Json, b: Json, prefix: str = "") -> list[str]:
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return [] if a == b else [prefix.rstrip(".")]
    names = sorted(a.keys() | b.keys())
    return [key for name in names for key in differing_keys(a.get(name), b.get(name), f"{prefix}{name}.")]


def code_in(identity: Identity) -> Code:
    return cast(Code, identity.get(CODE, {}))


def changed_code(stored: Identity, present: Identity) -> list[str]:
    old, new = code_in(stored), code_in(present)
    names = [name for name in sorted(old | new) if name in old or "[" not in name]  # A new item shows in its holder.
    return [name for name in names if (own := old.get(name, "")) is not None and new.get(name) not in own.split()]


def _moving(identity: Identity) -> set[str]:
    return {name for name, digest in code_in(identity).items() if digest is None or " " in digest}


def changed_parameters(stored: Identity, present: Identity, prefix: str) -> list[str]:
    """The keys that differ, with the code left aside. So is an attribute that changes as the code runs."""
    moving = [name.removeprefix("self.") for name in _moving(stored)]
    aside = {CODE, *moving}
    if CODE in present and CODE not in stored:  # Earlier versions wrote a user's objects down in other terms.
        both = [*stored.items(), *present.items()]
        aside |= {key for key, value in both if isinstance(value, list | dict) or len(str(value)) >= 64}
        aside |= set(_WHOLE_FILES)
        if stored.get("family") == "files":
            aside.discard("contents")
    old, new = ({key: value for key, value in each.items() if key not in aside} for each in (stored, present))
    return differing_keys(old, new, prefix)


def with_moving_code(identity: Identity, stored: Identity, after: Code) -> Identity:
    """Marks each name that the runs have changed, or that earlier runs did."""
    if CODE not in identity:
        return identity
    code, earlier = dict(before := code_in(identity)), code_in(stored)
    for name in sorted({name for name in before | after if before.get(name) != after.get(name)} | _moving(stored)):
        seen = " ".join(each.get(name) or "" for each in (earlier, before, after)).split()
        code[name] = " ".join(sorted(set(seen))) if (before.get(name) or "").startswith(LIBRARY) else None
    return identity | {CODE: dict(code)}


def comparable(identities: Sequence[Identity]) -> list[Identity]:
    """Each with one digest, `source`, in place of its Code. What moves in any of them counts in none."""
    moving = set[str]().union(*map(_moving, identities))
    found = []
    for identity in identities:
        plain = {key: value for key, value in identity.items() if key != CODE and f"self.{key}" not in moving}
        shown = {f"self.{key}" for key in plain}
        code = {
            name: digest
            for name, digest in code_in(identity).items()
            if name not in moving and name.partition("[")[0] not in shown
        }
        digest = hashlib.sha256(json.dumps(code, sort_keys=True).encode()).hexdigest()
        found.append(plain | {"source": digest} if code else plain)
    return found


def tag_of(name: str) -> str:
    """What stands for an algorithm in the names of files."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
