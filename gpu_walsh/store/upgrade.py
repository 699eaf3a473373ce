"""Formats 1 and 2, read as format 3. Their files of runs stay as they are, and the manifest lists them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.data import Instances, Source
from gpu_walsh.options.generations import evaluations_of
from gpu_walsh.problems import Trap
from gpu_walsh.problems.arrays import STATED_TOLERANCE
from gpu_walsh.store.key import Identity, Key, tag_of

_SIZES = {"functions": None, "repeats": None, "pilots": 0, "shard": 0, "shards": 1}
_QUESTIONS = ("deadline", "baseline", "total_budget", "margin", "checkpoints", "in_generations", "grown")
_FILE = re.compile(r"(runs|joined|batch|state)-([0-9a-f]+)(-.*)?\.npz")


def _may_follow_the_budget(identity: Identity) -> bool:
    """It was not noted then. Only a built-in algorithm that has no schedule, and wraps no other, is known not to."""
    is_a_users = any(identity.get(digest) for digest in ("source", "code", "values", "reached code"))
    target = str(identity.get("_target_", "gpu_walsh."))
    return is_a_users or not target.startswith("gpu_walsh.") or "algorithm" in identity or "cooling" in identity


def _files(stored: dict[str, Any], folder: Path) -> dict[str, tuple[str, int, bool, bool]]:
    """A file named an algorithm by its place in the manifest, or by its tag."""
    finished = stored["identity"]["algorithms"]
    identities = stored["begun"] | finished
    labels = {str(place): label for place, label in enumerate(sorted(finished))} | {tag_of(a): a for a in identities}
    found = {}
    for path in sorted(folder.glob("records/*.npz")):
        if (match := _FILE.fullmatch(path.name)) and (label := labels.get(match[2])) is not None:
            is_whole = match[1] in ("runs", "joined") and label in finished
            if match[1] in ("batch", "state") or not match[3]:
                follows = _may_follow_the_budget(identities[label])
                found[path.name] = label, stored["identity"]["budget"], follows, is_whole
    return found


def upgraded(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The JSON of an experiment's manifest, from any format. Nothing is written."""
    identity = stored["identity"]
    if stored["format"] == 1:  # There the request was part of the identity.
        request = identity | {"checkpoints": [*map(evaluations_of, identity["generations"])]}
        stored = stored | {"request": request, "begun": {}, "fixed": identity["problem"]["family"] == "files"}
    if stored["format"] <= 2:
        old = stored["request"]
        questions = {name: old[name] for name in _QUESTIONS if name in old}
        request = {name: old.get(name, default) for name, default in _SIZES.items()}
        request["questions"] = questions | {"efforts": identity["experiment"] == "compare"}
        stored = stored | {
            "requests": {identity["budget"]: request},
            "searched": old.get("searched", []),
            "finished": {},
            "files_read": {},
            "inherited": _files(stored, folder),
        }
    return stored


def instances_of_format_1(arrays: dict[str, np.ndarray], key: Key, first: int) -> Instances:
    """That format had no fingerprints, and a tolerance that grew with a function's constant."""
    found = Instances.named(arrays.pop("name"), **arrays)
    size = np.minimum(np.abs(found.optimum), np.abs(found.mean - found.bound))
    tolerance = np.where(found.source == Source.STATED, STATED_TOLERANCE * size, 0)
    target = found.optimum + np.sign(found.target - found.optimum) * tolerance
    fingerprint, parameters = found.fingerprint, key.problem
    if parameters["family"] == "trap" and parameters.get("shuffle") is False:  # Its instances are copies.
        fingerprint = fingerprint + Trap(int(found.bits[0]), int(str(parameters["k"]))).pool(1).fingerprint
    return replace(
        found,
        number=found.number + first,
        tolerance=tolerance,
        target=target if key.target is None else found.target,
        fingerprint=fingerprint,
    )
