import numpy as np
import pytest
from helpers import as_int, make_batch
from scipy.cluster import hierarchy
from scipy.stats import entropy

import gpu_walsh as gw
from gpu_walsh import operators as ops


def joint(strings, a, b):
    return np.bincount(2 * strings[:, a] + strings[:, b], minlength=4) / len(strings)


def pyramid_of(strings):
    batch = make_batch(1, strings.shape[1])
    pyramid = ops.Pyramid.empty(batch)
    for string in strings:
        pyramid.add(batch, 0, ops.evaluate(batch, gw.pack(string)[None, None]))
    level = pyramid.levels[0]
    return batch, pyramid, [as_int(mask) for mask in level.clusters[0, : level.cluster_count[0]]]


def test_mutual_information_equals_its_definition():
    strings = (np.random.default_rng(0).random((150, 70)) < np.linspace(0, 1, 70)).astype(int)
    strings[:, 5] = 1 - strings[:, 40]
    edges = ops.mutual_information(make_batch(1, 70), gw.pack(strings)[None])[0] / 2**28
    for a, b in [(5, 40), (0, 30), (69, 20), (66, 33), (12, 13), (40, 5)]:
        cells = joint(strings, a, b)
        independent = np.outer(cells.reshape(2, 2).sum(axis=1), cells.reshape(2, 2).sum(axis=0)).ravel()
        terms = [p * np.log2(p / q) if p else 0 for p, q in zip(cells, independent, strict=True)]
        assert edges[:, a, b] == pytest.approx([terms[0] + terms[3], terms[1] + terms[2]], abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("bits", [20, 70])
def test_the_tree_equals_scipys_average_linkage(bits):
    rng = np.random.default_rng(bits)
    strings = (rng.random((150, bits)) < rng.uniform(0.2, 0.8, bits)).astype(int)
    strings = np.unique(strings, axis=0)
    alone = [entropy(joint(strings, a, a)) for a in range(bits)]
    pairs = [(a, b) for a in range(bits) for b in range(a + 1, bits)]
    nodes = [1 << a for a in range(bits)]
    for left, right, *_ in hierarchy.average(
        [2 - (alone[a] + alone[b]) / entropy(joint(strings, a, b)) for a, b in pairs]
    ):
        nodes.append(nodes[int(left)] | nodes[int(right)])
    clusters = pyramid_of(strings)[2]
    assert sorted(clusters) == sorted(nodes[:-1])
    assert [mask.bit_count() for mask in clusters] == sorted(mask.bit_count() for mask in clusters)


def test_bits_that_always_agree_are_never_split():
    strings = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 3, axis=1)
    assert sorted(pyramid_of(strings)[2]) == [0b000111, 0b111000]


def test_a_string_enters_the_pyramid_once():
    batch, pyramid, _ = pyramid_of(np.array([[0, 1, 1], [1, 0, 0], [0, 1, 1]]))
    pyramid.add(batch, 1, ops.evaluate(batch, gw.pack([[[1, 0, 0]]])))
    assert [level.members.size[0] for level in pyramid.levels] == [2, 0]


def test_mixing_evaluates_only_where_a_donor_differs():
    batch, pyramid, clusters = pyramid_of(np.repeat([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]], 2, axis=1))
    receiver = ops.evaluate(batch, gw.pack([[[0, 0, 0, 0, 1, 1]]]))
    before = batch.spent
    mixed = ops.mix(batch, receiver, pyramid.levels[0])
    assert mixed.genomes[0, 0, 0] == 0b111111
    assert len(clusters) == 4 and batch.spent - before == 3  # Not for the last two bits alone.


def test_restricted_mixing_skips_trials_that_are_members():
    batch = make_batch(1, 2)
    population = ops.evaluate(batch, np.arange(4, dtype=np.uint64).reshape(1, 4, 1))
    mixed = ops.mixing_round(batch, population, ops.mutual_information(batch, population.genomes))
    assert batch.spent == 4 and np.array_equal(mixed.genomes, population.genomes)
