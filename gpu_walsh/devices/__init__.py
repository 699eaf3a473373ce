"""Choosing a device."""

import re
from dataclasses import dataclass
from functools import cache

from gpu_walsh.devices.base import Array, Device
from gpu_walsh.devices.cpu import CpuDevice, available_cores
from gpu_walsh.devices.cuda import CudaDevice, gpu_count
from gpu_walsh.errors import InputError, whole_number

__all__ = ["Array", "Choice", "Device", "choose_device", "get_device", "on_host"]

_cpu = cache(CpuDevice)
_cuda = cache(CudaDevice)
_RUNS_A_THREAD = 200  # A run has one warp, which is estimated to take as long as a core needs for 200 runs.
_RUNS_TO_FILL = 4096


@dataclass(frozen=True)
class Choice:
    device: Device
    reason: str
    cpu: Device | None = None
    """The other candidate, while `auto` has still to learn what the work is."""

    def suited_to(self, runs: int, in_python: bool) -> "Choice":
        """For batches of up to so many runs, of a problem or an algorithm that may be called in Python."""
        if self.cpu and in_python:
            return Choice(self.cpu, "a GPU cannot call Python")
        if self.cpu and runs < min(_RUNS_A_THREAD * self.cpu.workers, _RUNS_TO_FILL):
            return Choice(self.cpu, f"{runs:,} runs are too few to fill the GPU (device=cuda uses it anyway)")
        return self


def choose_device(name: str = "auto", threads: int | None = None, turn: int = 0) -> Choice:
    """The device called `name`, and why. Jobs that run side by side pass their `turn` to spread over GPUs."""
    threads = available_cores() if threads is None else whole_number("threads", threads, 1, 1024)
    match = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", str(name))
    if not match:
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}.")
    if name == "cpu":
        return Choice(_cpu(threads), "as asked")
    try:
        gpus = gpu_count()
    except InputError as cause:
        if name == "auto":
            return Choice(_cpu(threads), str(cause))
        raise InputError(f"device={name} cannot be used: {cause}. Mend that, or use device=cpu.") from cause
    index = int(match[1]) if match[1] else turn % gpus
    if index >= gpus:
        raise InputError(f"device={name} does not exist. Use cuda:0 to cuda:{gpus - 1}.")
    return (
        Choice(_cuda(index), "a GPU was found", _cpu(threads)) if name == "auto" else Choice(_cuda(index), "as asked")
    )


def get_device(device: str | Device, threads: int | None = None) -> Device:
    return device if isinstance(device, Device) else choose_device(device, threads).device


def on_host(kernel: str, file: str = "pools", /, **arguments: Array) -> None:
    """Launch one of the kernels in kernels/host."""
    _cpu(1).launch(f"host/{file}", kernel, **arguments)
