"""A folder makes only the runs that it lacks, never scores stale ones, and opens what earlier releases stored."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import DATA, contents, finish, records, spawn

BASE = "experiment=compare problem=nk problem.bits=20 budget=600 pilots=1"


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_sweep_grows(command):
    line = f"-m {BASE} algorithms=[vga] algorithms.vga.mutation=0.01,0.1"
    command(line, "functions=5", to="s")
    assert command(line, "functions=9", to="s").summary == command(line, "functions=9", to="fresh").summary


@pytest.mark.slow
def test_folders_of_one_problem_get_the_full_report(command):
    whole = command(BASE, "algorithms=[vga,rhc]", "functions=12", to="whole").summary
    command(BASE, "algorithms=[vga]", "functions=12", to="a")
    command(BASE, "algorithms=[rhc]", "functions=12", to="b")
    merged = command("experiment=analyze input=[a,b]", to="m").summary
    assert {name: merged[name] for name in whole} == whole and len(merged["settings"]) == 2
    command(BASE, "algorithms=[vga]", "algorithms.vga.mutation=0.2", "functions=20", to="c")
    efforts = command("experiment=analyze input=[a,c]", to="n").summary["effort"]
    assert [(e["algorithm"], e["runs"]) for e in efforts] == [("vga mutation=0.005", 12), ("vga mutation=0.2", 20)]


@pytest.mark.slow
@pytest.mark.parametrize("writes", range(7))
def test_a_stop_after_any_write_loses_nothing(command, monkeypatch, writes):
    command(BASE, "algorithms=[vga,rhc]", "functions=5", to="o")
    line, replace, left = f"{BASE} algorithms=[vga,rhc,cga] functions=8", Path.replace, iter(range(writes))

    def then_fail(draft, path):
        replace(draft, path)
        if next(left, None) is None:
            raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", then_fail)
        assert command(line, to="o").status == 1
    assert command("experiment=analyze input=o", to="read").summary["effort"][-1]["runs"] in (5, 8)
    assert command(line, to="o").summary == command(line, to="fresh").summary and records("o") == records("fresh")


def test_a_folder_of_format_1_opens_whole(command):
    assert command("experiment=analyze export=csv", f"input='{DATA / 'format1'}'", to="o").summary["deadline"]
    bests = {"rhc": [1.8, 1.8, 1.6, 1.6], "vga": [1.8, 1.6, 1.6, 1.8]}
    expected = [f"{name},{i},0,150,False,{best},2.0" for name in bests for i, best in enumerate(bests[name])]
    assert Path("o/runs.csv").read_text().splitlines()[1:] == expected


@pytest.mark.slow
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
    assert all(records("o")[label] == records("fresh")[label] for label in ("cga", "rhc", "vga"))
    longer = f"{line} functions=7 budget=400"
    assert command(longer, to="o").summary == command(longer, to="longer").summary


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_sweep_of_format_1_opens_and_grows(command):
    shutil.copytree(DATA / "format1_more/sweep", "s")
    old = json.loads(Path("s/summary.json").read_text())["settings"]
    new = command("experiment=analyze input=s", to="o").summary["settings"]
    assert [(each["parameters"], each["regret"]) for each in new] == [(e["parameters"], e["regret"]) for e in old]
    line = "-m problem=nk problem.bits=12 algorithms=[vga] functions=5 generations=2 algorithms.vga.mutation=0.01,0.2"
    assert command(line, to="s").summary["settings"] == command(line, to="fresh").summary["settings"]
