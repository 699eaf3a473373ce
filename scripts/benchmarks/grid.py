"""Every algorithm on every family, at small and large sizes, through Python and through the command."""

import time
from dataclasses import dataclass, fields
from typing import Any

import gpu_walsh as gw
from benchmarks.timing import command, millions, table
from gpu_walsh import algorithms
from gpu_walsh.devices import Device
from gpu_walsh.engine.algorithm import default_label
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap, Walsh

SIMPLE = ["CGA", "TGA", "EGA", "SGA", "VGA", "UMDA", "RHC", "OnePlusOne", "Random"]
MODELLING = ["P3", "DSMGA2", "DSMGA2TwoEdge"]


@dataclass(frozen=True)
class Shape:
    runs: int
    population: int
    bits: int
    budget: int
    names: list[str]


SHAPES = [
    Shape(100, 50, 48, 7550, SIMPLE + MODELLING),
    Shape(100_000, 50, 48, 500, SIMPLE),
    Shape(2000, 10, 48, 2000, SIMPLE),
    Shape(400, 1000, 48, 20_000, SIMPLE[:6]),
    Shape(400, 50, 200, 15_000, SIMPLE + MODELLING),
    Shape(100, 50, 2000, 7550, SIMPLE),
    Shape(4, 50, 2000, 120_000, MODELLING),
]


def build(name: str, population: int) -> Any:
    kind = getattr(algorithms, name)
    sized = name != "RHC" and any(field.name == "population" for field in fields(kind))
    return kind(population=population) if sized else kind()


def _row(device: Device, shape: Shape, generator: Any) -> list[str]:
    chosen = {name: build(name, shape.population) for name in shape.names}
    pool, rates, total = generator.pool(shape.runs), {}, 0.0
    for name, algorithm in chosen.items():
        gw.run(algorithm, pool[0], shape.budget // 10, device=device, target=None)
        began = time.perf_counter()
        spent = gw.run(algorithm, pool, shape.budget, device=device, target=None).spent.sum()
        total += (elapsed := time.perf_counter() - began)
        rates[name] = spent / elapsed
    labels = {default_label(algorithm): getattr(algorithm, "population", 1) for algorithm in chosen.values()}
    whole, _ = command(
        f"problem={generator.family}",
        f"problem.bits={generator.bits}",
        f"algorithms=[{','.join(labels)}]",
        *(f"algorithms.{label}.population={size}" for label, size in labels.items() if size > 1),
        f"functions={shape.runs}",
        f"budget={shape.budget}",
        f"device={device.name}",
    )
    return [generator.family, *(millions(rate) for rate in rates.values()), f"{total:.1f}", f"{whole:.1f}"]


def measure(device: Device) -> None:
    short = {"OnePlusOne": "1+1", "DSMGA2TwoEdge": "2-edge"}
    for shape in SHAPES:
        bits = shape.bits
        rows = [
            _row(device, shape, each)
            for each in (Walsh(bits), Bounded(bits), MaxSat(bits), NK(bits), Trap(bits + -bits % 5))
        ]
        title = (
            f"M evaluations/s: {shape.runs:,} runs of {shape.budget:,}, population {shape.population:,}, {bits:,} bits"
        )
        table(title, ["Family", *(short.get(name, name) for name in shape.names), "Python s", "Command s"], rows)
