"""Whole runs on the PBO suite beside ioh's bare evaluation, and the cost of a Python function."""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import gpu_walsh as gw
from benchmarks.timing import millions, seconds, side_by_side, table
from gpu_walsh.algorithms import RHC, VGA
from gpu_walsh.devices import Device, get_device
from gpu_walsh.problems import PBO, MaxCut

STRINGS = np.random.default_rng(0).integers(0, 2, (40_000, 100))


def _pbo_row(number: int, core: Device) -> list[str]:
    theirs = import_module("ioh").get_problem(number, 1, 100, import_module("ioh").ProblemClass.PBO)
    first, copies, lists = PBO(number).pool(1), PBO(number).pool(20, first=1), STRINGS.tolist()
    works = [
        lambda: gw.run(VGA(), first, 20_000, repeats=20, target=None, device=core),
        lambda: gw.run(VGA(), copies, 20_000, target=None, device=core),
        lambda: theirs(lists),
    ]
    plain, shuffled, bare = np.array([400_000, 400_000, len(lists)]) / side_by_side(works, 2, 2)
    return [PBO(number).title, *map(millions, (plain, shuffled, bare)), f"{plain / bare:.0f}x"]


def _python_rows(core: Device) -> list[list[str]]:
    rows = []
    for name, f in (("x.sum()", lambda x: int(x.sum())), ("A loop over the bits", lambda x: sum(b for b in x))):
        pool = gw.Pool.from_function(f, 100)
        alone, inside = side_by_side(
            [lambda f=f: [f(x) for x in STRINGS], lambda pool=pool: gw.run(VGA(), pool, len(STRINGS), device=core)],
            3,
            3,
        )
        rows.append(
            [name, millions(len(STRINGS) / alone), millions(len(STRINGS) / inside), f"{1 - alone / inside:.0%}"]
        )
    return rows


def measure(device: Device) -> None:
    core = get_device("cpu", threads=1)
    if find_spec("ioh"):
        header = ["Function", "VGA, M/s", "On shuffled copies", "ioh alone", "Ratio"]
        table("Whole VGA runs on one core", header, (_pbo_row(number, core) for number in range(1, 26)))
    table("A Python function", ["Function", "Alone, M/s", "In VGA", "Lost"], _python_rows(core))
    graph = MaxCut(800, 0.06).pool(1)
    rate = 2e7 / seconds(lambda: gw.run(RHC(), graph, 10**6, repeats=20, device=core))
    early = 2e7 / seconds(lambda: gw.run(RHC(), graph, 10**4, repeats=2000, device=core))
    began = time.perf_counter()
    gw.run(RHC(), gw.Pool.from_qubo(np.random.default_rng(0).normal(size=(4000, 4000))), 10**5, device=core)
    rows = [
        ["RHC on 800 vertices and 19,000 edges, M trials/s", millions(rate)],
        ["The same, in the first 10,000 trials", millions(early)],
        ["Building a dense QUBO of 4,000 variables and running on it, s", f"{time.perf_counter() - began:.1f}"],
    ]
    table("Quadratic problems", ["", ""], rows)
