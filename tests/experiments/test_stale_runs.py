"""A folder never gives back the runs of other code or data, and is not put off by what changes no run."""

import contextlib
import importlib
import itertools
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from helpers import contents

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import RHC, VGA, OnePlusLambdaLambda, Restarts
from gpu_walsh.engine import driver
from gpu_walsh.experiments import identity
from gpu_walsh.problems import NK, OneMax, nk
from gpu_walsh.reach import reached
from gpu_walsh.store.folder import FolderStore

# Each rate counts only after so many evaluations that no replay gets there: only the digests can show a change.
LATE = """
import functools, importlib, os, pathlib, time
import numpy as np, pandas as pd
from gpu_walsh import operators as ops
import helper_module

RATE = 0.1
FRAME = pd.DataFrame({"rate": np.full(500, 0.1), "name": "a"})
TABLE = [[0.1] * 100 for _ in range(100)]
class Settings:
    rate = 0.1
def closure(rate):
    return lambda: rate
CLOSED = closure(0.1)
@functools.lru_cache
def cached(): return 0.1
def level_0(): return RATE
LEVELS
COUNTS, MEMO, STEM, BEGUN = {"calls": 0, "rate": 0.1}, {0: 0.1}, "BY", time.time()
def by_other_names():
    built = os.path.join("data", f"{STEM.lower()}")
    return [getattr(helper_module, STEM + "_NAME"), globals()["BY_" + STEM], float(os.getenv("LATE_" + STEM)),
            importlib.import_module("helper_other").RATE, float(open(built).read()), BEGUN * 0]
BY_BY = 0.1
def rates():
    from lazy_package.inner import rate
    from_file = float(pathlib.Path("rate.txt").read_text())
    return [level_30(), FRAME.rate[250], TABLE[50][50], Settings.rate, CLOSED(), cached(), helper_module.rate(), rate,
            from_file, float(os.environ["LATE_RATE"]), *by_other_names()]

class Mine:
    def start(self, batch):
        COUNTS["calls"] += 1
        MEMO[len(MEMO)] = 0
        return ops.evaluate(batch, ops.uniform(batch, 1))

    @ops.fused
    def step(self, batch, x):
        rate = batch.xp.where(batch.spent > 10**9, np.mean(rates()), 0.02)
        return ops.best(batch, 1, ops.evaluate(batch, ops.mutate(batch, x.genomes, rate)), x)
""".replace("LEVELS", "\n".join(f"def level_{k + 1}(): return level_{k}()" for k in range(30)))
FILES = {
    "own_module.py": LATE,
    "helper_module.py": "VALUE = 0.1\nUNUSED = 1\nBY_NAME = 0.3\ndef rate(): return VALUE\n",
    "helper_other.py": "RATE = 0.1",
    "data/by": "0.1",
    "lazy_package/__init__.py": "",
    "lazy_package/inner.py": "from .deeper import rate\n",
    "lazy_package/deeper.py": "rate = 0.1\n",
    "rate.txt": "0.1",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes the files, with an edit, and imports them afresh."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("LATE_RATE", "0.1")
    monkeypatch.setenv("LATE_BY", "0.1")

    def forget():
        for name in [name for name in sys.modules if name.startswith(("own_module", "helper_", "lazy_package"))]:
            del sys.modules[name]

    def loaded(edited="", old="", new=""):
        for name, text in FILES.items():
            assert name != edited or old in text
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text.replace(old, new, 1) if name == edited else text)
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("own_module")

    yield loaded
    forget()


