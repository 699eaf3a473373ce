"""Where a job runs, where its results go, and what it says on the way."""

import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import TypeAlias

from gpu_walsh.devices import Choice, choose_device
from gpu_walsh.errors import whole_number
from gpu_walsh.experiments.experiment import Experiment, Machine
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.jobs.plan import Plan
from gpu_walsh.problems.arrays import MAX_FUNCTIONS
from gpu_walsh.problems.problem import available
from gpu_walsh.reports.progress import Voice, progress
from gpu_walsh.reports.publish import Outputs
from gpu_walsh.store.folder import FolderStore
from gpu_walsh.store.lock import holding
from gpu_walsh.store.manifest import Origin
from gpu_walsh.store.memory import Store

Folder: TypeAlias = str | os.PathLike[str] | None


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("gpu-walsh", "numpy", "scipy")} | {"python": platform.python_version()}


@dataclass(frozen=True)
class Workplace:
    choice: Choice
    batch: int | None
    folder: Path | None
    outputs: Outputs
    voice: Voice = Voice.PYTHON
    describe: Callable[[Path], None] = lambda folder: None
    """Adds the caller's own account of the job to its folder."""
    command: str | None = None
    """The command line that repeats the job."""

    def suited_to(self, experiments: Sequence[Experiment]) -> "Workplace":
        runs = max(len(each.instances) * len(each.repeats) for each in experiments)
        return replace(self, choice=self.choice.suited_to(runs, any(each.in_python for each in experiments)))

    @staticmethod
    def of(
        device: str | Choice, threads: int | None, batch: object, folder: Folder, export: object, figures: object
    ) -> "Workplace":
        return Workplace(
            device if isinstance(device, Choice) else choose_device(device, threads),
            None if batch is None else whole_number("batch", batch, 1, MAX_FUNCTIONS),
            None if folder is None else Path(folder).expanduser(),
            Outputs.checked(export, figures, folder),
        )

    @contextmanager
    def store(self, plan: Plan) -> Iterator[Store]:
        if self.folder is None:
            yield Store()
            return
        problem = plan.experiment.problem
        origin = Origin(title_of(problem), available(problem) is not None, self.choice.device.description, _versions())
        with FolderStore.at(self.folder, plan.request, origin, self.describe) as store:
            yield store

    @contextmanager
    def held(self) -> Iterator[None]:
        with holding(self.folder) if self.folder else nullcontext():
            yield

    @contextmanager
    def machine(self, runs: int) -> Iterator[Machine]:
        if self.voice is Voice.COMMAND and self.outputs.figures:  # Matplotlib can load while the kernels run.
            Thread(target=import_module, args=["gpu_walsh.reports.figures"]).start()
        with progress(runs, self.voice, f"Device: {self.choice.device.description}; {self.choice.reason}.") as advance:
            yield Machine(self.choice.device, self.batch, advance)
