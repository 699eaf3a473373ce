"""What algorithms are written in. Each operator acts on all the runs of a batch at once.

Genomes are uint64[runs, rows, words]. Fitness is int64[runs, rows], and lower is better whatever the
problem's direction. A probability or a count may be one number, or an array with one per run. No operator
changes its arguments, though a Pyramid changes itself.
"""

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.algorithm import Algorithm, fused
from gpu_walsh.engine.batch import WORST, Batch
from gpu_walsh.engine.parameters import Elite, Probability, Size
from gpu_walsh.errors import InputError
from gpu_walsh.operators.adaptation import byte_means, clip, mark, rounded, sometimes
from gpu_walsh.operators.climbing import climb, walk
from gpu_walsh.operators.draws import binomial, choice, integers, normal, power_law, power_weights
from gpu_walsh.operators.linkage import MAX_MODEL_BITS, gene_pool_mixing, mixing_round, mutual_information
from gpu_walsh.operators.population import (
    Population,
    best,
    costs,
    evaluate,
    join,
    keep_elite,
    mean_cost,
    take,
    values,
)
from gpu_walsh.operators.pyramid import Pyramid, mix
from gpu_walsh.operators.sampling import bits_of, frequencies, random, sample, uniform
from gpu_walsh.operators.searching import sweep, tabu_moves
from gpu_walsh.operators.selection import proportional_weights, random_parents, roulette, tournament
from gpu_walsh.operators.states import where
from gpu_walsh.operators.variation import cross_annular, cross_one_point, cross_uniform, flip, mutate

__all__ = [
    "MAX_MODEL_BITS",
    "WORST",
    "Algorithm",
    "Array",
    "Batch",
    "Elite",
    "InputError",
    "Population",
    "Probability",
    "Pyramid",
    "Size",
    "best",
    "binomial",
    "bits_of",
    "byte_means",
    "choice",
    "climb",
    "clip",
    "costs",
    "cross_annular",
    "cross_one_point",
    "cross_uniform",
    "evaluate",
    "flip",
    "frequencies",
    "fused",
    "gene_pool_mixing",
    "integers",
    "join",
    "keep_elite",
    "mark",
    "mean_cost",
    "mix",
    "mixing_round",
    "mutate",
    "mutual_information",
    "normal",
    "power_law",
    "power_weights",
    "proportional_weights",
    "random",
    "random_parents",
    "roulette",
    "rounded",
    "sample",
    "sometimes",
    "sweep",
    "tabu_moves",
    "take",
    "tournament",
    "uniform",
    "values",
    "walk",
    "where",
]
