from dataclasses import dataclass

from gpu_walsh.algorithms import VGA
from gpu_walsh.problems import Trap


@dataclass(frozen=True)
class Mine(VGA):
    population: int = 10


@dataclass
class MyTrap(Trap):
    bits: int = 10
