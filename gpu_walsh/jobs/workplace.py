"""Where a job runs, where its results go, and what it says on the way."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from threading import Thread

from gpu_walsh.devices import Choice, choose_device
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.experiments.machine import Machine
from gpu_walsh.jobs.plan import Plan
from gpu_walsh.options import Execution
from gpu_walsh.reports.progress import Voice, progress
from gpu_walsh.store.folder import FolderStore
from gpu_walsh.store.manifest import Origin
from gpu_walsh.store.memory import MemoryStore, Store


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("gpu-walsh", "numpy", "scipy")} | {"python": platform.python_version()}


def _no_description(folder: Path, resolved: Mapping[str, int]) -> None: ...


@dataclass(frozen=True)
class Caller:
    """What the command adds to a job. The defaults are Python's."""

    voice: Voice = Voice.PYTHON
    command: str | None = None
    """The command line that repeats the job."""
    describe: Callable[[Path, Mapping[str, int]], None] = _no_description
    """Writes its own account of the job into the folder, given the keys that the job has filled in."""
    choice: Choice | None = None
    """The job's share of a machine on which others run."""
    spread: Callable[[int], None] | None = None
    """Has a launcher make so many parts of a study, and waits for them."""


@dataclass(frozen=True)
class Workplace:
    execution: Execution
    caller: Caller

    @property
    def folder(self) -> Path | None:
        return self.execution.folder

    def for_part(self, folder: Path | None) -> "Workplace":
        execution = replace(self.execution, folder=folder, export=())
        return Workplace(execution, replace(self.caller, describe=_no_description))

    @contextmanager
    def machine(self, experiments: Sequence[Experiment], runs: int) -> Iterator[Machine]:
        """One that suits these experiments. Progress counts towards `runs`, or with 0 is open-ended."""
        execution, voice = self.execution, self.caller.voice
        choice = self.caller.choice or choose_device(execution.device, execution.threads)
        choice = choice.suited_to(max(each.extent.size for each in experiments), any(e.in_python for e in experiments))
        if voice is Voice.COMMAND and execution.draws:  # Matplotlib can load while the kernels run.
            Thread(target=import_module, args=["gpu_walsh.reports.figures"]).start()
        with progress(runs, voice, f"Device: {choice.device.description}; {choice.reason}.") as advance:
            yield Machine(choice.device, execution.batch, advance)

    @contextmanager
    def store(self, plan: Plan, machine: Machine) -> Iterator[Store]:
        if self.folder is None:
            yield MemoryStore() if plan.questions.grown else Store()
            return
        problem = plan.experiment.problem
        origin = Origin(title_of(problem), problem.available is not None, machine.device.description, _versions())
        with FolderStore.at(
            self.folder, plan.request, origin, lambda at: self.caller.describe(at, plan.resolved)
        ) as own:
            yield own
