"""P3 and DSMGA-II to the optimum, beside figures from their authors' C++ programs on one Zen 4 core."""

import time

import numpy as np
from checkout import ROOT

import gpu_walsh as gw
from benchmarks.timing import millions, table
from gpu_walsh.algorithms import DSMGA2, P3, DSMGA2TwoEdge
from gpu_walsh.devices import Device, get_device
from gpu_walsh.engine.algorithm import default_label
from gpu_walsh.problems import MaxSat, Trap

DATA = ROOT.parent / "shared" / "data"

# The algorithm, the problem, and the authors' share solved, median evaluations and evaluations per second.
ROWS = [
    (P3(), Trap(), 1.00, 12_636, 1010e3),
    (P3(), MaxSat(), 1.00, 10_222, 712e3),
    (P3(), "nk/s3-100", 1.00, 147_876, 658e3),
    (P3(), "satlib/uf100", 1.00, 94_560, 336e3),
    (DSMGA2(150), Trap(), 0.99, 17_953, 1220e3),
    (DSMGA2TwoEdge(150), Trap(), 0.99, 17_948, 490e3),
    (DSMGA2(400), "nk/s3-100", 0.98, 113_704, 1100e3),
    (DSMGA2TwoEdge(400), "nk/s3-100", 1.00, 109_268, 489e3),
    (DSMGA2(800), "nk/s3-200", 1.00, 536_094, 685e3),
    (DSMGA2TwoEdge(800), "nk/s3-200", 1.00, 500_331, 210e3),
]


def measure(device: Device) -> None:
    device, rows = get_device("cpu", threads=1) if device.name == "cpu" else device, []
    for algorithm, problem, solved, median, speed in ROWS:
        if not isinstance(problem, str):
            name, pool, repeats = problem.family, problem.pool(600), 1
        elif (DATA / problem).is_dir():
            name, pool, repeats = problem, gw.read_pool(DATA / problem, "satisfiable" if "sat" in problem else None), 3
        else:
            continue
        gw.run(algorithm, pool[0], 10**5, device=device)
        began = time.perf_counter()
        runs = gw.run(algorithm, pool, 10**7, device=device, repeats=repeats, target=pool.optimum)
        rate = runs.spent.sum() / (time.perf_counter() - began)
        hits = runs.first_hit(np.repeat(pool.optimum, repeats))
        ours = [f"{np.isfinite(hits).mean():.1%}", f"{np.median(hits):,.0f}", millions(rate)]
        theirs = [f"{solved:.0%}", f"{median:,}", millions(speed)]
        pairs = (cell for pair in zip(ours, theirs, strict=True) for cell in pair)
        rows.append([default_label(algorithm), name, str(len(runs)), *pairs, f"{rate / speed:.1f}x"])
    header = ["Algorithm", "Problem", "Runs", "Solved", "Theirs", "Median", "Theirs", "M/s", "Theirs", "Ratio"]
    table(f"To the optimum on {device.description}", header, rows, names=2)
