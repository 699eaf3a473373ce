"""The baselines on long genomes, where the cost of a step's parts shows."""

import time

import gpu_walsh as gw
from benchmarks.timing import millions, table
from gpu_walsh import algorithms
from gpu_walsh.devices import Device, get_device
from gpu_walsh.engine.algorithm import default_label
from gpu_walsh.problems import LABS, NK, LeadingOnes, MaxCut, MaxSat, OneMax

NAMES = ("VGA", "FastGA", "OnePlusLambdaLambda", "TwoRate", "MuPlusOne", "CompactGA", "Annealing", "Tabu")
PROBLEMS = (MaxCut(20_000, 3e-4), NK(1000), MaxSat(300), OneMax(5000), LeadingOnes(1000), LABS(200))


def measure(device: Device) -> None:
    core, pools, rows = get_device("cpu", threads=1), [problem.pool(2) for problem in PROBLEMS], []
    for algorithm in (getattr(algorithms, name)() for name in NAMES):
        rows.append([default_label(algorithm)])
        for pool in pools:
            gw.run(algorithm, pool, 100, device=core)
            began = time.perf_counter()
            spent = gw.run(algorithm, pool, 50_000, device=core).spent.sum()
            rows[-1].append(millions(spent / (time.perf_counter() - began)))
    header = ["", *(f"{problem.family} {problem.bits:,}" for problem in PROBLEMS)]
    table("M evaluations/s on one core, in two runs of 50,000", header, rows)
