"""The paper's pool: gpu-walsh beside its peers. No run stops at its optimum, so all do the same work."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import gpu_walsh as gw
from benchmarks.limits import terms_per_second
from benchmarks.timing import finished, has_jax, millions, side_by_side, table
from benchmarks.workload import BITS, EVALUATIONS, SIZE, Workload
from gpu_walsh import algorithms
from gpu_walsh.devices import Device

NAMES = ("VGA", "TGA", "CGA", "SGA", "EGA", "RHC", "Random")


def measure(device: Device) -> None:
    libraries = {"deap": "DEAP", "evosax": "evosax", "evox": "EvoX"}  # DEAP forks, so it goes before any threads.
    others = {
        name: import_module(f"benchmarks.peer_{module}").rate(device)
        for module, name in libraries.items()
        if find_spec(module)
    }
    jax = import_module("benchmarks.peer_jax") if has_jax(device) else None
    work, rows = Workload.of(16_384 if device.name == "cpu" else 122_516), []
    limit = terms_per_second(device) / work.counts.mean()

    def add(name: str, ours: float, peer: float | None, share: str = "") -> None:
        rows.append(
            [name, millions(ours), millions(peer), f"{ours / peer:.1f}x" if peer else "–", share, f"{ours / limit:.0%}"]
        )

    for each in (Workload.of(4096), work):
        genomes = np.random.default_rng(0).integers(0, 2**BITS, (len(each.pool), SIZE), dtype=np.uint64)
        with device.active():
            evaluate = finished(device, partial(gw.evaluate, each.pool, device.xp.asarray(genomes), device=device))
        ours, *theirs = side_by_side([evaluate, *(jax.evaluators(device, each, genomes) if jax else [])], 40, 15)
        peer = genomes.size / min(theirs) if theirs else None
        add(f"Evaluator, {len(each.pool):,} functions", genomes.size / ours, peer)
    calls = [
        (name, "ours", partial(gw.run, getattr(algorithms, name)(), work.pool, EVALUATIONS, device=device, target=None))
        for name in NAMES
    ]
    calls += [(name, "JAX", call) for name in NAMES[:2] if jax for call in jax.algorithms(device, work, name)]
    rates: dict[tuple[str, str], float] = {}
    for (name, side, _), elapsed in zip(calls, side_by_side([call for *_, call in calls], 5, 1), strict=True):
        rates[name, side] = max(rates.get((name, side), 0), len(work.pool) * EVALUATIONS / elapsed)
    for name in NAMES:
        add(name, rates[name, "ours"], rates.get((name, "JAX")), f"{rates[name, 'ours'] / rates['VGA', 'ours']:.0%}")
    for name, rate in others.items():
        add(f"TGA, against {name}", rates["TGA", "ours"], rate)
    title = f"M evaluations/s on {len(work.pool):,} functions. The peer is JAX; the limit is {millions(limit)}"
    table(title, ["", "gpu-walsh", "Peer", "Ratio", "Of VGA", "Of the limit"], rows)
