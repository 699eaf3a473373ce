import numpy as np
import pytest
from helpers import fits, make_batch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.operators import Population


def numbered(runs, fitness, first=0, words=1):
    """A population whose genomes are their row numbers."""
    rows = np.arange(first, first + len(fitness), dtype=np.uint64)
    return Population(np.tile(rows[:, None], (runs, 1, words)), np.tile(np.array(fitness, np.int64), (runs, 1)))


@pytest.mark.parametrize(("bits", "rate"), [(48, 0.005), (1, 0.1), (65, 0.125), (200, 0.02), (70, 0.13), (48, 0.9)])
def test_mutation_flips_each_bit_independently(bits, rate):
    batch = make_batch(4000, bits)
    genomes = ops.uniform(batch, 25)
    flips = gw.unpack(ops.mutate(batch, genomes, rate) ^ genomes, 64 * batch.words).astype(int)
    assert not flips[..., bits:].any()
    for cells, counts in [(bits, flips.sum(axis=2)), (25 * bits, flips.sum(axis=(1, 2)))]:  # No cap on either.
        assert fits(np.bincount(counts.ravel(), minlength=cells + 1), stats.binom.pmf(range(cells + 1), cells, rate))
    assert fits(flips[..., :bits].sum(axis=0), np.ones((25, bits)))


def test_mutation_takes_a_rate_and_a_count_per_run():
    batch = make_batch(3, 48)
    mutants = ops.mutate(batch, np.zeros((3, 4, 1), np.uint64), np.array([0.0, 1, 1]), count=np.array([4, 4, 1]))
    assert mutants[..., 0].tolist() == [[0] * 4, [2**48 - 1] * 4, [2**48 - 1, 0, 0, 0]]


