"""The built-in algorithms. To write your own, copy one: vga.py is a good start."""

from gpu_walsh.algorithms.annealing import Annealing
from gpu_walsh.algorithms.cga import CGA
from gpu_walsh.algorithms.compact_ga import CompactGA
from gpu_walsh.algorithms.dsmga2 import DSMGA2, DSMGA2TwoEdge
from gpu_walsh.algorithms.ega import EGA
from gpu_walsh.algorithms.fast_ga import FastGA
from gpu_walsh.algorithms.gomea import GOMEA
from gpu_walsh.algorithms.mu_plus_one import MuPlusOne
from gpu_walsh.algorithms.one_plus_lambda_lambda import OnePlusLambdaLambda
from gpu_walsh.algorithms.one_plus_one import OnePlusOne
from gpu_walsh.algorithms.p3 import P3, FastP3
from gpu_walsh.algorithms.random_search import Random
from gpu_walsh.algorithms.restarts import Restarts
from gpu_walsh.algorithms.rhc import RHC
from gpu_walsh.algorithms.sga import SGA
from gpu_walsh.algorithms.tabu import Tabu
from gpu_walsh.algorithms.tga import TGA
from gpu_walsh.algorithms.two_rate import TwoRate
from gpu_walsh.algorithms.umda import UMDA
from gpu_walsh.algorithms.vga import VGA

__all__ = [
    "CGA",
    "DSMGA2",
    "EGA",
    "GOMEA",
    "P3",
    "RHC",
    "SGA",
    "TGA",
    "UMDA",
    "VGA",
    "Annealing",
    "CompactGA",
    "DSMGA2TwoEdge",
    "FastGA",
    "FastP3",
    "MuPlusOne",
    "OnePlusLambdaLambda",
    "OnePlusOne",
    "Random",
    "Restarts",
    "Tabu",
    "TwoRate",
]
