"""Function values outside any run."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from operator import index
from typing import Any

import numpy as np

from gpu_walsh.devices import Array, Device, get_device
from gpu_walsh.engine.resident import Resident
from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_WORTH_A_THREAD = 2**20  # Term evaluations.


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count)


def _as_tensor(pool: Pool, genomes: Any, device: Device) -> Array:
    try:
        array = genomes if hasattr(genomes, "dtype") else np.vectorize(index, [np.uint64])(np.array(genomes, object))
    except (OverflowError, TypeError, ValueError):
        raise InputError("genomes must be 64-bit words. gpu_walsh.pack makes them from 0/1 values.") from None
    shape = array.shape if array.ndim != 2 else (*array.shape, 1)
    if (
        array.dtype.kind not in "ui"
        or array.dtype.itemsize < 4
        or shape[::2] != (len(pool), pool.words)
        or len(shape) != 3
    ):
        raise InputError(
            f"genomes must be uint64[{len(pool)}, n, {pool.words}] for this pool, not "
            f"{array.dtype}{list(array.shape)}. gpu_walsh.pack makes words from 0/1 values."
        )
    if not isinstance(array, np.ndarray) and not device.owns(array):
        raise InputError(f"genomes must be a NumPy array, or a CuPy array on the device in use ({device.name}).")
    return device.xp.ascontiguousarray(device.xp.asarray(array), np.uint64).reshape(shape)


def evaluate(pool: Pool, genomes: Any, *, device: str | Device | None = None) -> Array:
    """uint64[functions, n] or [functions, n, words] → float64[functions, n], in the problem's own units.

    The work is done where the genomes are unless `device` says otherwise, and the values come back there.
    """
    on_gpu = hasattr(genomes, "__cuda_array_interface__") and hasattr(genomes.device, "id")
    where = get_device(device or (f"cuda:{genomes.device.id}" if on_gpu else "cpu"))
    with where.active():
        tensor = _as_tensor(pool, genomes, where)
        resident = Resident.of(pool, where)
        found = where.xp.empty(tensor.shape[:2], np.float64)

        def work(functions: slice, rows: slice) -> None:
            where.launch(
                "evaluate",
                "values",
                problem=resident.problem,
                function=resident.functions[functions],
                scale=resident.scale[functions],
                genomes=tensor[functions, rows],
                found=found[functions, rows],
            )

        effort = tensor.shape[1] * (len(pool.weights) + len(pool.links))
        threads = max(1, min(where.workers, effort // _WORTH_A_THREAD))
        axis = int(len(pool) == 1)  # One function's genomes are shared out instead.
        cuts = [tensor.shape[axis] * share // threads for share in range(threads + 1)]
        parts = [(slice(None), slice(*cuts[i : i + 2]))[:: 1 if axis else -1] for i in range(threads)]
        others = [_helpers(os.getpid(), where.workers).submit(work, *part) for part in parts[1:]]
        work(*parts[0])
        for other in others:
            other.result()
        return found if on_gpu else where.to_host(found)
