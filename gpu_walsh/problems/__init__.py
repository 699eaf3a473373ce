"""Pools of functions: the data model, its builders, the generators and the optima."""

from gpu_walsh.problems.benchmarks import LABS, Jump, LeadingOnes, OneMax
from gpu_walsh.problems.bounded import Bounded
from gpu_walsh.problems.graphs import QUBO, Ising, MaxCut
from gpu_walsh.problems.maxsat import MaxSat
from gpu_walsh.problems.nk import NK
from gpu_walsh.problems.pbo import PBO
from gpu_walsh.problems.trap import Trap
from gpu_walsh.problems.walsh import Walsh

__all__ = [
    "LABS",
    "NK",
    "PBO",
    "QUBO",
    "Bounded",
    "Ising",
    "Jump",
    "LeadingOnes",
    "MaxCut",
    "MaxSat",
    "OneMax",
    "Trap",
    "Walsh",
]
