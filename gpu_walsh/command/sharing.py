"""Jobs that run side by side on one machine share its GPUs or cores. Hydra assigns neither."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig

from gpu_walsh.devices import Choice, choose_device
from gpu_walsh.devices.cpu import available_cores
from gpu_walsh.devices.cuda import gpu_count
from gpu_walsh.formats.results import SWEEP_MANIFEST, read_manifest

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
SAVED_GPUS = "GPU_WALSH_VISIBLE_DEVICES"
_UNSET = "all"


def remember_gpus() -> None:
    """submitit's local launcher hides all GPUs from its jobs, which would turn device=auto into the CPU."""
    os.environ[SAVED_GPUS] = os.environ.get(VISIBLE_GPUS, _UNSET)


def _restore_gpus() -> None:
    if not os.environ.get(VISIBLE_GPUS):
        os.environ[VISIBLE_GPUS] = os.environ.get(SAVED_GPUS, "")
        if os.environ[VISIBLE_GPUS] == _UNSET:
            del os.environ[VISIBLE_GPUS]


@contextmanager
def _turn(folder: Path, places: int) -> Iterator[int]:
    """Wait for one of so many places. A job that is killed frees its place."""
    for place in cycle(range(places)):
        lock = FileLock(folder / f"place-{place}.lock", timeout=0)
        with suppress(Timeout):
            lock.acquire()
            break
        if place == places - 1:
            time.sleep(0.02)
    try:
        yield place
    finally:
        lock.release()


@contextmanager
def share_of_machine(sweep: Path | None, device: str, threads: int | None) -> Iterator[Choice]:
    """A job's device: a GPU of its own, or its share of the cores. Slurm does its own sharing."""
    launcher = HydraConfig.get().launcher
    kind = launcher._target_.rpartition(".")[2]
    if sweep is None or kind not in ("JoblibLauncher", "LocalLauncher"):
        yield choose_device(device, threads)
        return
    if kind == "LocalLauncher":
        _restore_gpus()
    first, cores = choose_device(device, threads).device, available_cores()
    if first.name != "cpu":
        name, places = (first.name.replace(":", ""), 1) if ":" in device else ("cuda", gpu_count())
    else:
        workers, jobs = launcher.get("n_jobs", -1), read_manifest(sweep / SWEEP_MANIFEST)["jobs"] or cores
        side_by_side = max(1, min(jobs, cores, workers if workers > 0 else cores + 1 + workers))
        threads = first.workers if threads else cores // side_by_side
        name, places = "cpu", max(1, cores // threads)
    with _turn(sweep / "jobs" / name, places) as place:
        yield choose_device(device, threads, place)
