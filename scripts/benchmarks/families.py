"""The evaluator on each family, beside JAX that evaluates that family directly.

Both start from packed genomes, and get each instance's variables as data.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gpu_walsh as gw
from benchmarks.timing import finished, has_jax, millions, side_by_side, table
from gpu_walsh import ragged
from gpu_walsh.devices import Device
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap


def _rectangle(pool: gw.Pool, items: np.ndarray, start: np.ndarray, fill: int) -> np.ndarray:
    """[function, factor, place], padded with `fill`."""
    factor = ragged.owners(start)
    result = np.full((len(pool), np.diff(pool.factor_start).max(), np.diff(start).max()), fill, items.dtype)
    result[ragged.owners(pool.factor_start)[factor], ragged.places(pool.factor_start)[factor], ragged.places(start)] = (
        items
    )
    return result


def _jax_program(family: str, pool: gw.Pool) -> tuple[Callable[..., Any], list[np.ndarray]]:
    import jax.numpy as jnp

    bits = int(pool.bits[0])
    links = _rectangle(pool, pool.links, pool.link_start, 2 * bits)  # The padding names a bit that is always 0.
    values = _rectangle(pool, pool.values, pool.value_start, 0) / pool.scale[:, None, None]

    def program(genomes: Any, links: Any, values: Any, constant: Any) -> tuple[Any]:
        place = np.arange(bits + 1)
        columns = (genomes.view(np.uint8).T[place // 8] >> (place % 8).astype(np.uint8)[:, None]) & 1
        read = [columns.at[links[:, j] >> 1].get(mode="promise_in_bounds") for j in range(links.shape[1])]
        if family == "maxsat":
            true = [each ^ (links[:, j, None] & 1).astype(np.uint8) for j, each in enumerate(read)]
            return ((true[0] | true[1] | true[2]).sum(axis=0, dtype=np.int32),)
        if family == "bounded":
            return (constant + jnp.where(sum(read) & 1, -values, values).sum(axis=0),)
        if family == "trap":
            ones = sum(read)
            return (jnp.where(ones == 5, np.uint8(5), 4 - ones).sum(axis=0, dtype=np.int32) / 5,)
        rows = sum(each << j for j, each in enumerate(read)).astype(np.int32)
        return (jnp.take_along_axis(values, rows, axis=1, mode="promise_in_bounds").sum(axis=0),)

    return program, [links, values, pool.in_units(pool.constant)]


def _jax_calls(device: Device, family: str, pool: gw.Pool, genomes: np.ndarray) -> Iterator[Callable[[], object]]:
    """One for each size of chunk. The fastest counts."""
    from benchmarks.jax_runner import prepare

    program, data = _jax_program(family, pool)
    for chunk in (16, 64, 256) if device.name == "cpu" else (len(pool),):
        once, (found,) = prepare(device, program, [genomes, *data], chunk)
        np.testing.assert_allclose(found, gw.evaluate(pool, genomes), atol=1e-6)
        yield once


def measure(device: Device) -> None:
    rows = []
    for bits in (100, 1000):
        for generator in (Bounded(bits), MaxSat(bits), NK(bits, shuffle=True), Trap(bits, shuffle=True)):
            pool = generator.pool((409_600 if device.name == "cpu" else 3_276_800) // bits, seed=1)
            genomes = gw.pack(np.random.default_rng(0).integers(0, 2, (len(pool), 50, bits), np.uint8))
            with device.active():
                evaluate = finished(device, partial(gw.evaluate, pool, device.xp.asarray(genomes), device=device))
            peers = _jax_calls(device, generator.family, pool, genomes) if has_jax(device) else []
            ours, *theirs = (genomes[..., 0].size / each for each in side_by_side([evaluate, *peers], 7, 2))
            peer = max(theirs, default=None)
            rows.append(
                [generator.family, f"{bits:,}", millions(ours), millions(peer), f"{ours / peer:.1f}x" if peer else "–"]
            )
    table("M evaluations/s, 50 genomes a function", ["Family", "Bits", "gpu-walsh", "JAX", "Ratio"], rows)
