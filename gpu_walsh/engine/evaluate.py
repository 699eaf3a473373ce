"""Function values outside any run."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.devices import Array, Device, get_device
from gpu_walsh.engine.formulas import BoundFormula
from gpu_walsh.engine.probing import probe
from gpu_walsh.engine.resident import Resident
from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_WORTH_A_THREAD = 2**20  # Term evaluations.
_LEAST_PIECE = 256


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


def _interruptibly(formula: BoundFormula, work: Callable[[], None]) -> None:
    """Python hears Ctrl-C only between kernels, and a user's C may take hours."""
    with ThreadPoolExecutor(1) as helper:
        running = helper.submit(work)
        try:
            running.result()
        except KeyboardInterrupt:
            formula.halt([running])
            raise


def _launch(pool: Pool, functions: Array, genomes: Array, device: Device, threads: int = 1) -> Array:
    """The values of genomes[i] under the function functions[i]."""
    resident, found = Resident.of(pool, device), device.xp.empty(genomes.shape[:2], np.float64)
    arguments = {"function": functions, "scale": resident.scale[functions], "genomes": genomes, "found": found}
    with resident.alone():
        launch = device.bind(resident.evaluator, "values", 0, {"problem": resident.problem, **arguments})
        if resident.formula and resident.formula.can_halt:
            _interruptibly(resident.formula, partial(device.spread, launch, threads))
        else:
            device.spread(launch, 1 if resident.in_python else threads)
        return resident.checked(found)


def _values(pool: Pool, genomes: Array, device: Device) -> Array:
    xp, (count, rows, words) = device.xp, genomes.shape
    functions = Resident.of(pool, device).functions
    # Kernels are parallel over functions. With few of them, each one's genomes are cut into pieces.
    pieces = max(1, min(device.least_batch // count, rows // _LEAST_PIECE))
    if pieces > 1:
        if rows % pieces:
            genomes = xp.concatenate([genomes, genomes[:, : -rows % pieces]], axis=1)
        genomes = genomes.reshape(count * pieces, -1, words)
        functions = xp.arange(count * pieces, dtype=np.int64) // pieces
    threads = max(1, min(device.workers, rows * (len(pool.weights) + len(pool.links)) // _WORTH_A_THREAD))
    found = _launch(pool, functions, genomes, device, threads)
    return xp.ascontiguousarray(found.reshape(count, -1)[:, :rows]) if pieces > 1 else found


def values_of(pool: Pool, functions: ArrayLike, genomes: np.ndarray, device: Device) -> np.ndarray:
    """From the host and back: each of genomes[i] under functions[i]. A vectorized function gets each i apart."""
    with device.active():
        numbers, strings = (device.xp.asarray(np.ascontiguousarray(each)) for each in (functions, genomes))
        return device.to_host(_launch(pool, numbers, strings, device))


def probe_function(pool: Pool, device: Device) -> None:
    """Refuses a user's function that gives one string two values, before anything relies on it. Once for a pool."""
    if pool.is_own_code and not (resident := Resident.of(pool, device)).probed:
        probe(pool, lambda functions, genomes: values_of(pool, functions, genomes, device))
        resident.probed = True


def evaluate(pool: Pool, genomes: Any, *, device: str | Device | None = None) -> Array:
    """uint64[functions, n] or [functions, n, words] → float64[functions, n], in the problem's own units.

    The work is done where the genomes are unless `device` says otherwise, and the values come back there.
    """
    on_gpu = hasattr(genomes, "__cuda_array_interface__") and hasattr(genomes.device, "id")
    where = get_device(device or (f"cuda:{genomes.device.id}" if on_gpu else "cpu"))
    with where.active():
        found = _values(pool, _as_tensor(pool, genomes, where), where)
        if pool.formula and pool.formula.vectorized:  # It could mix its rows, and these values would not show it.
            probe_function(pool, where)
        return found if on_gpu else where.to_host(found)