@pytest.mark.parametrize("bits", [2, 47, 64, 131])
@pytest.mark.parametrize("annular", [False, True])
def test_crossover_swaps_a_uniform_arc(bits, annular):
    batch = make_batch(500, bits)
    parents = np.tile(gw.pack(np.repeat([[0] * bits, [1] * bits], 35, axis=0)), (500, 1, 1))
    children = gw.unpack((ops.cross_annular if annular else ops.cross_one_point)(batch, parents, 0.9), bits)
    assert (children[:, 0::2] + children[:, 1::2] == 1).all()
    ring = np.arange(bits)
    arcs = [(ring - at) % bits < bits // 2 for at in ring] if annular else [ring < cut for cut in ring[1:]]
    counts = [(children[:, 0::2] == arc).all(axis=2).sum() for arc in [np.zeros(bits), *arcs]]
    assert sum(counts) == 500 * 35 and fits(counts, [0.1] + [0.9 / len(arcs)] * len(arcs))


@given(st.integers(1, 80), st.integers(1, 170))
def test_crossover_pairs_first_with_last(size, rows):
    children = ops.cross_annular(make_batch(1, 48), numbered(1, [0] * size).genomes, 0, rows=rows)
    pairs = [row for pair in range((size + 1) // 2) for row in (pair, size - 1 - pair)]
    assert children.ravel().tolist() == (pairs * rows)[:rows]


@pytest.mark.parametrize(
    "fitness", [[-5, 3, 0, 9, -20], [0, 0, 0], [7], [4, 4], [1, 2, 3], [-(2**60), 2**60, 5], list(range(-200, 100))]
)
def test_roulette_follows_the_selection_weights(fitness):
    batch, g = make_batch(300, 48), -np.array(fitness, float)
    expected = g + abs(g.min()) + abs(g).mean() if g.any() else np.ones(len(g))
    population = numbered(300, fitness)
    weights = ops.proportional_weights(batch, population)
    np.testing.assert_allclose(weights[0] / weights[0].sum(), expected / expected.sum(), rtol=1e-4)
    picks = ops.roulette(batch, population.genomes, weights, 130).astype(int)
    assert len(g) == 1 or fits(np.bincount(picks.ravel(), minlength=len(g)), expected)


@pytest.mark.parametrize("rows", [5, 300])
def test_roulette_never_picks_a_zero_weight(rows):
    weights = np.isin([range(rows)], [1, rows - 2]).astype(np.uint32)
    picks = ops.roulette(make_batch(1, 48), numbered(1, [0] * rows).genomes, weights, 200)
    assert set(picks.ravel().tolist()) == {1, rows - 2}


def test_each_row_enters_two_tournaments():
    picks = ops.tournament(make_batch(3000, 48), numbered(3000, range(10)))[..., 0].astype(int)
    assert ((picks == 0).sum(axis=1) == 2).all()
    assert fits(np.bincount(picks.ravel(), minlength=10), np.arange(9, -1, -1))


def test_sampling_is_independent_with_each_bits_probability():
    batch, shares = make_batch(1000, 70), np.resize([0, 1, 0.5, 0.001, 0.3, 0.75, 0.999], 70)
    strings = gw.unpack(ops.sample(batch, np.tile(shares, (1000, 1)), 100), 128).reshape(-1, 128).astype(float)
    assert not strings[:, 70:].any()
    assert (np.abs(strings[:, :70].mean(axis=0) - shares) <= 4.5 * np.sqrt(shares * (1 - shares) / 100_000)).all()
    varying = strings[:, :70][:, (shares > 0.1) & (shares < 0.9)]
    assert np.abs(np.corrcoef(np.hstack([varying[1:], varying[:-1]]).T) - np.eye(60)).max() < 0.016


@pytest.mark.parametrize("bits", [1, 33, 64, 130])
def test_frequencies(bits):
    batch = make_batch(3, bits)
    genomes, weights = ops.uniform(batch, 37, bits=bits + 48), np.arange(111, dtype=np.uint32).reshape(3, 37)
    strings = gw.unpack(genomes, bits + 48)
    expected = (strings[..., :bits] * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    assert np.array_equal(ops.frequencies(batch, genomes, weights), expected)


def test_random_numbers_are_uniform_and_fresh_at_each_call():
    batch = make_batch(500, 8)
    first, second = ops.random(batch, 40).ravel(), ops.random(batch, 40).ravel()
    assert fits(np.histogram2d(first, second, 8, [[0, 1], [0, 1]])[0], np.ones((8, 8)))


values = st.integers(-3, 3) | st.integers(-(2**60), 2**60)
fitnesses = st.lists(values, min_size=1, max_size=20) | st.lists(values, min_size=60, max_size=200)


@given(fitnesses, fitnesses, st.booleans(), st.integers(1, 3), st.data())
def test_best_is_a_stable_sort(old, new, in_order, words, data):
    old = sorted(old) if in_order else old
    count = data.draw(st.just(len(old)) | st.integers(1, len(old) + len(new)))
    survivors = ops.best(make_batch(1, 48), count, numbered(1, old, 0, words), numbered(1, new, len(old), words))
    order = np.argsort(old + new, kind="stable")[:count]
    assert (survivors.genomes[0] == order[:, None]).all()
    assert survivors.fitness[0].tolist() == [(old + new)[row] for row in order]


@given(fitnesses, fitnesses, st.data())
def test_the_elite_replaces_the_worst_children(old, new, data):
    elite = data.draw(st.integers(0, len(old)))
    survivors = ops.keep_elite(make_batch(1, 48), elite, numbered(1, old), numbered(1, new, len(old)))
    children = max(len(new), min(len(old), len(new) + elite)) - elite
    assert sorted(survivors.fitness[0]) == sorted(sorted(old)[:elite] + sorted(new)[:children])
    rows = survivors.genomes[0, :, 0].tolist()
    assert len(set(rows)) == len(rows) and survivors.fitness[0].tolist() == [(old + new)[row] for row in rows]


@pytest.mark.parametrize("mutation", [None, 0.03])
def test_a_walk_on_a_plateau_makes_the_stated_moves(mutation):
    batch = make_batch(20_000, 70, gw.Pool.from_terms([[]], [[]], bits=70))
    start = ops.evaluate(batch, ops.uniform(batch, 1))
    flips = gw.unpack(ops.walk(batch, start, 1, mutation).genomes ^ start.genomes, 70)[:, 0].astype(int)
    assert fits(flips.sum(axis=0), np.ones(70)) and (batch.spent == 2).all()
    if mutation is None:
        assert (flips.sum(axis=1) == 1).all()
    else:
        assert fits(np.bincount(flips.sum(axis=1), minlength=71), stats.binom.pmf(range(71), 70, mutation))


def test_a_climb_skips_bits_tried_since_the_last_gain():
    batch = make_batch(2000, 10)
    for start, spent in [(0b1111111111, {10}), (0, {19}), (0b1111111110, set(range(10, 20)))]:
        population = ops.evaluate(batch, np.full((2000, 1, 1), start, np.uint64))
        before = batch.spent
        assert (ops.climb(batch, population).genomes == 1023).all()
        assert set((batch.spent - before).tolist()) == spent


@pytest.mark.parametrize("extreme", [ops.WORST + 5, 2**63 - 1, -(2**63)])
def test_ranking_takes_any_fitness(extreme):
    batch, odd = make_batch(1, 48), [extreme] * 40
    ends = [[3, *range(3), *range(4, 44)], [*range(4, 44), 3, *range(3)]]
    ranked = ops.best(batch, 44, numbered(1, [7, 8, 9, 1]), numbered(1, odd, 4))
    assert ranked.genomes.ravel().tolist() == ends[extreme < 0]
    for elite in (1, 3):
        kept = ops.keep_elite(batch, elite, numbered(1, odd), numbered(1, odd, 40))
        assert kept.genomes.ravel().tolist() == [*range(elite), *range(40 + elite, 80)]


def test_rows_that_were_not_evaluated_are_neither_chosen_nor_improved():
    batch = make_batch(3, 48)
    population = ops.evaluate(batch, ops.uniform(batch, 9), count=5)
    weights, expected = (ops.proportional_weights(batch, each) for each in (population, population.first(5)))
    np.testing.assert_allclose(weights[:, :5] / weights[:, :1], expected / expected[:, :1], rtol=1e-5)
    assert not weights[:, 5:].any()
    edges = ops.mutual_information(batch, population.genomes)
    for moved in (
        ops.climb(batch, population),
        ops.walk(batch, population, 50),
        ops.mixing_round(batch, population, edges),
    ):
        assert (moved.fitness[:, 5:] == ops.WORST).all() and np.array_equal(
            moved.genomes[:, 5:], population.genomes[:, 5:]
        )


def test_an_endless_walk_ends_at_the_budget_and_records_no_spare_bits():
    batch = make_batch(2, 48, budget=300)
    ops.walk(batch, ops.evaluate(batch, ops.uniform(batch, 1, bits=64)), trials=np.inf)
    assert (batch.spent == 300).all() and (batch.books["champion"] < 2**48).all()


@pytest.mark.parametrize("rows", [2, 6, 64, 100])
def test_weights_may_have_any_total(rows):
    batch, weights = make_batch(2000, 8), np.resize(np.array([4e9, 1e9, 0, 3e9], np.uint32), rows)
    genomes, tiled = numbered(2000, range(rows)).genomes, np.tile(weights, (2000, 1))
    chosen = ops.roulette(batch, genomes, tiled).astype(int)
    assert fits(np.bincount(chosen.ravel(), minlength=rows), weights.astype(float))
    expected = np.average(gw.unpack(genomes[0], 8), axis=0, weights=weights.astype(float))
    assert np.allclose(ops.frequencies(batch, genomes, tiled)[0], expected)


def test_the_least_integer_gets_the_most_weight():
    weights = ops.proportional_weights(make_batch(1, 8), numbered(1, [-1000, -(2**63), 0, 5]))[0]
    assert weights.argmax() == 1 and weights.sum(dtype=int) < 2**31
