"""Random numbers and row-wise variation, against their distributions."""

import numpy as np
import pytest
from helpers import fits, make_batch
from scipy import stats

import gpu_walsh as gw
from gpu_walsh import operators as ops


@pytest.mark.parametrize(("n", "p"), [(100, 0.01), (7, 0.5), (3, 0.6), (5000, 0.4), (40, 0.97), (9, 0.99)])
@pytest.mark.parametrize("positive", [False, True])
def test_binomial(n, p, positive):
    drawn = ops.binomial(make_batch(50, 8), n, p, 400, positive=positive)
    assert fits(
        np.bincount(drawn.ravel(), minlength=n + 1),
        stats.binom.pmf(range(n + 1), n, p) * (np.arange(n + 1) >= positive),
    )


def test_normal_integers_and_power_law():
    batch = make_batch(50, 8)
    assert stats.kstest(ops.normal(batch, 2000).ravel(), "norm").pvalue > 1e-3
    assert fits(np.bincount(ops.integers(batch, 7, 400).ravel()), np.ones(7))
    assert fits(np.bincount(ops.power_law(batch, 9, 2, 400).ravel()), [0, *(k**-2 for k in range(1, 10))])


@pytest.mark.parametrize("bits", [5, 64, 70])
def test_flip_changes_exactly_so_many_uniform_bits(bits):
    batch = make_batch(900, bits)
    parent, counts = ops.uniform(batch, 1), np.tile(np.arange(bits + 1), (900, 1))
    changed = gw.unpack(ops.flip(batch, parent, counts) ^ parent, 64 * batch.words)
    assert np.array_equal(changed.sum(axis=2), counts) and fits(
        changed[:, 2].sum(axis=0), np.arange(64 * batch.words) < bits
    )


@pytest.mark.parametrize("bias", [0.5, 0.1])
def test_uniform_crossover(bias):
    batch = make_batch(200, 70)
    first = ops.uniform(batch, 1)
    taken = gw.unpack(ops.cross_uniform(batch, first, ops.flip(batch, first, 70), bias, rows=30) ^ first, 70)
    assert fits(np.bincount(taken.sum(axis=2).ravel(), minlength=71), stats.binom.pmf(range(71), 70, bias))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_tournaments(size):
    rows = np.tile(np.arange(6), (100, 1))
    won = ops.tournament(make_batch(100, 8), ops.Population(rows[..., None].astype(np.uint64), rows), size, 200)
    assert fits(np.bincount(won.ravel().astype(int), minlength=6), -np.diff((1 - np.arange(7) / 6) ** size))


def test_copies_are_free_only_when_asked():
    batch = make_batch(3, 20)
    parent = ops.evaluate(batch, ops.uniform(batch, 1))
    children = ops.flip(batch, parent.genomes, np.tile([0, 3, 0, 20], (3, 1)))
    free = ops.evaluate(batch, children, near=parent, copies_free=True)
    assert (batch.spent == 3).all() and np.array_equal(ops.values(batch, free), np.bitwise_count(children[..., 0]))
    assert np.array_equal(ops.evaluate(batch, children, near=parent).fitness, free.fitness) and (batch.spent == 7).all()
    assert np.array_equal(ops.bits_of(batch, children), gw.unpack(children, 20))
