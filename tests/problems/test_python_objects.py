"""Python objects mean what their owners mean, or are refused with the way to say it."""

import itertools
import math
import tracemalloc

import dimod
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gpu_walsh as gw
from gpu_walsh import Pool
from gpu_walsh.algorithms import P3, RHC, Annealing, OnePlusOne, Tabu

NAMES = [list(range(6)), [5, 3, 0, 1, 4, 2], [1, 2, 3, 4, 5, 60], list("fedcba"), [(k // 2, k % 2) for k in range(6)]]
WEIGHTS = st.integers(-99, 99).map(lambda whole: whole / 4)


def holds(pool, definition):
    """Whether every string, under the user's own names, has the definition's value."""
    strings = gw.pack(list(itertools.product((0, 1), repeat=int(pool.bits[0]))))
    return gw.evaluate(pool, strings[None])[0].tolist() == [definition(pool.assignment(each)) for each in strings]


@pytest.mark.slow
@given(st.sampled_from(NAMES), st.sampled_from(["SPIN", "BINARY"]), st.lists(WEIGHTS, min_size=13, max_size=13))
def test_dimods_models_and_mappings(names, vartype, weights):
    couplings = dict(zip(itertools.combinations(names[:4], 2), weights[7:], strict=True))
    model = dimod.BQM(dict(zip(names, weights, strict=False)), couplings, weights[6], vartype)
    for pool in (Pool.from_qubo(model), Pool.from_ising([model]), Pool.from_polynomial(model, maximize=True)):
        assert holds(pool, model.energy)
    if names[-1] != 60:  # In a mapping, numbers are the bits' own.
        spins, bits = (model.change_vartype(kind, inplace=False) for kind in ("SPIN", "BINARY"))
        assert holds(Pool.from_ising(model.to_ising()), spins.energy)
        assert holds(Pool.from_ising(spins.quadratic, spins.linear, offset=spins.offset), spins.energy)
        assert holds(Pool.from_qubo([model.to_qubo()]), bits.energy)


@given(
    st.dictionaries(st.lists(st.integers(0, 5), max_size=7).map(tuple), WEIGHTS, max_size=9),
    st.sampled_from(NAMES[:2] + NAMES[3:]),
    st.booleans(),
    st.booleans(),
)
def test_a_polynomial_of_any_order(terms, names, spins, maximize):
    terms = {tuple(names[k] for k in key): weight for key, weight in (terms | {(0,): 1}).items()}
    pool = Pool.from_polynomial([terms], spins, maximize)

    def definition(x):
        return sum(weight * math.prod(x[name] for name in key) for key, weight in terms.items())

    assert holds(pool, definition)
    runs = gw.run(P3(), pool, 2000)
    assert runs.best == pool.optimum == definition(pool.assignment(runs.genome[0]))


@pytest.mark.parametrize("algorithm", [RHC(), OnePlusOne(), Annealing(), Tabu()])
def test_moves_on_long_products_of_either_sign(algorithm):
    rng = np.random.default_rng(0)
    terms = {tuple(rng.choice(70, rng.choice([1, 2, 3, 5, 30]), replace=False)): rng.integers(-9, 9) for _ in range(99)}
    pool = Pool.from_polynomial([terms, {(0, 69): 2, (): 1}])
    runs = gw.run(algorithm, pool, 3000)
    x = gw.unpack(runs.genome[0], 70)
    assert runs.best.tolist() == [sum(weight * x[list(key)].all() for key, weight in terms.items()), 1]


def test_dimods_polynomial_says_what_its_variables_are():
    polynomial = dimod.BinaryPolynomial({"abc": -1, "ab": 2, "d": 0.5, (): 3}, "SPIN")
    assert holds(Pool.from_polynomial(polynomial), polynomial.energy)


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_networkx(names, kind):
    graph = kind()
    graph.add_nodes_from(names)
    graph.add_weighted_edges_from((names[a], names[b], a + 2 * b) for a, b in [(0, 1), (2, 0), (1, 0), (3, 4), (3, 3)])
    graph.add_edge(names[1], names[4])

    def cut(x):
        return nx.cut_size(graph, {name for name in graph if x.get(name)}, weight="weight")

    assert holds(Pool.from_graph(graph), cut) and set(Pool.from_graph([graph]).variables()) == set(names)
    for edges in (
        graph.edges,
        graph.edges(data="weight"),
        graph.edges(data=True),
        nx.to_pandas_edgelist(graph).fillna(1),
    ):
        assert holds(Pool.from_graph([edges], repeated="add"), cut)
    assert holds(Pool.from_graph(nx.to_pandas_adjacency(graph)), cut)


def test_a_dataframes_rows_and_columns_are_matched_by_label():
    frame = pd.DataFrame(np.arange(16).reshape(4, 4), index=list("abcd"), columns=list("dacb"))
    for own in (
        frame,
        frame.rename(
            index=dict(zip("abcd", [2, 0, 3, 1], strict=True)), columns=dict(zip("abcd", "2031", strict=True))
        ),
    ):
        assert holds(
            Pool.from_qubo(own),
            lambda x, own=own: sum(own.loc[a, str(b)] * x[a] * x[b] for a in own.index for b in own.index),
        )
    table = pd.DataFrame({"Weight": [1, -2, 4], "i": [0, 1, 2], "j": [1, 2, 2]})
    assert holds(Pool.from_qubo(table), lambda x: x[0] * x[1] - 2 * x[1] * x[2] + 4 * x[2])
    fields = pd.Series([1.0, 2.0], index=["c", "a"])
    assert holds(Pool.from_ising({("a", "b"): 4}, fields), lambda s: 4 * s["a"] * s["b"] + s["c"] + 2 * s["a"])


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_repeated_entries_of_a_sparse_matrix_add_up(layout):
    repeated = sparse.csr_matrix((np.array([100, 100, 3], np.int16), [1, 1, 1], [0, 2, 3, 3]), shape=(3, 3))
    matrix = repeated.copy().asformat(layout)
    entries = matrix.nnz
    assert holds(Pool.from_qubo(matrix), lambda x: 200 * x[0] * x[1] + 3 * x[1]) and matrix.nnz == entries
    assert holds(Pool.from_graph([matrix]), lambda x: 200 * (x[0] != x[1]))


@pytest.mark.parametrize(
    ("make", "optimum"),
    [
        (lambda: Pool.from_qubo([{(0, 1, 2): -1, (1, 2, 3): 2, (0, 2, 3): 1, (0, 1, 3): -3}]), -3),
        (lambda: Pool.from_ising([{(0,): 3, (1,): 2, (2,): 1}]), -6),
        (lambda: Pool.from_ising([{}], fields=[1, -2, 3]), -6),
        (lambda: Pool.from_ising({}, fields={"a": 1, "b": -2}), -3),
        (lambda: Pool.from_qubo([{(0,): -1, (0, 1): 2, (1,): -2, (): 5}]), 3),
        (lambda: Pool.from_qubo([("a", "a", -1), ("a", "b", 2), ("b", "b", -1)]), -1),
        (lambda: Pool.from_qubo({(0, 1): -1, (1, 0): -2}), -3),
        (lambda: Pool.from_qubo({(0, 1): -1, (1, 0): -1}, repeated="add"), -2),
        (lambda: Pool.from_qubo(np.array([[1, 2, 0], [0, 1, -9], [0, 0, 1]])), -7),
        (lambda: Pool.from_graph([(0, 1), (1, 0), (1, 2), (2, 1)], repeated="once"), 2),
        (lambda: Pool.from_graph([[0, 1], [1, 0]]), 1),
        (lambda: Pool.from_graph({("a", "b"), ("b", "c")}), 2),
        (lambda: Pool.from_graph([[((0, 0), (0, 1)), ((0, 1), (1, 1))]]), 2),
        (lambda: Pool.from_graph(zip(range(4), range(1, 5), strict=True)), 4),
    ],
)
def test_small_inputs(make, optimum):
    assert make().optimum.tolist() == [optimum]


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: Pool.from_qubo([np.array([[0, 0, -1], [0, 1, -2], [1, 1, -2]])]), "a matrix, or 3 entries"),
        (lambda: Pool.from_graph([[0, 1], [1, 2]]), "a matrix, or 2 entries"),
        (lambda: Pool.from_graph([[(0, 1), (1, 0), (1, 2), (2, 1)]]), 'repeated="once"'),
        (lambda: Pool.from_ising({("a", "b"): 1, ("b", "a"): 1}), r"\('b', 'a'\) is listed"),
        (lambda: Pool.from_graph([(0, 1, 2), (1, 0, 3)], repeated="once"), "different weights"),
        (lambda: Pool.from_ising({(0, 0): 2, (0, 1): 1}), "some mean a field"),
        (lambda: Pool.from_ising({0: 1.0, 1: 2.0}, {(0, 1): 1}), "Fields go in fields="),
        (lambda: Pool.from_ising({("a", "b"): 1}, [1, 2]), "dict by name"),
        (lambda: Pool.from_ising({(0, 1): 1}, {"0": 1}), "same numbers"),
        (lambda: Pool.from_qubo({(0, "1"): 1, (1, 2): 1}), "one variable"),
        (lambda: Pool.from_qubo(dimod.BQM({0: 1}, {}, 0, "SPIN").to_ising()), "from_ising"),
        (lambda: Pool.from_qubo(dimod.QuadraticModel()), "BinaryQuadraticModel"),
        (lambda: Pool.from_qubo([(0, 1), (1, 2)]), "entries as"),
        (lambda: Pool.from_qubo(np.eye(4) * 1j), "real numbers"),
        (lambda: Pool.from_qubo({(0, 1): "2"}), "real numbers"),
        (lambda: Pool.from_qubo(np.eye(4), maximize="false"), "true or false"),
        (lambda: Pool.from_qubo(pd.DataFrame({"a": [0, 1], "b": [1, 2], "c": [3, 4]})), "columns i, j and weight"),
        (lambda: Pool.from_graph(nx.DiGraph([(0, 1)])), "to_undirected"),
        (lambda: Pool.from_graph({0: [1, 2], 1: [0]}), "networkx.Graph"),
        (lambda: Pool.from_graph([((0, 0), (0, 1)), ((0, 1), (1, 1))]), r"\[edges\]"),
        (lambda: Pool.from_polynomial([np.eye(4)]), "as a dict"),
        (lambda: Pool.from_terms([{1: 5.0}], [{1: 5.0}], 3), "one list per function"),
        (lambda: gw.pack([[-1, 1]]), "s > 0"),
    ],
)
def test_what_could_mean_two_things_is_refused(make, advice):
    with pytest.raises(gw.InputError, match=advice):
        make()


