"""DEAP at its fastest: an individual is one Python integer, and NumPy evaluates each generation at once."""

import math
import multiprocessing
import random
from typing import Any

import numpy as np
from deap import algorithms, base, creator, tools

from benchmarks.timing import seconds
from benchmarks.workload import BITS, CROSSOVER, EVALUATIONS, GENERATIONS, MUTATION, SIZE, Workload
from gpu_walsh.devices import Device
from gpu_walsh.devices.cpu import available_cores

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("String", list, fitness=creator.Cost)


def _mate(first: Any, second: Any) -> tuple[Any, Any]:
    swapped = (first[0] ^ second[0]) % 2 ** random.randrange(1, BITS)
    first[0], second[0] = first[0] ^ swapped, second[0] ^ swapped
    return first, second


def _mutate(string: Any) -> tuple[Any]:
    place = -1
    while (place := place + 1 + int(random.expovariate(-math.log1p(-MUTATION)))) < BITS:
        string[0] ^= 1 << place
    return (string,)


def _run(masks: np.ndarray, weights: np.ndarray) -> tuple[int, float]:
    toolbox = base.Toolbox()
    for name, function in {"clone": creator.String, "mate": _mate, "mutate": _mutate}.items():
        toolbox.register(name, function)
    strings, best = [creator.String([random.getrandbits(BITS)]) for _ in range(SIZE)], None
    for generation in range(GENERATIONS + 1):
        if generation:
            strings = algorithms.varAnd(tools.selTournament(strings, SIZE, 2), toolbox, CROSSOVER, 1)
        costs = np.where(np.bitwise_count(np.array(strings, np.uint64) & masks) & 1, -weights, weights).sum(axis=1)
        for string, cost in zip(strings, costs.tolist(), strict=True):
            string.fitness.values = (cost,)
        if best is None or costs.min() < best.fitness.values[0]:
            best = strings[costs.argmin()]
        else:
            strings[costs.argmax()] = best
    return best[0], best.fitness.values[0]


def rate(device: Device) -> float:
    work, found = Workload.of(64 * available_cores()), []
    jobs = [(work.masks[i, :count], work.weights[i, :count]) for i, count in enumerate(work.counts)]
    with multiprocessing.get_context("fork").Pool(available_cores()) as processes:
        elapsed = seconds(lambda: found.append(processes.starmap(_run, jobs, 1)), 3, patience=6)
    work.check("DEAP", *zip(*found[-1], strict=True))
    return len(jobs) * EVALUATIONS / elapsed
