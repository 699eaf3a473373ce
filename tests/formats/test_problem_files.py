import gzip
import lzma
import random

import numpy as np
import pytest
from helpers import as_words, satisfied

import gpu_walsh as gw
from gpu_walsh.problems import NK, Bounded, MaxSat, Trap, Walsh

CLAUSES = [[1, -2, 3], [-1, 2], [2, 2, -4], [3, -3, 1], [-4], []]
CLEAN = "c five variables, one unused\np cnf 5 6\n1 -2 3 0\n-1 2 0\n2 2 -4 0\n3 -3 1 0\n-4 0\n0\n"
NK_FILE = "3 1 2\n0.1 0.2 0.3 0.4\n0.5 0.7 9 9\n1.1\n2 0 1\n"


def read(folder, content, name="f.cnf", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return gw.read_pool(folder / name, **options)


def all_values(pool):
    return gw.evaluate(pool, np.arange(2 ** pool.bits[0], dtype=np.uint64)[None])[0].tolist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.cnf", CLEAN),
        ("no_suffix", CLEAN.rstrip()),
        ("satlib.cnf", CLEAN + "%\n0\n\n"),
        ("windows.CNF", "\ufeff" + CLEAN.replace("\n", "\r\n\r\n").replace(" ", "\t ").upper()),
        ("latin.cnf", "c Stützle\n".encode("latin-1") + CLEAN.encode()),
        ("wrapped.cnf", "p cnf 5 6\n1\n-2\nc between\n3 0 -1 2 0 2 2\n-4 0 3 -3 1 0 -4 0 0"),
        ("packed.cnf.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("packed.cnf.xz", lzma.compress(CLEAN.encode())),
    ],
    ids=lambda case: str(case)[:12],
)
def test_dimacs_as_people_save_it(tmp_path, name, content):
    assert all_values(read(tmp_path, content, name)) == [satisfied(CLAUSES, x) for x in range(32)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.cnf", "p cnf 2 1\n1 0\n2 0\n", "line 3: there are more clauses"),
        ("f.cnf", "p cnf 2 3\n1 0\n2 0\n", "line 3: the header promises 3"),
        ("f.cnf", "p cnf 2 1\n\n1 3 0\n", "line 3: a literal must be from -2 to 2"),
        ("f.cnf", "p cnf 2 2\n1 0\n2 -1", "line 3: .*cut off"),
        ("f.cnf", "p cnf 2 1\n1 x 0\n", "line 2: .*whole number"),
        ("f.cnf", "p cnf 99999999999 1\n1 0\n", "line 1: the number of variables"),
        ("f.cnf", "p sat 2 1\n5 1 0\n", "line 1: expected the header"),
        ("f.cnf", "", "empty"),
        ("f.cnf", CLEAN.encode("utf-16"), "UTF-8"),
        ("f.cnf.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cut off"),
        ("f.nk", NK_FILE[:22], "line 2: the file ends before a table value"),
        ("f.nk", NK_FILE.replace("2 0 1", "2 0 0"), "line 5: the permutation"),
        ("f.nk", "60000 19 1\n", "line 1: .*Lower k"),
        ("f.txt", "bits 4\n1.5 0 4\n", "line 2: a variable"),
        ("f.txt", "bits 4\n1,5 0\n", "line 2: .*decimal point"),
        ("f.txt", "bits 4\nnan 0\n", "line 2: .*finite"),
        ("f.txt", "bits 4\n1 2 2\n", "line 2: .*twice"),
        ("f.txt", "bits 4\nterms 2\n1 2\n", "line 3: .*cut off"),
        ("f.txt", "bits 4\n1e30 2\n", "overflow"),
        ("f.txt", "hello\n", "not a problem file: it starts with .hello"),
    ],
    ids=lambda case: str(case)[:20],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(gw.InputError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_an_nk_file_by_hand(tmp_path):
    pool = read(tmp_path, NK_FILE, "f.nk")  # Table 0 reads bits 2 and 0; table 1 reads bit 1.
    assert all_values(pool) == [0.6, 0.7, 0.8, 0.9, 0.8, 0.9, 1.0, 1.1]
    assert (pool.optimum[0], pool.optimum_label[0]) == (1.1, "exact")
    contradicted = read(tmp_path, NK_FILE.replace("1.1", "1.0"), "f.nk")
    assert (contradicted.optimum[0], contradicted.optimum_label[0]) == (1.0, "stated")


def test_a_list_of_terms_by_hand(tmp_path):
    pool = read(tmp_path, "# two bits\nBits 2\nMaximise\n10\n1.5 0  # the first\n-2 1 0\n0.5 0\n", "f.txt")
    assert all_values(pool) == [10, 10, 14, 6] and pool.maximize and pool.optimum[0] == 14


@pytest.mark.parametrize("generator", [Walsh(12), Bounded(12), MaxSat(12), NK(12), Trap(10)], ids=repr)
def test_written_terms_read_back_as_the_same_function(tmp_path, generator):
    pool = generator.pool(2)
    gw.write_terms(pool, 1, tmp_path / "f.txt")
    again = gw.read_pool(tmp_path / "f.txt")
    assert all_values(again) == pytest.approx(all_values(pool[1]), rel=1e-13, abs=1e-13)
    assert (again.optimum[0], again.maximize) == (pool.optimum[1], pool.maximize)


def test_a_folder_holds_instances_of_different_sizes_in_natural_order(tmp_path):
    for name, content in {
        "f10.cnf": "p cnf 100 1\n100 0\n",
        "f9.cnf": CLEAN,
        "README.md": "notes",
        ".DS_Store": "\0",
    }.items():
        (tmp_path / name).write_text(content)
    with pytest.warns(UserWarning, match="no problem files: README"):
        pool = gw.read_pool(tmp_path, "satisfiable")
    assert (pool.names.tolist(), pool.bits.tolist()) == (["f9.cnf", "f10.cnf"], [5, 100])
    assert pool.optimum_label.tolist() == ["stated"] * 2 and pool.optimum[1] == 1
    assert gw.read_pool(tmp_path / "f1*.cnf").names.tolist() == ["f10.cnf"]
    with pytest.raises(gw.InputError, match="No problem files"):
        gw.read_pool(tmp_path / "*.nk")


def test_every_satlib_file_equals_direct_evaluation(shared_data):
    rng, pool = random.Random(0), gw.read_pool(shared_data / "satlib")
    strings = [[rng.getrandbits(int(bits)) for _ in range(3)] for bits in pool.bits]
    assert len(pool) == 121
    for name, xs, values in zip(pool.names, strings, gw.evaluate(pool, as_words(strings, 100)), strict=True):
        rows = [line.split() for line in (shared_data / "satlib" / name).read_text().split("%")[0].splitlines()]
        clauses = [[int(token) for token in row[:-1]] for row in rows if row and row[0][0] not in "cp"]
        assert values.tolist() == [satisfied(clauses, x) for x in xs]


def test_every_nk_file_equals_direct_evaluation_and_its_stated_maximum(shared_data):
    rng, pool = random.Random(0), gw.read_pool(shared_data / "nk")
    strings = [[rng.getrandbits(int(bits))] for bits in pool.bits]
    assert len(pool) == 143 and pool.exact.all()
    for i, (value,) in enumerate(gw.evaluate(pool, as_words(strings, 200))):
        tokens = (shared_data / "nk" / pool.names[i]).read_text().split()
        bits, k, step = map(int, tokens[:3])
        end = 3 + len(range(0, bits, step)) * 2 ** (k + 1)
        laid_out = "".join(str(strings[i][0] >> int(p) & 1) for p in tokens[end + 1 : end + 1 + bits])
        rows = [t * 2 ** (k + 1) + int(laid_out[at : at + k + 1], 2) for t, at in enumerate(range(0, bits, step))]
        assert value == pytest.approx(sum(float(tokens[3 + row]) for row in rows), abs=1e-9)
        assert pool.optimum[i] == pytest.approx(float(tokens[end]), abs=1e-8)
