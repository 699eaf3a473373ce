"""The work around the kernels, and whole commands."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.linkage import DATA
from benchmarks.timing import command, seconds, table
from gpu_walsh import analyze
from gpu_walsh.devices import Device
from gpu_walsh.formats.ioh.writer import write_ioh
from gpu_walsh.formats.table_writer import write_run_table
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap, Walsh
from gpu_walsh.problems.optimum import solve
from gpu_walsh.reports.figures import drawn


def _write_million_runs(path: Path) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("algorithm,instance,evaluations,solved\n")
        for algorithm in range(4):
            needed = np.ceil(rng.lognormal(11 + algorithm / 10, 1.5, 250_000)).astype(int).tolist()
            file.writelines(f"a{algorithm},{i},{min(x, 10**6)},{x <= 10**6}\n" for i, x in enumerate(needed))


def _stages(folder: Path) -> list[list[str]]:
    timings = {}
    for generator, count in [
        (Walsh(), 122_516),
        *((each, 10_000) for each in (Bounded(100), MaxSat(100), NK(), Trap())),
    ]:
        name = f"{count:,} {generator.family} functions of {generator.bits} bits"
        timings[f"Generate {name}"] = seconds(partial(generator.pool, count), 1)
        if generator.family in ("walsh", "bounded"):
            timings[f"Optima of {name}"] = seconds(partial(solve, generator.pool(count), np.ones(count, bool)), 1)
    for name in ("default", "compared"):
        report = analyze(folder / name)
        timings[f"Read and analyze the {name} runs"] = seconds(partial(analyze, folder / name), 1)
        timings[f"Figures of the {name} runs"] = seconds(partial(drawn, report.conclusion, False), 1)
    timings["Write them as CSV"] = seconds(partial(write_run_table, folder / "runs.csv", report.datasets), 1)
    timings["Write them as IOHprofiler logs"] = seconds(partial(write_ioh, folder / "ioh", report.datasets), 1)
    return [[name, f"{elapsed:.2f}"] for name, elapsed in timings.items()]


def measure(device: Device) -> None:
    lines = [
        "--help",
        "hydra.run.dir=default",
        "functions=108000",
        "functions=122516 generations=150 algorithms=[cga,tga,ega,sga,vga,rhc]",
        "functions=1000000 algorithms=vga",
        "functions=1000000 algorithms=tga generations=[1]",
        "functions=10000000 algorithms=tga generations=[1]",
        "experiment=compare",
        "experiment=compare functions=25000 budget=2000 algorithms=[vga,sga] hydra.run.dir=compared",
        "experiment=compare functions=500000 budget=500 algorithms=[vga,rhc] pilots=0 hydra.run.dir=million",
        "experiment=analyze input=million",
        "experiment=analyze input=million.csv",
        "-m seed=range(50) functions=100 algorithms=[vga,random]",
        *["experiment=compare problem=files problem.path=uf100 problem.optimum=satisfiable algorithms=[p3,fast_p3]"]
        * DATA.is_dir(),
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "uf100").symlink_to(DATA / "satlib" / "uf100")
        _write_million_runs(Path(folder, "million.csv"))
        with mock.patch.dict(os.environ, GPU_WALSH_CACHE=f"{folder}/cache", CUPY_CACHE_DIR=f"{folder}/cache"):
            costs = {"(first compilation included)": command(f"device={device.name}")}
        costs |= {line: command(*line.split(), f"device={device.name}", folder=folder) for line in lines}
        table(
            "Whole commands",
            ["gpu-walsh …", "Seconds", "Peak MB"],
            [[k, f"{s:.2f}", f"{mb:.0f}"] for k, (s, mb) in costs.items()],
        )
        table("Stages on the host", ["", "Seconds"], _stages(Path(folder)))