def test_a_huge_sparse_matrix_is_refused_before_anything_is_allocated():
    matrix = sparse.coo_matrix(([1.0], ([0], [1])), shape=(10**8, 10**8))
    tracemalloc.start()
    with pytest.raises(gw.InputError, match="65,536"):
        Pool.from_qubo(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_a_reports_best_string_comes_back_under_its_names():
    pool = Pool.concatenate([Pool.from_ising({("a", "b"): -1}, {"b": 1}), Pool.from_qubo({("x",): -1, ("y", "z"): -2})])
    report = gw.characterize([RHC(), P3()], pool, repeats=3, budget=99)
    assert pool.assignment(report.best_string(), 0) == {"a": -1, "b": -1}
    assert pool[1].assignment(report.best_string("p3", instance=1)) == {"x": 1, "y": 1, "z": 1}
    with pytest.raises(gw.InputError, match="Say which"):
        pool.assignment(report.best_string())


def test_frames_go_by_their_labels_or_are_refused():
    table = pd.DataFrame({"i": [0, 1, 2, 3], "j": [1, 2, 3, 4], "weight": [1.0, -3, 2, -1]})
    pivot = table.pivot(index="i", columns="j", values="weight").fillna(0)
    for build in (gw.Pool.from_qubo, gw.Pool.from_graph):
        assert build(pivot).terms(0) == build(table).terms(0)
    for odd in (table.assign(id=range(4)), pivot.rename_axis(columns=None)):
        with pytest.raises(gw.InputError, match="same labels"):
            gw.Pool.from_qubo(odd)
    with pytest.raises(gw.InputError, match="dict by name"):
        gw.Pool.from_ising(pd.DataFrame(1 - np.eye(4), [3, 2, 1, 0], [3, 2, 1, 0]), fields=[1, 2, 3, 4])


def test_what_other_libraries_export_is_read_or_refused():
    model = dimod.BinaryQuadraticModel({-1: 1, 4: -2}, {(-1, 4): 3}, 5, "SPIN")
    assert gw.Pool.from_ising(model.to_ising()).optimum == dimod.ExactSolver().sample(model).first.energy
    assert gw.Pool.from_polynomial(dimod.BinaryPolynomial({(0, 1, 2): -2, (): 3}, "BINARY").to_hubo()).optimum == 1
    with pytest.raises(gw.InputError, match="look like couplings"):
        gw.Pool.from_ising({}, {(0, 1): 1, (1, 2): 1})
    with pytest.raises(gw.InputError, match="multigraph"):
        gw.Pool.from_graph(list(nx.cycle_graph(4, nx.MultiGraph).edges))


def test_a_view_of_edges_that_has_lost_their_weights():
    graph = nx.path_graph(4)
    assert len(Pool.from_graph(graph.edges([0, 1]))) == 1
    graph.edges[0, 1]["weight"] = 5
    for edges in (graph.edges([0, 1]), [graph.edges([0, 1])]):
        with pytest.raises(gw.InputError, match="lost their weights"):
            Pool.from_graph(edges)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Pool.from_ising({("a", "b"): 1}, fields=pd.Series([1, 2])),
        lambda: Pool.from_ising(np.triu(np.ones((4, 4)), 1), fields=dict.fromkeys(range(1, 5), 1)),
        lambda: Pool.from_qubo(pd.DataFrame(np.eye(4), columns=list("abcd")).stack()),
    ],
)
def test_labels_that_do_not_match_add_no_variables(make):
    with pytest.raises(gw.InputError, match="label"):
        make()