def job(algorithms, problem=None, folder="out", **more):
    keys = {"budget": 300, "figures": False, "folder": folder} | ({} if problem else {"functions": 4}) | more
    return gw.characterize(algorithms, problem or OneMax(60), **keys)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "old", "new", "named"),
    [
        ("own_module.py", "RATE = 0.1", "RATE = 0.2", "RATE"),
        ("own_module.py", "return RATE", "return 2 * RATE", "level_0"),
        ("own_module.py", "np.full(500, 0.1)", "np.where(np.arange(500) == 250, 0.2, 0.1)", "FRAME"),
        ("own_module.py", "class Settings", "TABLE[50][50] = 0.2\nclass Settings", "TABLE"),
        ("own_module.py", "    rate = 0.1", "    rate = 0.2", "Settings.rate"),
        ("own_module.py", "closure(0.1)", "closure(0.2)", "rate"),
        ("own_module.py", "cached(): return 0.1", "cached(): return 0.2", "cached"),
        ("own_module.py", "class Mine", "os.environ['LATE_RATE'] = '0.2'\nclass Mine", r"\$LATE_RATE"),
        ("helper_module.py", "VALUE = 0.1", "VALUE = 0.2", "VALUE"),
        ("lazy_package/deeper.py", "0.1", "0.2", "rate"),
        ("rate.txt", "0.1", "0.2", "the file rate.txt"),
        ("own_module.py", '"rate": 0.1}', '"rate": 0.2}', r"COUNTS\['rate'\]"),
        ("own_module.py", "{0: 0.1}", "{0: 0.2}", r"MEMO\[0\]"),
        ("own_module.py", "BY_BY = 0.1", "BY_BY = 0.2", "BY_BY"),
        ("own_module.py", "class Mine", "os.environ['LATE_BY'] = '0.2'\nclass Mine", r"\$LATE_BY"),
        ("helper_module.py", "0.3", "0.2", "BY_NAME"),
        ("data/by", "0.1", "0.2", "the file data/by"),
        ("helper_other.py", "0.1", "0.2", "RATE"),
    ],
)
def test_a_change_anywhere_is_named(load, edited, old, new, named):
    job([load().Mine(), RHC()])
    before = contents("out")
    with pytest.raises(gw.InputError, match=rf"runs of mine in out .*\({named} has changed\).*new label"):
        job([load(edited, old, new).Mine(), RHC()])
    assert contents("out") == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "old", "new"),
    [
        ("own_module.py", "class Mine:", "# A comment.\n\n\nclass Other:\n    step = None\nclass Mine:"),
        ("own_module.py", "batch, x):", 'batch, x):\n        """A docstring."""\n\n        # And a comment.'),
        ("own_module.py", "np.mean(rates()), 0.02)", "\n np.mean(rates()),\n 0.02,\n)"),
        ("helper_module.py", "UNUSED = 1", "UNUSED = 2"),
    ],
)
def test_what_changes_no_run_is_accepted(load, edited, old, new):
    job(load().Mine())
    mine = load(edited, old, new).Mine()
    assert job(mine, functions=6).summary == job(mine, functions=6, folder=None).summary


def test_the_live_module_counts_and_not_its_file(load):
    module = load()
    Path("own_module.py").write_text("edited, but not reloaded")
    job(module.Mine()), job(module.Mine())
    module.RATE = 0.3
    with pytest.raises(gw.InputError, match="RATE has changed"):
        job(module.Mine())


def test_a_new_label_keeps_the_other_runs(load, monkeypatch):
    job([load().Mine(), RHC()])
    mine, saved = load("rate.txt", "0.1", "0.2").Mine(), []
    monkeypatch.setattr(FolderStore, "save_runs", lambda self, runs, follows: saved.append(runs.label))
    job({"mine2": mine, "rhc": RHC()})
    assert set(saved) == {"mine2"}


def hidden(name):
    """No digest sees this, as it would not see into a database or a C extension."""
    return getattr(threading, f"{name}_for_tests")


class Opaque:
    def start(self, batch):
        return ops.evaluate(batch, ops.uniform(batch, 1))

    def step(self, batch, x):
        return ops.best(batch, 1, ops.evaluate(batch, ops.mutate(batch, x.genomes, hidden("rate"))), x)


class OpaqueBlackBox:
    def optimize(self, f):
        rng = np.random.default_rng(f.seed)
        while True:
            f(rng.random(f.bits) < 10 * hidden("rate"))


@pytest.fixture
def hide(monkeypatch):
    return lambda value: monkeypatch.setattr(threading, "rate_for_tests", value, raising=False)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [Opaque(), Restarts(Opaque(), after=99), OpaqueBlackBox()])
def test_a_replay_finds_what_no_digest_can(tmp_path, hide, algorithm):
    hide(0.02)
    assert job(algorithm, folder=tmp_path).summary == job(algorithm, folder=tmp_path).summary
    hide(0.05)
    with pytest.raises(gw.InputError, match="come out differently"):
        job(algorithm, folder=tmp_path)


