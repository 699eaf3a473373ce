"""A problem's instances, a block at a time, so that the size of a pool does not limit an experiment's."""

import gc
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gpu_walsh import hashing
from gpu_walsh.data import Instances, Source
from gpu_walsh.devices.cpu import host_memory
from gpu_walsh.engine.evaluate import evaluate
from gpu_walsh.problems.formulas import formula_pool
from gpu_walsh.problems.generator import MOST_NUMBERS
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Problem

_SAMPLE, _PYTHON_SAMPLE = 4096, 128
_ROUNDING, _NEARLY_ZERO = 2e-15, 1e-12
_BLOCK_NUMBERS = 2**21
_BYTES_A_NUMBER = 128  # Two blocks are held, one in two copies, and most of the memory is left to others.


@dataclass(frozen=True, eq=False)
class Block:
    pool: Pool
    instances: Instances


def _sampled_values(pool: Pool) -> np.ndarray:
    """Those of some feasible strings. The functions of a formula are copies of one, so this serves them all."""
    assert pool.formula
    count = _PYTHON_SAMPLE if pool.in_python else _SAMPLE
    strings = hashing.draw(hashing.root_key(0, "mean"), np.arange(count * pool.words)).reshape(1, count, -1)
    values = evaluate(Pool.of(formula_pool(pool.formula, pool.maximize)), strings)
    return values[np.isfinite(values)]


def make_block(
    problem: Problem, seed: int, target: float | None, numbers: range, known: Instances | None = None
) -> Block:
    """Instances that are `known` are not described again."""
    pool = problem.pool(len(numbers), seed, numbers.start)
    if known is not None and len(own := known.within(numbers)) == len(numbers):
        return Block(pool, own)
    source = np.select([pool.exact, np.isnan(pool.optimum)], [Source.EXACT, Source.UNKNOWN], Source.STATED)
    tolerance = np.zeros(len(pool))
    if (stated := source == Source.STATED).any():
        tolerance[stated] = pool.tolerance(pool.optimum)[stated]
    mean = np.full(len(pool), np.nan) if pool.formula and pool.formula.mean is None else pool.mean
    if pool.formula and pool.formula.mean is None and len(values := _sampled_values(pool)):
        mean[:] = values.mean()
        # A sum that should be 0 keeps the rounding of its terms.
        tolerance[stated & (pool.optimum == 0)] = min(_ROUNDING * float(np.median(np.abs(values))), _NEARLY_ZERO)
    instances = Instances(
        number=np.arange(numbers.start, numbers.stop),
        name=pool.names if pool.names[0] else pool.instances,
        bits=pool.bits,
        optimum=pool.optimum,
        source=source.astype(np.uint8),
        tolerance=tolerance,
        target=pool.optimum + tolerance * np.sign(pool.scale) if target is None else np.full(len(pool), target),
        mean=mean,
        bound=pool.bound,
        fingerprint=pool.fingerprint,
        feasible=pool.feasible,
    )
    return Block(pool, instances.compact())


def ranges_covering(problem: Problem, numbers: np.ndarray, least: int = 1) -> list[range]:
    """For ascending numbers. A range holds `least` instances or more, if memory allows."""
    affordable = min(MOST_NUMBERS, host_memory() // _BYTES_A_NUMBER) // problem.size
    size, ranges = max(1, _BLOCK_NUMBERS // problem.size, min(least, affordable)), []
    while len(numbers):
        count = int(np.searchsorted(numbers, numbers[0] + size))
        ranges.append(range(int(numbers[0]), int(numbers[count - 1]) + 1))
        numbers = numbers[count:]
    return ranges


def blocks(problem: Problem, seed: int, target: float | None, ranges: Sequence[range]) -> Iterator[Block]:
    """While one block runs, the next is made."""
    if not ranges:
        return
    helper = ThreadPoolExecutor(1)
    try:
        ready = make_block(problem, seed, target, ranges[0])
        for numbers in ranges[1:]:
            coming = helper.submit(make_block, problem, seed, target, numbers)
            yield ready
            gc.collect(1)  # Batches refer to their pool from within cycles, which Python would leave for long.
            ready = coming.result()
        yield ready
    finally:
        helper.shutdown(wait=False)
