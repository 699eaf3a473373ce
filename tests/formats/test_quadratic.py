"""QUBO, Ising, Max-Cut and weighted clauses: from Python and from files, against their definitions."""

import numpy as np
import pytest
from helpers import CASES
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gpu_walsh as gw
from gpu_walsh.algorithms import P3, Random


def sample(pool, function=0):
    strings = np.random.default_rng(1).integers(0, 2, (40, pool.bits[function]))
    return strings, gw.evaluate(pool[function], gw.pack(strings)[None])[0]


@given(st.integers(1, 70), st.integers(0, 99), st.booleans(), st.sampled_from(["dense", "sparse", "edges", "dict"]))
def test_the_three_forms(bits, seed, maximize, shape):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(bits, bits)) * ((rng.random((bits, bits)) < 0.3) | (np.eye(bits) > 0))
    fields, upper = rng.normal(size=bits), np.triu(matrix)

    def shaped(own):
        entries = {(i, j): own[i, j] for i, j in zip(*own.nonzero(), strict=True)}
        edges = [(*pair, weight) for pair, weight in entries.items()]
        return [{"dense": own, "sparse": sparse.coo_matrix(own), "edges": edges, "dict": entries}[shape]]

    x, found = sample(gw.Pool.from_qubo(shaped(matrix), maximize))
    assert found == pytest.approx(((x @ matrix) * x).sum(axis=1), abs=1e-9)
    s = 2 * x - 1
    found = sample(gw.Pool.from_ising(shaped(matrix), fields, maximize))[1]
    assert found == pytest.approx(((s @ matrix) * s).sum(axis=1) + s @ fields, abs=1e-9)
    cut = ((x[:, :, None] != x[:, None]) * upper).sum(axis=(1, 2))
    assert sample(gw.Pool.from_graph(shaped(upper), maximize))[1] == pytest.approx(cut, abs=1e-9)
    assert sample(gw.Pool.from_graph(upper + upper.T))[1] == pytest.approx(cut, abs=1e-9)


@pytest.mark.parametrize("bad", [[np.ones((4, 5))], [], 7, [[(0, -1, 2)]], [[[0, 1, 1], [1, 2, 1], [2, 0, 5]]], "ab"])
def test_a_bad_graph_is_refused(bad):
    with pytest.raises(gw.InputError):
        gw.Pool.from_graph(bad)


def triples(path, skipped):
    rows = [line.split() for line in path.read_text().splitlines() if line.strip() and line[0] not in "cp"]
    return np.array(rows[skipped:], float).T


@pytest.mark.parametrize(
    ("name", "skipped", "maximize", "term"),
    [
        *((f"maxcut/{name}", 1, True, "cut") for name in ("G11.txt", "G14.txt", "g05_60.0")),
        *((f"spin/{bits}_1", 2, True, "spin") for bits in (36, 100, 400)),
        ("qubo/bqp50-1.sparse", 1, False, "symmetric"),
        ("qubo/bqp50_1.qubo", 0, False, "once"),
    ],
)
def test_a_public_file_equals_its_definition(shared_data, name, skipped, maximize, term):
    pool, (i, j, weights) = gw.read_pool(shared_data / name), triples(shared_data / name, skipped)
    x, found = sample(pool)
    a, b = (x[:, ends.astype(int) - (term != "once")] for ends in (i, j))
    terms = {"cut": a ^ b, "spin": 1 - 2 * (a ^ b), "symmetric": a * b * (1 + (i != j)), "once": a * b}[term]
    assert np.array_equal(found, terms @ weights) and pool.maximize == maximize


@pytest.mark.parametrize("name", ["wcnf/MML10.wcnf", "wcnf/wqueens8_6.wcsp.dir.wcnf", "wcnf/ram_k3_n10.ra1.wcnf"])
def test_weighted_clauses_equal_their_definition(shared_data, name):
    rows = [line.split() for line in (shared_data / name).read_text().splitlines() if line.strip() and line[0] != "c"]
    top = rows.pop(0)[4:] if rows[0][0] == "p" else ["h"]
    penalty = 1 + sum(int(row[0]) for row in rows if row[0] not in top)
    for x, value in zip(*sample(gw.read_pool(shared_data / name)), strict=True):
        broken = [row[0] for row in rows if not any(x[abs(int(v)) - 1] == (int(v) > 0) for v in row[1:-1])]
        assert value == sum(penalty if weight in top else int(weight) for weight in broken)


def test_long_clauses_equal_their_definition(shared_data):
    path = shared_data / "cnf/Hidoku_enu_6.cnf"
    clauses = [list(map(int, line.split()[:-1])) for line in path.read_text().splitlines() if line[:1] not in "cp"]
    x, found = sample(gw.read_pool(path))
    assert found[0] == sum(any(x[0, abs(v) - 1] == (v > 0) for v in clause) for clause in clauses)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keywords", "optima"),
    [
        ("qubo/bqp50.txt", {}, [2098, 3702, 4626, 3544, 4012, 3693, 4520, 4216, 3780, 3507]),
        ("qubo/bqp50_1.qubo", {"maximize": True}, [2098]),
        ("qubo/bqp50-1.sparse", {}, [-2098]),
        ("maxcut/g05_60.0", {}, [536]),
        ("spin/100_1", {}, [148]),
        ("wcnf/MML10.wcnf", {}, [5]),
        ("wcnf/wqueens8_6.wcsp.dir.wcnf", {}, [1]),
    ],
)
def test_small_files_reach_their_known_optima(shared_data, name, keywords, optima):
    assert gw.run(P3(), gw.read_pool(shared_data / name, **keywords), 300_000).best.tolist() == optima


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("14_bqp.txt", 5),
        ("14_cut.txt", 4),
        ("14_new.wcnf", 3),
        ("14_old.wcnf", 3),
        ("14_small.qubo", -4),
        ("14_spin", 2),
    ],
)
def test_each_format_is_told_from_its_first_lines(name, optimum):
    assert gw.read_pool(CASES / name).optimum.tolist() == [optimum]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2\n1 1 3\n1 2 1\n", "problem.format=biqmac"),
        ("3 -1 0\n4 -2 0\n", "problem.format=wcnf"),
        ("2 2\n1 2 1\n2 1 1\n", "both ways"),
        ("2\n-1.0\n1 2 1\n2 1 1\n", "1 2 is listed both ways"),
        ("p qubo 0 2 0 2\n0 1 1\n1 0 1\n", "0 1 is listed both ways"),
        ("3 2\n1 2 1\n", "cut off"),
        ("3 1\n0 2 1\n", "count from 1"),
        ("3 1\n1 2 1\n2 3 1\n", "more entries"),
        ("h 1 2 0\n3 -1", "closing 0"),
    ],
)
def test_a_doubtful_file_gets_its_cause(tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(gw.InputError, match=message):
        gw.read_pool(tmp_path / "file")


def test_best_known_values_go_by_name(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("30 2\n1 2 1\n2 3 1\n")
    assert gw.read_pool(tmp_path, {"b": 1}).given.tolist() == pytest.approx([np.nan, 1], nan_ok=True)
    with pytest.raises(gw.InputError, match="names c"):
        gw.read_pool(tmp_path, {"c": 1})


def test_the_report_says_whether_the_best_string_is_feasible(tmp_path):
    (tmp_path / "a.wcnf").write_text("h 1 0\nh -1 0\n2 2 0\n")
    for path, words in ((tmp_path / "a.wcnf", "is infeasible"), (CASES / "14_new.wcnf", "is feasible")):
        assert words in " ".join(str(gw.compare(Random(), gw.read_pool(path), repeats=5, budget=100)).split())
