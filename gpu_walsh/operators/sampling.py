"""Drawing genomes, and summarising them."""

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.genomes import words_for
from gpu_walsh.operators.checks import bit_count, dense, row_count, rows_and_words


def uniform(batch: Batch, count: int, bits: int | None = None, spare_bits: int = 0) -> Array:
    """Uniform strings, followed by `spare_bits` zeros. Evaluation ignores bits past the problem's own."""
    bits, spare_bits = bit_count(batch, bits), bit_count(batch, spare_bits, least=0)
    genomes = batch.xp.empty((batch.runs, row_count(count), words_for(bits + spare_bits)), np.uint64)
    batch.launch_random("sample", "uniform", genomes=genomes, bits=bits)
    return genomes


def random(batch: Batch, count: int = 1) -> Array:
    """float64[runs, count], uniform in [0, 1). Unlike xp.random, it does not depend on the batch or the device."""
    return uniform(batch, count, bits=53)[:, :, 0].astype(np.int64) * 2.0**-53


def frequencies(batch: Batch, genomes: Array, weights: Array | None = None) -> Array:
    """float64[runs, bits]: the share of rows that have each bit set. `weights` are as for `roulette`."""
    rows, _ = rows_and_words(batch, genomes)
    weights = batch.filled(1, np.uint32, rows) if weights is None else dense(batch, weights)
    shares = batch.xp.empty((batch.runs, batch.bits), np.float64)
    batch.device.launch("sample", "frequencies", weights=weights, genomes=dense(batch, genomes), shares=shares)
    return shares


def sample(batch: Batch, shares: Array, count: int) -> Array:
    """Strings whose bit j is set with probability shares[run, j], independently."""
    genomes = batch.xp.empty((batch.runs, row_count(count), batch.words), np.uint64)
    batch.launch_random("sample", "sample", shares=dense(batch, shares), genomes=genomes, bits=batch.bits)
    return genomes


def bits_of(batch: Batch, genomes: Array) -> Array:
    """int64[runs, rows, bits] of zeros and ones."""
    digits = batch.xp.empty((batch.runs, rows_and_words(batch, genomes)[0], batch.bits), np.int64)
    batch.device.launch("sample", "spell_out", genomes=dense(batch, genomes), digits=digits)
    return digits
