import random

import numpy as np
import pytest
from helpers import as_words, satisfied, walsh
from hypothesis import given
from hypothesis import strategies as st

import gpu_walsh as gw


@pytest.mark.parametrize("bits", [1, 47, 48, 63, 64, 65, 200])
@pytest.mark.parametrize("rows", [1, 2, 31, 33, 50, 1000])
def test_equals_the_definition_in_integers(bits, rows):
    rng = random.Random(bits * rows)
    sparse = [sum(1 << v for v in rng.sample(range(bits), min(bits, order))) for order in (1, 2, 3, 5)]
    masks = [[rng.getrandbits(bits) for _ in range(terms)] + sparse[:terms] for terms in (0, 1, 3, 44)]
    weights = [[rng.randrange(-(2**47), 2**47) for _ in row] for row in masks]
    strings = [[rng.getrandbits(bits) for _ in range(rows)] for _ in masks]
    pool = gw.Pool.from_terms(masks, [[w / 2**24 for w in row] for row in weights], bits=bits)
    expected = [[walsh(m, w, x) / 2**24 for x in xs] for m, w, xs in zip(masks, weights, strings, strict=True)]
    assert gw.evaluate(pool, as_words(strings, bits)).tolist() == expected


def test_the_papers_two_examples():
    pool = gw.Pool.from_terms([[0xFF00000]], [[1]], bits=48)
    assert gw.evaluate(pool, gw.encode([[7, 7.5]])).tolist() == [[-1, 1]]


@given(st.integers(-(2**47) + 1, 2**47 - 1))
def test_the_codec_is_sign_and_magnitude(units):
    assert int(gw.encode(units / 2**24)) == abs(units) + (2**47 if units < 0 else 0)
    assert gw.decode(gw.encode(units / 2**24)) == units / 2**24


@given(st.lists(st.integers(0, 1), min_size=1, max_size=200))
def test_packing_puts_bit_i_in_word_i_over_64(string):
    assert np.array_equal(gw.pack(string), as_words([sum(b << i for i, b in enumerate(string))], len(string))[0])
    assert gw.unpack(gw.pack(string), len(string)).tolist() == string


literals = st.integers(-70, 70).filter(bool) | st.sampled_from([1, -1, 2, -2])


@given(
    st.lists(st.lists(st.lists(literals, max_size=6), max_size=12), min_size=1, max_size=3), st.integers(0, 2**70 - 1)
)
def test_clauses_and_their_expansion_equal_direct_evaluation(functions, x):
    pool = gw.Pool.from_clauses(functions, bits=70)
    expected = [satisfied(clauses, x) for clauses in functions]
    assert gw.evaluate(pool, as_words([[x]] * len(functions), 70))[:, 0].tolist() == expected
    assert [walsh(*pool.terms(i), x) for i in range(len(pool))] == expected


@given(
    st.lists(st.lists(st.integers(0, 69), unique=True, max_size=5), max_size=6),
    st.integers(0, 2**70 - 1),
    st.booleans(),
)
def test_tables_and_their_expansion_equal_direct_evaluation(scopes, x, maximize):
    rng = random.Random(x)
    tables = [[rng.randrange(-99, 99) for _ in range(2 ** len(scope))] for scope in scopes]
    pool = gw.Pool.from_tables([scopes], [tables], bits=70, maximize=maximize)
    rows = [int("0" + "".join(str(x >> v & 1) for v in scope), 2) for scope in scopes]
    expected = sum(table[row] for table, row in zip(tables, rows, strict=True))
    assert gw.evaluate(pool, as_words([[x]], 70))[0, 0] == expected == walsh(*pool.terms(0), x)
    assert pool.mean[0] == pytest.approx(sum(np.mean(table) for table in tables))


