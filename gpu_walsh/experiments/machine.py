"""What runs are made on, and how many it can hold."""

from dataclasses import dataclass, field, replace

from gpu_walsh.devices import Device
from gpu_walsh.devices.cpu import host_memory
from gpu_walsh.engine.schedule import Progress
from gpu_walsh.errors import InputError
from gpu_walsh.experiments.verifying import Allowance

_LEAST_MEMORY = 16 * 2**30
_BYTES_PER_RECORD = 68  # At the peak, with the copies that joining and analysis make, and room to spare.


def refuse_too_many(runs: int, records: int) -> None:
    """`records` is about how many improvements are held in memory for one run."""
    most = max(host_memory(), _LEAST_MEMORY) // _BYTES_PER_RECORD // records
    if runs > most:
        raise InputError(
            f"This machine's memory holds about {float(f'{most:.2g}'):,.0f} such runs, not {runs:,}. "
            "Lower functions or repeats."
        )


@dataclass(frozen=True)
class Machine:
    """None of it changes a result."""

    device: Device
    batch: int | None = None
    progress: Progress = lambda runs, evaluations: None
    allowance: Allowance = field(default_factory=Allowance)

    @property
    def uncounted(self) -> "Machine":
        """For runs whose number is not known beforehand. Only their evaluations show as progress."""
        return replace(self, progress=lambda runs, evaluations: self.progress(0, evaluations))
