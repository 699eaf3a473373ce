"""The built-in algorithms. To write your own, copy one: vga.py is a good start."""

from gpu_walsh.algorithms.cga import CGA
from gpu_walsh.algorithms.ega import EGA
from gpu_walsh.algorithms.random_search import Random
from gpu_walsh.algorithms.rhc import RHC
from gpu_walsh.algorithms.sga import SGA
from gpu_walsh.algorithms.tga import TGA
from gpu_walsh.algorithms.vga import VGA

__all__ = ["CGA", "EGA", "RHC", "SGA", "TGA", "VGA", "Random"]