@pytest.mark.parametrize("rows", [3, 21, 50, 64, 70])
@pytest.mark.parametrize(("count", "equal"), [(3, 0), (64, 64), (65, 64), (130, 130), (201, 0), (201, 70)])
def test_sparse_factors_with_equal_and_unequal_weights(rows, count, equal):
    rng = random.Random(count + rows)
    scopes = [rng.sample(range(130), rng.choice([1, 2, 3, 3, 3, 4])) for _ in range(count)]
    weights = [5] * equal + [rng.randrange(1, 2**40) for _ in range(count - equal)]
    strings = [rng.getrandbits(130) for _ in range(rows)]
    masks = [sum(1 << v for v in scope) for scope in scopes]
    found = gw.evaluate(gw.Pool.from_terms([masks], [weights], bits=130), as_words([strings], 130))
    assert found[0].tolist() == [walsh(masks, weights, x) for x in strings]
    clauses = [[rng.choice([1, -1]) * (v + 1) for v in scope] for scope in scopes]
    found = gw.evaluate(gw.Pool.from_clauses([clauses], 130, [weights]), as_words([strings], 130))
    assert found[0].tolist() == [
        sum(w * satisfied([clause], x) for clause, w in zip(clauses, weights, strict=True)) for x in strings
    ]


@pytest.mark.parametrize("rows", [3, 21, 50, 64, 70])
def test_tables_of_each_order(rows):
    rng = random.Random(rows)
    scopes = [rng.sample(range(130), order) for order in range(1, 11)]
    tables = [[rng.randrange(-(2**30), 2**30) for _ in range(2 ** len(scope))] for scope in scopes]
    strings = [rng.getrandbits(130) for _ in range(rows)]
    expected = [
        sum(table[int("".join(str(x >> v & 1) for v in scope), 2)] for scope, table in zip(scopes, tables, strict=True))
        for x in strings
    ]
    assert gw.evaluate(gw.Pool.from_tables([scopes], [tables], 130), as_words([strings], 130))[0].tolist() == expected


def test_a_long_genome_with_many_terms():
    rng = random.Random(0)
    masks = [1 << rng.randrange(4096) | 1 << rng.randrange(4096) | 1 << rng.randrange(4096) for _ in range(100_000)]
    weights = [rng.randrange(-999, 999) for _ in masks]
    strings = [rng.getrandbits(4096) for _ in range(3)]
    pool = gw.Pool.from_terms([masks], [weights], bits=4096)
    assert gw.evaluate(pool, as_words([strings], 4096))[0].tolist() == [walsh(masks, weights, x) for x in strings]


@pytest.mark.parametrize("functions", [1, 301])
def test_threads_and_strided_input_change_nothing(functions):
    pool = gw.random_pool(functions)
    genomes = np.random.default_rng(0).integers(0, 2**48, (functions, 2 * 300_000 // functions), dtype=np.uint64)[
        :, ::2
    ]
    last = pool.terms(functions - 1)
    assert gw.evaluate(pool, genomes)[-1, ::97].tolist() == [walsh(*last, int(x)) for x in genomes[-1, ::97]]


def test_equal_decimal_sums_stay_equal():
    pool = gw.Pool.from_tables([[[0], [1], [2]]], [[[0, 0.1], [0, 0.2], [0, 0.3]]], bits=3)
    assert gw.evaluate(pool, np.array([[0b011, 0b100]], np.uint64)).tolist() == [[0.3, 0.3]]


@pytest.mark.parametrize(
    ("masks", "weights", "bits", "message"),
    [
        ([[1, 2]], [[1e308, 1e308]], 8, "overflow"),
        ([[1, 2]], [[2**62, 2**62]], 8, "overflow"),
        ([[1]], [[float("nan")]], 8, "finite"),
        ([[256]], [[1]], 8, "Raise bits"),
        ([[-1]], [[1]], 8, "does not fit"),
        ([[1.5]], [[1]], 8, "whole numbers"),
        ([[1, 2]], [[1]], 8, "as many"),
        ([1, 2], [1, 2], 8, "one list per function"),
        ([], [], 8, "at least one function"),
        ([[1]], [[1]], 0, "bits must be"),
    ],
)
def test_bad_terms_are_refused(masks, weights, bits, message):
    with pytest.raises(gw.InputError, match=message):
        gw.Pool.from_terms(masks, weights, bits=bits)


@pytest.mark.parametrize(
    "genomes",
    [
        np.zeros((3, 5), np.uint64),
        np.zeros((2, 5)),
        np.zeros((2, 5, 48), np.uint8),
        np.zeros(2, np.uint64),
        [[0.5], [1]],
    ],
)
def test_bad_genomes_are_refused(genomes):
    with pytest.raises(gw.InputError, match="genomes must be"):
        gw.evaluate(gw.random_pool(2), genomes)
