"""Jobs that run side by side on one machine share its GPUs or cores. Hydra assigns neither."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from gpu_walsh.devices import Choice, choose_device
from gpu_walsh.devices.cpu import available_cores
from gpu_walsh.devices.cuda import gpu_count
from gpu_walsh.store.claiming import SWEEP_MANIFEST, read_description
from gpu_walsh.store.lock import attempt

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
SAVED_GPUS = "GPU_WALSH_VISIBLE_DEVICES"
_UNSET = "all"
_LAUNCHER = "GPU_WALSH_LAUNCHER"
_SIDE_BY_SIDE = ("JoblibLauncher", "LocalLauncher")


def _kind(launcher: DictConfig) -> str:
    return str(launcher._target_.rpartition(".")[2])


def has_launcher() -> bool:
    return _kind(HydraConfig.get().launcher) != "BasicLauncher"


def runs_here(launcher: DictConfig) -> bool:
    return _kind(launcher) in ("BasicLauncher", *_SIDE_BY_SIDE)


def prepare_workers() -> None:
    """submitit's local launcher hides all GPUs from its jobs, which would turn device=auto into the CPU."""
    os.environ[SAVED_GPUS] = os.environ.get(VISIBLE_GPUS, _UNSET)
    os.environ[_LAUNCHER] = str(os.getpid())


@cache
def _end_with(launcher: int) -> None:
    """A worker ends when its command has been killed. Its work is saved as after any kill."""
    parent = os.getppid()

    def watch() -> None:
        with suppress(ProcessLookupError):
            while os.getppid() == parent:
                os.kill(launcher, 0)
                time.sleep(0.25)
        os._exit(1)

    if launcher != os.getpid():
        threading.Thread(target=watch, daemon=True).start()


def _restore_gpus() -> None:
    if not os.environ.get(VISIBLE_GPUS):
        os.environ[VISIBLE_GPUS] = os.environ.get(SAVED_GPUS, "")
        if os.environ[VISIBLE_GPUS] == _UNSET:
            del os.environ[VISIBLE_GPUS]


@contextmanager
def _turn(folder: Path, places: int) -> Iterator[int]:
    """Wait for one of so many places. A job that is killed frees its place."""
    for place in cycle(range(places)):
        with attempt(folder / f"place-{place}.lock") as taken:
            if taken is not False:  # With no locks, jobs are dealt out by their numbers.
                yield place if taken else HydraConfig.get().job.num % places
                return
        if place == places - 1:
            time.sleep(0.02)


@contextmanager
def share_of_machine(sweep: Path, device: str, threads: int | None) -> Iterator[Choice]:
    """A job's device: a GPU of its own, or its share of the cores. Slurm does its own sharing."""
    launcher = HydraConfig.get().launcher
    kind = _kind(launcher)
    if kind not in _SIDE_BY_SIDE:
        yield choose_device(device, threads)
        return
    _end_with(int(os.environ[_LAUNCHER]))
    if kind == "LocalLauncher":
        _restore_gpus()
    first, cores = choose_device(device, threads).device, available_cores()
    if first.name != "cpu":
        name, places = (first.name.replace(":", ""), 1) if ":" in device else ("cuda", gpu_count())
    else:
        workers, jobs = launcher.get("n_jobs", -1), read_description(sweep / SWEEP_MANIFEST)["jobs"] or cores
        side_by_side = max(1, min(jobs, cores, workers if workers > 0 else cores + 1 + workers))
        threads = first.workers if threads else cores // side_by_side
        name, places = "cpu", max(1, cores // threads)
    with _turn(sweep / "jobs" / name, places) as place:
        yield choose_device(device, threads, place)