def test_runs_that_were_under_way_are_replayed_too(tmp_path, hide, monkeypatch):
    monkeypatch.setattr(driver, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(driver, "_WORK_PER_SAVE", 0)
    save = FolderStore.save_snapshot

    def then_stop(self, snapshot):
        save(self, snapshot)
        if snapshot.spent.max() > 50:
            raise KeyboardInterrupt

    hide(0.02)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FolderStore, "save_snapshot", then_stop)
        job(Opaque(), folder=tmp_path)
    hide(0.05)
    with pytest.raises(gw.InputError, match="come out differently"):
        job(Opaque(), folder=tmp_path)
    hide(0.02)
    assert job(Opaque(), folder=tmp_path).summary == job(Opaque(), folder=None).summary


def test_a_changed_built_in_algorithm_or_problem(tmp_path, monkeypatch):
    def run():
        job(VGA(), NK(30), folder=tmp_path, functions=3)

    run()
    with monkeypatch.context() as patch, pytest.raises(gw.InputError, match=r"runs of vga.*differently"):
        patch.setattr(ops, "cross_annular", ops.cross_one_point)
        run()
    with monkeypatch.context() as patch, pytest.raises(gw.InputError, match="the problem: it makes other instances"):
        patch.setattr(nk, "layouts", lambda keys, bits, shuffle: np.tile(np.arange(bits)[::-1], (len(keys), 1)))
        run()
    run()


