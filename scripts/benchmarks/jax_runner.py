"""Runs a per-function JAX program as fast as we know how.

On a CPU that means chunks that fit the cache, one thread per core, and one compiled program for each
multiple of 16 terms. A GPU gets one chunk for each such program.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from gpu_walsh.devices import Device

jax.config.update("jax_enable_x64", True)


def prepare(
    device: Device,
    program: Callable[..., Any],
    fixed: list[np.ndarray],
    chunk: int,
    counts: np.ndarray | None = None,
    padded: tuple[np.ndarray, ...] = (),
) -> tuple[Callable[[], object], list[np.ndarray]]:
    """A call that runs program(*fixed[i], *padded[i, :counts[i]]) for all i, already compiled, and its outputs."""
    on_cpu = device.name == "cpu"
    target = jax.devices("cpu")[0] if on_cpu else jax.devices("gpu")[int(device.name.partition(":")[2])]
    order = np.arange(len(fixed[0])) if counts is None else np.argsort(counts, kind="stable")
    pieces = max(device.workers, len(order) // chunk) if on_cpu else 1 if counts is None else 3
    calls = []
    for rows in np.array_split(order, pieces):
        width = 0 if counts is None else -(-counts[rows].max() // 16) * 16
        calls.append(jax.device_put([each[rows] for each in fixed] + [each[rows, :width] for each in padded], target))
    compiled, threads = jax.jit(jax.vmap(program)), ThreadPoolExecutor(device.workers)

    def once() -> list[Any]:
        return list(threads.map(lambda arguments: jax.block_until_ready(compiled(*arguments)), calls))

    return once, [np.concatenate(parts)[np.argsort(order)] for parts in zip(*once(), strict=True)]
