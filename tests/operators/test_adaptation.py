import numpy as np
import pytest
from helpers import make_batch
from hypothesis import given
from hypothesis import strategies as st

import gpu_walsh as gw
from gpu_walsh import operators as ops


@given(st.integers(1, 200), st.integers(1, 9), st.sampled_from([1, 7, 50, 256, 257, 700]), st.booleans())
def test_byte_means(first, fields, rows, full):
    batch = make_batch(2, first)
    genomes = ops.uniform(batch, rows, bits=first + 8 * fields) | np.uint64(2**64 - 1 if full else 0)
    genes = gw.unpack(genomes, first + 8 * fields)[..., first:].reshape(2, rows, fields, 8) @ 2 ** np.arange(8)
    assert np.array_equal(ops.byte_means(batch, genomes, first, fields), genes.mean(axis=1))
    low, high = np.arange(fields) - 3, np.arange(fields) ** 2
    scaled = ops.byte_means(batch, genomes, first, list(zip(low.tolist(), high.tolist(), strict=True)))
    assert np.allclose(scaled, low + (high - low) * genes.mean(axis=1) / 255)


@pytest.mark.parametrize("shape", [(5,), (5, 1), (5, 19)])
def test_clip(shape):
    values, low = np.random.default_rng(0).normal(size=shape), np.linspace(-1, 0, 5)
    assert np.array_equal(ops.clip(make_batch(5, 8), values, low, 0.5), np.clip(values.T, low, 0.5).T)


def test_rounded():
    values = np.array([0.5, 1.5, 2.5, 2.5000001, 99.49, -3, np.nan, np.inf])
    assert ops.rounded(make_batch(8, 8), values).tolist() == [0, 2, 2, 3, 99, 0, 0, 2**40]


def test_sometimes_is_a_comparison_with_a_uniform_number():
    chances, counts = np.linspace(0, 1, 999), np.arange(999)
    draws = ops.random(make_batch(999, 8))[:, 0]
    assert np.array_equal(ops.sometimes(make_batch(999, 8), counts, chances), counts * (draws < chances))


@pytest.mark.parametrize("bit", [60, 63, 64, 130])
def test_mark(bit):
    batch = make_batch(3, 60)
    before = ops.evaluate(batch, ops.uniform(batch, 2, spare_bits=80))
    after = ops.mark(batch, before, bit, count=np.arange(3))
    assert (gw.unpack(after.genomes ^ before.genomes, 192) == (np.arange(192) == bit)).all()
    assert np.array_equal(after.fitness, np.where([[0, 0], [1, 0], [1, 1]], before.fitness, ops.WORST))


@pytest.mark.parametrize("bit", [59, 64])
def test_a_mark_can_neither_change_the_string_nor_lie_past_its_words(bit):
    batch = make_batch(3, 60)
    with pytest.raises(gw.InputError):
        ops.mark(batch, ops.evaluate(batch, ops.uniform(batch, 2)), bit)


@pytest.mark.parametrize("fields", [0, 1.5, [], (0, 1), [(0, 1, 2)], "ab", None])
def test_bad_fields_are_named(fields):
    batch = make_batch(3, 8)
    with pytest.raises(gw.InputError, match="fields must be"):
        ops.byte_means(batch, ops.uniform(batch, 2), 8, fields)


def test_a_range_may_fall_and_have_any_type():
    ones = np.full((1, 2, 1), 255, np.uint64)
    assert ops.byte_means(make_batch(1, 8), ones, 0, np.array([[200, 10]], np.uint8))[0, 0] == pytest.approx(10)
