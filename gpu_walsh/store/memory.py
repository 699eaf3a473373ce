"""What an experiment asks of a store, and the store that keeps nothing on disk."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.store.key import Code, Identity, Key


class Applicant(Protocol):
    """The experiment, as its store sees it."""

    @property
    def key(self) -> Key: ...

    @property
    def identities(self) -> Mapping[str, Identity]: ...

    def changes_to(self, label: str, stored: Identity) -> list[str]:
        """The keys in which an algorithm's parameters differ from these."""

    def present_code(self, label: str | None) -> Code:
        """That of an algorithm, or with None of the problem, as it is now."""


class Earlier(NamedTuple):
    """What an earlier job has stored runs of."""

    folder: Path
    problem: Identity
    algorithms: dict[str, Identity]


class Store:
    """Runs name their instances by number, and pilots have negative repeats."""

    keeps_snapshots = False

    def __init__(self) -> None:
        self._instances: Instances | None = None
        self._runs: dict[str, Runs] = {}

    def admit(self, experiment: Applicant) -> None:
        """Refuse an experiment whose runs could be mistaken for those that are here."""

    def unverified(self) -> Earlier | None:
        """Only the first call gives anything."""
        return None

    def instances(self) -> Instances | None:
        return self._instances

    def runs(self, label: str) -> list[Runs]:
        return [self._runs[label]] if label in self._runs else []

    def snapshots(self, label: str) -> list[Snapshot]:
        """Of runs that were under way, the latest first."""
        return []

    def save_batch(self, runs: Runs) -> None:
        """Keep finished runs until `finish`, in case that never comes."""

    def save_snapshot(self, snapshot: Snapshot) -> None:
        """It may be called from any thread."""

    def finish(self, instances: Instances, runs: Mapping[str, Runs]) -> None:
        """With all the instances, and all the runs of each of the experiment's algorithms, old and new."""
        self._instances = instances
        self._runs |= runs