def test_runs_of_an_earlier_revision_open_but_are_not_mixed_with_new_ones(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(OnePlusLambdaLambda, "revision", 1)
        job({"ga": OnePlusLambdaLambda()}, folder=tmp_path / "old")
    with pytest.raises(gw.InputError, match=r"this version gives it other runs.*algorithms\.OnePlusLambdaLambda"):
        job({"ga": OnePlusLambdaLambda()}, folder=tmp_path / "old")
    job({"ga": OnePlusLambdaLambda()}, folder=tmp_path / "new", seed=1)
    assert set(gw.analyze([tmp_path / "old", tmp_path / "new"]).runs["algorithm"]) == {
        "ga revision=none",
        "ga revision=2",
    }


def test_a_functions_hidden_data_shows_in_the_stored_strings(tmp_path, hide):
    def run(algorithm):
        """No random string is light enough to show the factor."""
        pool = gw.Pool.from_function(lambda x: -x.sum() if x.sum() > 8 else hidden("rate") * x.sum(), 40, True)
        job(algorithm, pool, tmp_path, repeats=3)

    hide(1)
    run(RHC())
    hide(100)
    with pytest.raises(gw.InputError, match="another value"):
        run(VGA())


class Landscapes(NK):
    def pool(self, functions, seed=0, first=0):
        numbers = np.arange(first, first + functions)
        return gw.Pool.from_qubo([np.diag([1.0] * 20 + [hidden("rate") if k == 27 else 1]) for k in numbers])


def test_one_changed_instance_of_a_users_generator(tmp_path, hide):
    hide(1)
    job(RHC(), Landscapes(), tmp_path, functions=30)
    hide(2)
    with pytest.raises(gw.InputError, match="other instances"):
        job(RHC(), Landscapes(), tmp_path, functions=30)


def test_c_goes_by_its_tokens(tmp_path):
    def run(code):
        job(RHC(), gw.Pool.from_source(code, 40), tmp_path)

    run("y = x.leading_ones() == n ? 1 : x.ones();"), run("y = x.leading_ones()==n ? 1 : x.ones(); // Ones.")
    with pytest.raises(gw.InputError, match="the C source has changed"):
        run("y = x.leading_ones() == n ? 2 : x.ones();")


class Counting:
    def __init__(self):
        self.calls, self.memory, self.weight = 0, {}, 1

    def __call__(self, x):
        self.calls += 1
        return self.memory.setdefault(x.tobytes(), self.weight * x.sum())


class Logging(Opaque):
    def __init__(self):
        self.log = []

    def step(self, batch, x):
        self.log.append(len(self.log))
        return ops.evaluate(batch, ops.uniform(batch, 10))


class Unseeded:
    def optimize(self, f):
        while True:
            f([byte % 2 for byte in os.urandom(f.bits)])


def test_counters_caches_and_optimisers_without_a_seed_may_resume(tmp_path):
    function, logging = Counting(), Logging()
    pool = gw.Pool.from_function(function, 30)
    first = job([logging, Unseeded()], pool, tmp_path, repeats=3)
    assert job([logging, Unseeded()], pool, tmp_path, repeats=3).summary["regret"] == first.summary["regret"]
    assert len(logging.log) == 30
    job([Logging(), Unseeded()], gw.Pool.from_function(Counting(), 30), tmp_path, repeats=4)
    function.weight = 1.0
    with pytest.raises(gw.InputError, match=r"self\.weight has changed"):
        job([logging], pool, tmp_path, repeats=3)


def test_another_python_goes_by_replay(tmp_path, hide, monkeypatch):
    hide(0.02)
    job(Opaque(), folder=tmp_path)
    monkeypatch.setattr(sys.implementation, "cache_tag", "another")
    monkeypatch.setattr(identity, "reached", lambda thing, items=False: {"Opaque.step": "other"})
    job(Opaque(), folder=tmp_path)
    hide(0.05)
    with pytest.raises(gw.InputError, match="differently"):
        job(Opaque(), folder=tmp_path)


def test_digests_end_on_cycles_and_great_depths():
    class Holder:
        pass

    ring, holder = [], Holder()
    ring.append(ring)
    holder.own, holder.ring, holder.endless, holder.lock = holder, ring, itertools.count(), threading.Lock()
    holder.deep = bottom = []
    for _ in range(20_000):
        holder.deep = [holder.deep]
    before = reached(holder)
    bottom.append(1)
    assert [name for name, digest in reached(holder).items() if before[name] != digest] == ["self.deep"]


class Scribbling(RHC):
    def start(self, batch):
        Path("scratch").write_text(str(time.time()))
        Path("scratch").read_text()
        return super().start(batch)


def test_a_scratch_file_and_a_method_that_nobody_calls_do_not_count(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = job(Scribbling()).summary
    monkeypatch.setattr(Scribbling, "plot", lambda self: print(self), raising=False)
    Path("scratch").write_text("other")
    assert job(Scribbling()).summary == first


class Looking(RHC):
    def start(self, batch):
        list(Path("stages").glob("*" + ".txt"))
        with contextlib.suppress(FileNotFoundError):
            Path("over" + "ride").read_text()
        return super().start(batch)


@pytest.mark.parametrize("name", ["stages/2.txt", "override"])
def test_a_file_that_was_looked_for_counts_once_it_is_there(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("stages").mkdir()
    job(Looking()), job(Looking())
    Path(name).write_text("1")
    with pytest.raises(gw.InputError, match="the file"):
        job(Looking())


class Reading(RHC):
    def start(self, batch):
        with contextlib.suppress(FileNotFoundError):
            Path("da" + "ta").read_text()
        if not (cache := Path("ca" + "che")).exists():
            cache.write_text("2")
        cache.read_text()
        return super().start(batch)


def test_a_lost_file_counts_unless_the_code_makes_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").write_text("1"), Path("cache").write_text("2")
    first = job(Reading()).summary
    Path("cache").unlink()
    assert job(Reading()).summary == first
    Path("data").unlink()
    with pytest.raises(gw.InputError, match="the file data is gone"):
        job(Reading())


def test_the_command_line_counts_for_code_that_reads_it(monkeypatch):
    def reading():
        return sys.argv

    before = reached(reading), reached(hidden)
    monkeypatch.setattr(sys, "argv", ["script", "--rate=2"])
    assert reached(reading) != before[0] and reached(hidden) == before[1]


class Move:
    size = 1


class Kick(Move):
    size = 2


@pytest.mark.parametrize("kind", ["sparse", "generator", "subclass", "variable"])
def test_a_change_behind_a_library_counts(tmp_path, monkeypatch, kind):
    def algorithm(value):
        matrix = scipy.sparse.coo_array(([value, 1], ([1, 0], [1, 0])))
        chance, is_late = np.random.default_rng(value), False
        monkeypatch.setattr(Kick, "size", value if kind == "subclass" else 2)
        monkeypatch.setenv("OWN_KICK", str(value))
        reads = {
            "sparse": lambda: matrix.count_nonzero(),
            "generator": lambda: chance.random(),
            "subclass": lambda: is_late and Move.__subclasses__()[0].size,
            "variable": lambda: is_late and os.path.expandvars("$OWN_KICK"),
        }[kind]

        class Reader(RHC):
            def start(self, batch):
                reads()
                return super().start(batch)

        return Reader()

    job(first := algorithm(5), folder=tmp_path), job(first, folder=tmp_path), job(algorithm(5), folder=tmp_path)
    with pytest.raises(gw.InputError, match="changed"):
        job(algorithm(6), folder=tmp_path)
