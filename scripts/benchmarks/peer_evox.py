"""EvoX has no single-objective GA, so this is one on packed genomes, in its workflow, vmapped and compiled."""

import math
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from evox import core, workflows
from evox.operators.selection import tournament_selection

from benchmarks.timing import seconds
from benchmarks.workload import BITS, CROSSOVER, EVALUATIONS, GENERATIONS, MUTATION, SIZE, Workload
from gpu_walsh.devices import Device


def _values(genomes: torch.Tensor, masks: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """PyTorch has no popcount, so parity comes from folding."""
    folded = genomes[..., :, None] & masks[..., None, :]
    folded = (folded ^ folded >> 32).int()
    for shift in (16, 8, 4, 2, 1):
        folded = folded ^ folded >> shift
    return (weights[..., None, :] * (1 - 2 * (folded & 1))).sum(-1)


class _Polynomial(core.Problem):
    def __init__(self, masks: torch.Tensor, weights: torch.Tensor) -> None:
        super().__init__()
        self.masks, self.weights = core.Mutable(masks), core.Mutable(weights)

    def evaluate(self, genomes: torch.Tensor) -> torch.Tensor:
        return _values(genomes, self.masks, self.weights)


class _ElitistGA(core.Algorithm):
    def __init__(self, genomes: torch.Tensor, fitness: torch.Tensor) -> None:
        super().__init__()
        self.pop, self.fit = core.Mutable(genomes), core.Mutable(fitness)

    def step(self) -> None:
        mothers, fathers = self.pop[tournament_selection(SIZE, self.fit, 2)].chunk(2)
        cuts = torch.randint(1, BITS, mothers.shape) * (torch.rand(mothers.shape) < CROSSOVER)
        swapped = (mothers ^ fathers) & (torch.ones_like(cuts) << cuts) - 1
        children = torch.cat([mothers ^ swapped, fathers ^ swapped])
        place: Any = -1
        for gap in (torch.rand(6, SIZE).neg().log1p() / math.log1p(-MUTATION)).long():
            place = (place + 1 + gap).clamp(max=BITS)
            children = children ^ torch.ones_like(place) << place
        self.pop = torch.cat([self.pop[self.fit.argmin()[None]], children[1:] & 2**BITS - 1])
        self.fit = self.evaluate(self.pop)


def rate(device: Device) -> float:
    work, last = Workload.of(1024 if device.name == "cpu" else 65_536), {}
    with nullcontext() if device.name == "cpu" else torch.device(device.name), torch.no_grad():
        masks, weights = torch.tensor(work.masks.view(np.int64)), torch.tensor(work.weights, dtype=torch.float32)
        genomes = torch.randint(2**BITS, (len(masks), SIZE))
        fitness = _values(genomes, masks, weights)
        flow = workflows.StdWorkflow(_ElitistGA(genomes[0], fitness[0]), _Polynomial(masks[0], weights[0]))
        step = core.compile(core.vmap(core.use_state(flow.step), randomness="different"))

        def run() -> None:
            state = {
                "algorithm.pop": genomes,
                "algorithm.fit": fitness,
                "problem.masks": masks,
                "problem.weights": weights,
            }
            for _ in range(GENERATIONS):
                state = step(state)
            last.update({key: value.cpu().numpy() for key, value in state.items()})

        elapsed = seconds(run)
    work.check("EvoX", last["algorithm.pop"], last["algorithm.fit"])
    return len(work.pool) * EVALUATIONS / elapsed
