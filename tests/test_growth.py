"""A folder makes only the runs that it lacks, never scores stale ones, and opens what earlier releases stored."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DATA, contents, finish, records, spawn

from gpu_walsh.store.records import Records

BASE = "experiment=compare problem=nk problem.bits=20 budget=600 pilots=1"


def test_an_experiment_grows_to_what_a_fresh_folder_gives(command):
    command(BASE, "algorithms=[vga]", "functions=10", to="o")
    steps = [("[vga,cga]", 10, 1, 20), ("[vga,cga]", 25, 1, 40), ("[vga,cga,sga]", 25, 3, 100)]
    for number, (algorithms, functions, repeats, kept) in enumerate(steps):
        line = f"{BASE} algorithms={algorithms} functions={functions} repeats={repeats}"
        grown = command(line, to="o")
        assert f"({kept} were in the folder already)" in grown.err
        assert grown.summary == command(line, to=f"fresh{number}").summary and records("o") == records(f"fresh{number}")
    fewer = f"{BASE} algorithms=[sga] functions=7"
    assert command(fewer, to="o").summary == command(fewer, to="few").summary and records("o") == records("fresh2")
    assert command("experiment=analyze input=o", to="all").summary == grown.summary


def test_other_questions_run_nothing(command):
    line = f"{BASE} algorithms=[vga,rhc] functions=10"
    command(line, to="o")
    asked = command(line, "total_budget=1e5", "deadline=300", "export=[csv,terms]", to="o")
    assert "(40 were in the folder already)" in asked.err and asked.summary["give_up"][0]["total_budget"] == 1e5
    assert Path("o/runs.csv").exists() and Path("o/terms/9.txt").exists()


def test_a_sweep_grows(command):
    line = f"-m {BASE} algorithms=[vga] algorithms.vga.mutation=0.01,0.1"
    command(line, "functions=5", to="s")
    assert command(line, "functions=9", to="s").summary == command(line, "functions=9", to="fresh").summary


def test_folders_of_one_problem_get_the_full_report(command):
    whole = command(BASE, "algorithms=[vga,rhc]", "functions=12", to="whole").summary
    command(BASE, "algorithms=[vga]", "functions=12", to="a")
    command(BASE, "algorithms=[rhc]", "functions=12", to="b")
    merged = command("experiment=analyze input=[a,b]", to="m").summary
    assert {name: merged[name] for name in whole} == whole and len(merged["settings"]) == 2
    command(BASE, "algorithms=[vga]", "algorithms.vga.mutation=0.2", "functions=20", to="c")
    efforts = command("experiment=analyze input=[a,c]", to="n").summary["effort"]
    assert [(e["algorithm"], e["runs"]) for e in efforts] == [("vga mutation=0.005", 12), ("vga mutation=0.2", 20)]


@pytest.mark.parametrize("step", ["save_joined", "remove_numbers", "give_numbers", "save_instances", "remove_parts"])
def test_a_stop_while_the_files_are_joined_loses_nothing(command, monkeypatch, step):
    command(BASE, "algorithms=[vga,rhc]", "functions=5", to="o")
    line, real = f"{BASE} algorithms=[vga,rhc,cga] functions=8", getattr(Records, step)

    def then_fail(self, *arguments):
        real(self, *arguments)
        if step != "give_numbers" or "cga" in self.manifest.algorithms:
            raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(Records, step, then_fail)
        assert command(line, to="o").status == 1
    assert "(48 were in the folder already)" in command(line, to="o").err
    command(line, to="fresh")
    assert records("o") == records("fresh")


OWN = {
    "mine.py": """
from dataclasses import dataclass
from gpu_walsh.algorithms import VGA
from gpu_walsh.problems import NK

@dataclass(frozen=True)
class Mine(VGA):
    def start(self, batch):
        from parts.deep import rate
        return super().start(batch)
""",
    "parts/deep.py": "from . import deeper\nrate = 1\n",
    "parts/deeper.py": "x = 1\n",
    "parts/__init__.py": "",
    "world.py": """
from dataclasses import dataclass
from gpu_walsh.problems import NK

@dataclass
class World(NK):
    def build(self, keys):
        return super().build(keys + int(open("data.txt").read()))
