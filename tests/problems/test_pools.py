import itertools
from dataclasses import fields

import numpy as np
import pytest
from helpers import fits, walsh
from hypothesis import given
from hypothesis import strategies as st

import gpu_walsh as gw
from gpu_walsh import hashing
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap, Walsh, optimum

GENERATORS = [Walsh(), Walsh(bits=4), Bounded(bits=70), MaxSat(), NK(shuffle=True), Trap(shuffle=True)]


def every_value(pool):
    return gw.evaluate(pool, np.tile(np.arange(2 ** pool.bits[0], dtype=np.uint64), (len(pool), 1)))


@pytest.mark.parametrize("generator", GENERATORS, ids=repr)
def test_an_instance_depends_on_seed_and_number_alone(generator):
    part, alone = generator.pool(400, seed=4)[397:], generator.pool(3, seed=4, first=397)
    for field in fields(part):
        np.testing.assert_array_equal(getattr(part, field.name), getattr(alone, field.name))
    assert generator.pool(1, seed=5, first=397).terms(0) != alone.terms(0)


def test_the_papers_pool_is_uniform():
    pool = gw.random_pool(5000)
    assert fits(np.bincount(np.diff(pool.term_start), minlength=49), [0] + [1] * 48)
    assert fits(np.histogram(pool.weights / 2**24, 32, (-(2**23), 2**23))[0], np.ones(32))
    assert np.abs(pool.weights).max() < 2**47
    shares = gw.unpack(pool.masks, 64).mean(axis=0)
    assert np.abs(shares[:48] - 0.5).max() < 0.006 and not shares[48:].any()


def test_masks_are_distinct_even_where_there_are_few():
    pool = gw.random_pool(200, bits=4)
    for first, last in itertools.pairwise(pool.term_start):
        assert len(np.unique(pool.masks[first:last])) == last - first
    assert np.diff(pool.term_start).max() == 15


@given(
    st.integers(1, 9),
    st.lists(st.tuples(st.integers(0, 511), st.integers(-50, 50)), max_size=14),
    st.sampled_from([0, 60]),
)
def test_the_optimum_equals_brute_force(width, terms, shift):
    """The genome is too long for the exhaustive search, so this is the elimination's answer."""
    masks, weights = [mask % 2**width for mask, _ in terms], [weight for _, weight in terms]
    pool = gw.Pool.from_terms([[mask << shift for mask in masks]], [weights], bits=20 + shift)
    assert pool.optimum[0] == min(walsh(masks, weights, x) for x in range(2**width))


@pytest.mark.parametrize("generator", [Walsh(17, 31), Walsh(10, 48), Bounded(17, 2, 26)], ids=repr)
def test_optima_of_dependent_masks(generator):
    pool = generator.pool(60)
    assert pool.exact.all() and (pool.optimum > pool.bound).any()
    assert np.array_equal(pool.optimum, every_value(pool).min(axis=1))


@pytest.mark.parametrize("generator", [Walsh(), Walsh(130, 140), Bounded(), Walsh(8)], ids=repr)
def test_a_genome_attains_each_optimum(generator):
    pool = generator.pool(300)
    values, genomes = optimum.solve(pool, np.ones(len(pool), bool))
    known = ~np.isnan(values)
    assert known.mean() > 0.9
    assert np.array_equal(gw.evaluate(pool, genomes[:, None])[known, 0], values[known])


def test_an_optimum_that_is_not_cheap_is_not_guessed():
    pool = Bounded(bits=100, terms=400).pool(2)
    assert pool.optimum_label.tolist() == ["unknown"] * 2 and np.isnan(pool.optimum).all()
    assert pool.with_optimum(-3).optimum_label.tolist() == ["stated"] * 2


@pytest.mark.parametrize(("k", "step"), [(0, 1), (4, 1), (4, 3), (4, 5), (2, 7), (12, 2), (3, 40)])
def test_the_nk_optimum_equals_brute_force(k, step):
    pool = NK(11, k, step, shuffle=True).pool(5)
    assert np.array_equal(pool.optimum, every_value(pool).max(axis=1))


@pytest.mark.parametrize("generator", [Walsh(10), Bounded(10), MaxSat(10), NK(10), Trap(10)], ids=repr)
def test_mean_bound_and_optimum_match_all_the_values(generator):
    pool = generator.pool(20)
    values, sign = every_value(pool), -1 if pool.maximize else 1
    np.testing.assert_allclose(pool.mean, values.mean(axis=1), atol=1e-6)
    assert np.array_equal(sign * pool.optimum, (sign * values).min(axis=1))
    assert (sign * pool.bound <= sign * pool.optimum).all()


def test_traps_follow_their_definition():
    fifths = [5 if u == 5 else 4 - u for u in range(6)]
    expected = [(fifths[(x % 32).bit_count()] + fifths[(x // 32).bit_count()]) / 5 for x in range(1024)]
    assert every_value(Trap(10).pool(1))[0].tolist() == expected


def test_planted_clauses_have_the_stated_odds():
    pool = MaxSat(12, ratio=100).pool(1)
    assert MaxSat(100).pool(1).optimum[0] == 427
    (hidden,) = np.flatnonzero(every_value(pool)[0] == 1200)
    links = pool.links.reshape(-1, 3)
    assert (np.diff(np.sort(links // 2)) > 0).all()
    assert fits(np.bincount(((hidden >> links // 2 & 1) ^ links % 2).sum(axis=1)), [0, 4, 1, 1])


def test_distinct_draws_are_uniform_over_arrangements():
    picks = hashing.distinct(hashing.draw(hashing.root_key(0, ""), np.arange(30_000)), 3, 5)
    shares = [len({a, b, c}) == 3 for a, b, c in itertools.product(range(5), repeat=3)]
    assert fits(np.bincount(picks @ [25, 5, 1], minlength=125), shares)


def test_the_host_generator_is_splitmix64():
    """The first outputs from state 1234567, as published with the reference implementation."""
    assert hashing.draw(np.array([1234567], np.uint64), [0, 1]).tolist() == [6457827717110365317, 3203168211198807973]
