"""What an experiment asks of a store, and the stores that keep nothing on disk."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.held import Held
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.errors import InputError
from gpu_walsh.store.key import Code, Identity, Key
from gpu_walsh.store.manifest import Extent


class Applicant(Protocol):
    """The experiment, as its store sees it. In place of a label, None stands for the problem."""

    @property
    def key(self) -> Key: ...

    @property
    def identities(self) -> Mapping[str, Identity]: ...

    @property
    def searched(self) -> tuple[str, ...]: ...

    @property
    def extent(self) -> Extent: ...

    def changes_to(self, label: str, stored: Identity) -> list[str]:
        """The keys in which an algorithm's parameters differ from these."""

    def present_code(self, label: str | None) -> Code: ...

    def files_read(self, label: str | None) -> dict[str, str | None]:
        """The digests of the files that its code has opened so far; None for one that is no input."""

    def stale(self, folder: Path, label: str | None, evidence: str) -> InputError:
        """The refusal of runs that it would not make again."""


class Earlier(NamedTuple):
    """What earlier jobs have stored runs of."""

    folder: Path
    problem: Identity
    algorithms: dict[str, Identity]
    """Those of the present experiment."""
    files_read: dict[str | None, dict[str, str]]
    """For each of those, and under None for the problem: the digests of its data files."""
    held: Callable[[str | None], Iterator[Held]]
    """One algorithm's runs, or with None anybody's."""


class Store:
    """It keeps nothing. Runs name their instances by number, and pilots have negative repeats."""

    keeps_snapshots = False

    def admit(self, experiment: Applicant) -> None:
        """Refuses an experiment whose runs could be mistaken for those that are here."""

    def unverified(self) -> Earlier | None:
        """Only the first call gives anything."""
        return None

    def instances(self) -> Instances | None:
        return None

    def runs(self, label: str) -> Iterator[Runs]:
        """Those that are known under the experiment's budget."""
        return iter(())

    def follows_budget(self, label: str) -> bool:
        return False

    def snapshots(self, label: str) -> list[Snapshot]:
        """Of runs that were under way, the latest first."""
        return []

    def save_instances(self, instances: Instances) -> None: ...

    def save_runs(self, runs: Runs, follows_budget: bool) -> None: ...

    def save_snapshot(self, snapshot: Snapshot) -> None:
        """It may be called from any thread."""

    def finish(self) -> None:
        """Notes that the experiment has all its runs."""


class MemoryStore(Store):
    """For experiments that grow round by round, and have no folder."""

    def __init__(self) -> None:
        self._instances: list[Instances] = []
        self._runs: list[Runs] = []

    def instances(self) -> Instances | None:
        return Instances.union(self._instances) if self._instances else None

    def runs(self, label: str) -> Iterator[Runs]:
        return iter([runs for runs in self._runs if runs.label == label])

    def save_instances(self, instances: Instances) -> None:
        self._instances.append(instances)

    def save_runs(self, runs: Runs, follows_budget: bool) -> None:
        self._runs.append(runs)
