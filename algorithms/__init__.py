"""The built-in algorithms. To write your own, copy one: vga.py is a good start."""

from gpu_walsh.algorithms.cga import CGA
from gpu_walsh.algorithms.dsmga2 import DSMGA2, DSMGA2TwoEdge
from gpu_walsh.algorithms.ega import EGA
from gpu_walsh.algorithms.one_plus_one import OnePlusOne
from gpu_walsh.algorithms.p3 import P3, FastP3
from gpu_walsh.algorithms.random_search import Random
from gpu_walsh.algorithms.rhc import RHC
from gpu_walsh.algorithms.sga import SGA
from gpu_walsh.algorithms.tga import TGA
from gpu_walsh.algorithms.umda import UMDA
from gpu_walsh.algorithms.vga import VGA

__all__ = [
    "CGA",
    "DSMGA2",
    "EGA",
    "P3",
    "RHC",
    "SGA",
    "TGA",
    "UMDA",
    "VGA",
    "DSMGA2TwoEdge",
    "FastP3",
    "OnePlusOne",
    "Random",
]