""",
    "data.txt": "1",
    "unrelated.py": "",
}


@pytest.mark.parametrize(
    ("edited", "key"),
    [
        ("mine.py", "algorithms.mine.source"),
        ("parts/deeper.py", "algorithms.mine.imports"),
        ("world.py", "problem.source"),
        ("data.txt", "problem.contents"),
        ("unrelated.py", None),
    ],
)
def test_an_edit_to_users_code_is_another_experiment(tmp_path, edited, key):
    for name, text in OWN.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    line = "problem=nk problem._target_=world.World algorithms=[] +algorithms.mine._target_=mine.Mine functions=2"
    line += " generations=1 figures=false hydra.run.dir=o"
    assert finish(spawn(line, tmp_path))[0] == 0
    (tmp_path / edited).write_text(OWN[edited] + "0")
    status, output = finish(spawn(line, tmp_path))
    assert (status, f"differs in {key})" in output) == ((1, True) if key else (0, False))


SCRIPT = """
import gpu_walsh as gw
from gpu_walsh import operators as ops

RATE = {rate}

def vary(batch, genomes):
    return ops.mutate(batch, genomes, RATE)

class Mine:
    def start(self, batch):
        return ops.evaluate(batch, ops.uniform(batch, 9))

    def step(self, batch, state):
        return ops.evaluate(batch, vary(batch, state.genomes))

print(gw.characterize(Mine(), functions={functions}, generations=1, folder="o", figures=False))
"""


def test_a_script_may_ask_for_more_but_not_change_its_algorithm(tmp_path):
    def run(**values):
        (tmp_path / "study.py").write_text(SCRIPT.format(**values))
        return subprocess.run([sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True)

    assert "3 functions" in run(rate=0.1, functions=3).stdout and "5 functions" in run(rate=0.1, functions=5).stdout
    assert "differs in algorithms.mine.source" in run(rate=0.2, functions=5).stderr


def test_a_folder_of_format_1_opens_whole(command):
    assert command("experiment=analyze export=csv", f"input='{DATA / 'format1'}'", to="o").summary["deadline"]
    bests = {"rhc": [1.8, 1.8, 1.6, 1.6], "vga": [1.8, 1.6, 1.6, 1.8]}
    expected = [f"{name},{i},0,150,False,{best},2.0" for name in bests for i, best in enumerate(bests[name])]
    assert Path("o/runs.csv").read_text().splitlines()[1:] == expected


@pytest.mark.parametrize(
    ("stored", "line", "kept"),
    [
        ("format1", "experiment=compare problem=trap problem.bits=10 budget=150 algorithms=[cga,rhc,vga]", 16),
        ("format1_more/unfinished", "problem=nk problem.bits=12 generations=2 algorithms=[cga,rhc,vga]", 6),
    ],
)
def test_a_folder_of_format_1_resumes_and_grows(command, stored, line, kept):
    shutil.copytree(DATA / stored, "o")
    before = contents("o")
    assert "differs in algorithms.vga" in command(line, "algorithms.vga.mutation=0.3", to="o").err
    assert contents("o") == before
    grown = command(line, "functions=6", to="o")
    assert f"({kept} were in the folder already)" in grown.err
    assert grown.summary == command(line, "functions=6", to="fresh").summary
    assert all(records("o")[f"runs-{number}.npz"] == records("fresh")[f"runs-{number}.npz"] for number in range(3))


@pytest.mark.parametrize(("change", "accepted"), [("", True), ("+algorithms.mine.crossover=0.5", False)])
def test_format_1_knows_a_users_own_classes(tmp_path, change, accepted):
    shutil.copytree(DATA / "format1_more", tmp_path, dirs_exist_ok=True)
    line = (
        "problem=trap problem.bits=10 problem._target_=own.MyTrap algorithms=[vga] +algorithms.mine._target_=own.Mine"
    )
    line += f" +algorithms.mine.mutation=0.1 functions=4 generations=2 figures=false hydra.run.dir=own {change}"
    status, output = finish(spawn(line, tmp_path))
    assert (status == 0, "6 were in the folder" in output, (tmp_path / "own/tables.tex").exists()) == (
        accepted,
        accepted,
        not accepted,
    )


def test_a_sweep_of_format_1_opens_and_grows(command):
    shutil.copytree(DATA / "format1_more/sweep", "s")
    old = json.loads(Path("s/summary.json").read_text())["settings"]
    new = command("experiment=analyze input=s", to="o").summary["settings"]
    assert [(each["parameters"], each["regret"]) for each in new] == [(e["parameters"], e["regret"]) for e in old]
    line = "-m problem=nk problem.bits=12 algorithms=[vga] functions=5 generations=2 algorithms.vga.mutation=0.01,0.2"
    assert command(line, to="s").summary["settings"] == command(line, to="fresh").summary["settings"]
