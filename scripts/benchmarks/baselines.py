"""The baselines on one core, beside dwave-samplers and the gomea package where they are installed."""

import time
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from checkout import ROOT

import gpu_walsh as gw
from benchmarks.timing import millions, seconds, table
from gpu_walsh import algorithms
from gpu_walsh.devices import Device, get_device
from gpu_walsh.engine.algorithm import default_label
from gpu_walsh.problems import MaxCut, OneMax, Trap

GRAPHS = ROOT.parent / "shared" / "data" / "maxcut"
SWEEPS = 850
EAS = ("FastGA", "OnePlusLambdaLambda", "TwoRate", "MuPlusOne", "CompactGA")


def timed(work: Callable[..., Any], *given: Any, **keywords: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*given, **keywords), time.perf_counter() - began


def _ea_row(algorithm: Any, core: Device) -> list[str]:
    pool, rates = OneMax().pool(1), []
    for repeats, target in ((30, "optimum"), (30, None), (10_000, "optimum")):

        def work(repeats: int = repeats, target: Any = target) -> int:
            return int(gw.run(algorithm, pool, 10_000, repeats=repeats, target=target, device=core).spent.sum())

        rates.append(millions(work() / seconds(work)))
    return [default_label(algorithm), *rates]


def _cut_rows(core: Device) -> Iterator[list[str]]:
    samplers = import_module("dwave.samplers")
    pools = {path.stem: gw.read_pool(path) for path in sorted(GRAPHS.glob("G*"))} | {"dense": MaxCut(800, 0.06).pool(1)}
    for name, pool in pools.items():
        edges = {
            ((m & -m).bit_length() - 1, m.bit_length() - 1): -2 * w for m, w in zip(*pool.terms(0), strict=True) if m
        }
        model = import_module("dimod").BQM({}, edges, 0.0, "SPIN")
        for algorithm in (algorithms.Annealing(), algorithms.Tabu()):
            gw.run(algorithm, pool, 10**4, device=core)
        found, theirs = timed(samplers.SimulatedAnnealingSampler().sample, model, num_reads=100, seed=1)
        runs, ours = timed(gw.run, algorithms.Annealing(), pool, 800 * SWEEPS, repeats=100, device=core)
        cuts = f"{runs.best.mean():,.1f}", f"{(sum(edges.values()) - found.record.energy.mean()) / 2:,.1f}"
        yield [
            f"annealing on {name}: ms a run",
            f"{10 * ours:.1f}",
            f"{10 * theirs:.1f}",
            f"{theirs / ours:.1f}x",
            *cuts,
        ]

        fixed = {"num_reads": 1, "seed": 1, "timeout": None, "num_restarts": 0, "coefficient_z_first": 0}
        short, long = (timed(samplers.TabuSampler().sample, model, **fixed, lower_bound_z=z)[1] for z in (1, 2 * 10**8))
        their_rate = 2 * 10**8 / 780 / (long - short)  # It counts the free variables that it examines.
        rate = 10**6 / timed(gw.run, algorithms.Tabu(), pool, 800 * 10**5, repeats=10, device=core)[1]
        yield [f"tabu on {name}: M moves/s", millions(rate), millions(their_rate), f"{rate / their_rate:.1f}x", "", ""]


def _gomea_rows(core: Device) -> Iterator[list[str]]:
    gomea = import_module("gomea")
    tree = gomea.linkage.LinkageTree()
    for bits in (50, 100, 200):

        def solve(seed: int, bits: int = bits) -> float:
            trap = gomea.fitness.DeceptiveTrapFunctionBBO(bits, 5)
            return np.ravel(
                gomea.DiscreteGOMEA(fitness=trap, linkage_model=tree, random_seed=seed).run()["evaluations"]
            )[-1]

        gw.run(algorithms.GOMEA(), Trap(bits).pool(1), 100, device=core)
        spent, theirs = timed(lambda: [solve(seed) for seed in range(1, 31)])
        runs, ours = timed(gw.run, algorithms.GOMEA(), Trap(bits).pool(30), 10**7, device=core)
        rate, their_rate = runs.spent.sum() / ours, sum(spent) / theirs
        means = f"{runs.spent.mean():,.0f}", f"{np.mean(spent):,.0f}"
        yield [f"gomea on trap {bits}: M/s", millions(rate), millions(their_rate), f"{rate / their_rate:.1f}x", *means]


def measure(device: Device) -> None:
    core = get_device("cpu", threads=1)
    chosen = [algorithms.OnePlusOne(offspring=10), *(getattr(algorithms, name)() for name in EAS)]
    header = ["Algorithm", "30 runs to the optimum", "30 runs of 10,000", "10,000 runs to the optimum"]
    table("OneMax(100) on one core, M evaluations/s", header, (_ea_row(each, core) for each in chosen))
    rows = [*(_cut_rows(core) if find_spec("dwave") else ()), *(_gomea_rows(core) if find_spec("gomea") else ())]
    table("Beside the peers", ["", "Ours", "Peer", "Ratio", "Our mean", "Peer's mean"], rows)
