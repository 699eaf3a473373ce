"""experiment.json: what a results folder holds."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.formats.atomic import write_json
from gpu_walsh.options import Kind, Questions
from gpu_walsh.store.claiming import FORMAT, MANIFEST, read_description
from gpu_walsh.store.key import Identity, Key
from gpu_walsh.store.upgrade import upgraded


@dataclass(frozen=True)
class Request:
    """What one command asked of a folder. No run depends on it."""

    functions: int
    repeats: int
    """With functions=auto, this or `functions` is the cap."""
    pilots: int
    shard: int
    shards: int
    questions: Questions
    names: dict[str, str] = field(default_factory=dict)
    """Where a population search has come out otherwise for this budget: the name under which a label's runs lie."""

    @property
    def instances(self) -> range:
        return range(self.functions * self.shard // self.shards, self.functions * (self.shard + 1) // self.shards)


@dataclass(frozen=True)
class Origin:
    """For the record."""

    problem: str
    fixed: bool
    """Whether every seed has the same instances."""
    device: str
    versions: dict[str, str]


class Extent(NamedTuple):
    """Runs that a command has finished: all these repeats on all these instances."""

    budget: int
    first_instance: int
    end_instance: int
    first_repeat: int
    end_repeat: int

    @staticmethod
    def of(budget: int, instances: range, repeats: range) -> Extent:
        return Extent(budget, instances.start, instances.stop, repeats.start, repeats.stop)

    @property
    def size(self) -> int:
        return (self.end_instance - self.first_instance) * (self.end_repeat - self.first_repeat)

    def holds(self, instance: np.ndarray, repeat: np.ndarray) -> np.ndarray:
        on_instances = (self.first_instance <= instance) & (instance < self.end_instance)
        return on_instances & (self.first_repeat <= repeat) & (repeat < self.end_repeat)

    def covers(self, other: Extent) -> bool:
        corners = np.array([[other.first_instance, other.end_instance - 1], [other.first_repeat, other.end_repeat - 1]])
        return self.budget == other.budget and bool(self.holds(*corners).all())


class Inherited(NamedTuple):
    """A file of an earlier format, whose name does not say what it holds."""

    algorithm: str
    budget: int
    follows_budget: bool
    finished: bool


@dataclass(frozen=True)
class Manifest:
    key: Key
    """Its budget is that of the last command."""
    origin: Origin
    requests: dict[int, Request]
    """The last one for each budget."""
    algorithms: dict[str, Identity] = field(default_factory=dict)
    """Those that have finished."""
    begun: dict[str, Identity] = field(default_factory=dict)
    searched: list[str] = field(default_factory=list)
    """The algorithms whose population was auto."""
    finished: dict[str, list[Extent]] = field(default_factory=dict)
    files_read: dict[str, dict[str, str]] = field(default_factory=dict)
    """For "problem" and each "algorithms.NAME", the digests of the data files that its code opened."""
    inherited: dict[str, Inherited] = field(default_factory=dict)
    format: int = FORMAT
    """The one in which it was read."""

    @property
    def request(self) -> Request:
        return self.requests[self.key.budget]

    @property
    def identities(self) -> dict[str, Identity]:
        """Of all that have runs here, finished or not."""
        return self.begun | self.algorithms

    def name_of(self, label: str) -> str:
        return self.request.names.get(label, label)

    def at(self, budget: int) -> Manifest:
        """As a reader sees it who takes the runs of this budget. Its algorithms go by their labels."""
        own = replace(self, key=replace(self.key, budget=budget))
        variants = {name for request in self.requests.values() for name in request.names.values()}
        labels = [label for label in {*self.algorithms, *own.request.names} if label not in variants]
        names = {label: name for label in sorted(labels) if (name := own.name_of(label)) in self.algorithms}
        return replace(own, algorithms={label: self.algorithms[name] for label, name in names.items()})

    @staticmethod
    def read(folder: Path) -> Manifest:
        stored = read_description(folder / MANIFEST)
        identity = stored["identity"]
        if identity.get("experiment") == Kind.ANALYZE:
            raise InputError(f"{folder} holds an analysis, not runs. Name what it read: {identity['input']}.")
        try:
            stored = upgraded(stored, folder)
            return Manifest(
                key=Key(**{each.name: identity.get(each.name) for each in fields(Key)}),
                origin=Origin(**{each.name: stored[each.name] for each in fields(Origin)}),
                requests={int(budget): _request(own) for budget, own in stored["requests"].items()},
                algorithms=identity["algorithms"],
                finished={name: [Extent(*each) for each in own] for name, own in stored["finished"].items()},
                inherited={file: Inherited(*own) for file, own in stored["inherited"].items()},
                **{name: stored[name] for name in ("begun", "searched", "files_read", "format")},
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(f"{folder / MANIFEST} is damaged. Restore it, or name another folder.") from None

    def write(self, folder: Path) -> None:
        plain = asdict(replace(self, format=FORMAT))
        identity, origin = plain.pop("key") | {"algorithms": plain.pop("algorithms")}, plain.pop("origin")
        write_json(folder / MANIFEST, {"format": FORMAT, "identity": identity, **plain, **origin}, durable=True)


def _request(stored: dict[str, Any]) -> Request:
    asked = stored["questions"] | {"checkpoints": tuple(stored["questions"]["checkpoints"])}
    sizes = {name: own for name, own in stored.items() if name != "questions"}
    return Request(**sizes, questions=Questions(**asked))
