"""What ten times the work costs."""

from functools import partial
from typing import Any

import gpu_walsh as gw
from benchmarks.grid import MODELLING, SIMPLE, build
from benchmarks.timing import seconds, table
from gpu_walsh.devices import Device
from gpu_walsh.problems import NK, Bounded, Walsh


def measure(device: Device) -> None:
    def cost(name: str, pool: gw.Pool, population: int, budget: int) -> float:
        return seconds(partial(gw.run, build(name, population), pool, budget, device=device, target=None), patience=0.6)

    def factor(name: str, small: tuple[Any, ...], large: tuple[Any, ...]) -> str:
        return f"{cost(name, *large) / cost(name, *small):.1f}"

    few, many, rows = Walsh().pool(10_000), Walsh().pool(100_000), []
    sparse, crowded = (Bounded(200, terms=terms).pool(100) for terms in (1000, 10_000))
    for name in SIMPLE + MODELLING:
        runs = (few[:100], few[:1000]) if name in MODELLING else (few, many)
        row = [name, factor(name, (runs[0], 50, 3000), (runs[1], 50, 3000))]
        for pool in (few[:1000], NK().pool(500)):  # Twenty generations of either size.
            row.append(factor(name, (pool, 100, 2000), (pool, 1000, 20_000)) if name in SIMPLE[:6] else "–")
        rows.append([*row, factor(name, (sparse, 50, 3000), (crowded, 50, 3000))])
    table(
        "Time for ten times the …, as a multiple",
        ["Algorithm", "Runs", "Population (walsh)", "Population (nk)", "Terms"],
        rows,
    )
