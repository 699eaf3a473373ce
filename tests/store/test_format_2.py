"""Folders that 0.3.0 wrote open whole, resume and grow."""

import shutil

import pytest
from helpers import DATA, contents

NK = "problem=nk problem.bits=12"
COMMANDS = {
    "characterize": (f"{NK} algorithms=[vga,annealing] functions=6 generations=[1,3]", "functions=8 generations=[2,5]"),
    "compare": (
        "experiment=compare problem=trap problem.bits=10 algorithms=[rhc,restarts,annealing] functions=5 budget=150",
        "repeats=2 budget=400",
    ),
    "auto": (f"{NK} algorithms=[vga,random] functions=auto cap=30 generations=2", "cap=60 generations=1"),
    "suite": ("experiment=compare suite=linkage sizes=[25] algorithms=[rhc,vga] functions=3 budget=150", "budget=300"),
    "scale": (
        "experiment=scale problem=onemax sizes=[8,12] algorithms=[rhc] functions=4 budget=500",
        "sizes=[8,12,16]",
    ),
    "tune": (
        f"experiment=tune {NK} algorithms=[vga] space={{mutation:[0.001,0.3]}} settings=4 functions=6 budget=150",
        "functions=9",
    ),
    "sweep": (f"-m {NK} algorithms=[vga] algorithms.vga.mutation=0.01,0.2", "functions=7 generations=4"),
    "shards": (f"-m experiment=compare {NK} algorithms=[vga] shards=2 shard=0,1", "functions=9 budget=300"),
}
FIRST = {"sweep": "functions=5 generations=2", "shards": "functions=6 budget=150"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", COMMANDS)
def test_each_kind_opens_resumes_and_grows(command, kind):
    shutil.copytree(DATA / "format2" / kind, "o")
    (line, more), old = COMMANDS[kind], {path: text for path, text in contents("o").items() if path.suffix == ".npz"}
    fresh = command(line, *FIRST.get(kind, "").split(), to="fresh").summary
    assert fresh and command("experiment=analyze input=o", to="read").summary == fresh
    assert command(line, *FIRST.get(kind, "").split(), to="o").summary == fresh
    assert {path: text for path, text in contents("o").items() if path.suffix == ".npz"} == old
    grown = command(f"{line} {more}", to="o").summary
    assert grown == command(f"{line} {more}", to="larger").summary != fresh and old.items() <= contents("o").items()


@pytest.mark.slow
def test_an_unfinished_folder_resumes(command):
    shutil.copytree(DATA / "format2/unfinished", "o")
    assert "has not finished" in command("experiment=analyze input=o").err
    line = "problem=nk problem.bits=40 algorithms=[vga] functions=6 budget=3000 generations=null"
    resumed = command(line, to="o")
    assert "(4 were in" in resumed.err and resumed.summary == command(line, to="fresh").summary
    assert command("experiment=analyze input=o", to="read").summary == resumed.summary


@pytest.mark.slow
def test_sizes_that_it_no_longer_listed_are_found(command):
    read = command("experiment=analyze", f"input='{DATA / 'format2/hidden_sizes'}'", to="read").summary
    assert read == command(COMMANDS["scale"][0], "sizes=[8,12,16,20]", to="fresh").summary
