import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest

import gpu_walsh as gw
from gpu_walsh.algorithms import P3, RHC, VGA, Random
from gpu_walsh.problems import NK
from gpu_walsh.reports import progress


@pytest.mark.slow
def test_python_and_the_command_give_one_summary(command):
    report = gw.compare({"p3": P3(), "vga": VGA()}, NK(bits=20), functions=30, budget=1e3)
    assert not list(Path().iterdir())
    done = command("experiment=compare problem=nk problem.bits=20 algorithms=[p3,vga] functions=30 budget=1e3", to="o")
    assert report.summary == done.summary and str(report).rpartition("The full report")[0].split() == done.out.split()
    main = gw.characterize([VGA(), Random()], functions=100, folder="both", figures=False)
    again = command("algorithms=[vga,random] functions=100", to="both")
    assert main.summary == again.summary and "200 were in the folder already" in again.err


def test_the_runs_are_the_columns_of_the_csv(tmp_path):
    report = gw.compare([VGA(), RHC()], NK(bits=20), functions=12, repeats=2, budget=500)
    report.save(tmp_path / "paper", export=["csv", "latex"], figures=False)
    pandas.testing.assert_frame_equal(pandas.DataFrame(report.runs), pandas.read_csv(tmp_path / "paper/runs.csv"))
    assert (
        gw.analyze(tmp_path / "paper/runs.csv").summary["win_rate"][0]["wins"] == report.summary["win_rate"][0]["wins"]
    )


def test_saving_replaces_the_last_report_and_nothing_else(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/mine.png").write_text("mine")
    first, second = (gw.characterize(Random(), functions=count, generations=1) for count in (5, 6))
    first.save(tmp_path, export="latex")
    second.save(tmp_path, figures=False)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]
    assert not (tmp_path / "tables.tex").exists() and "6 functions" in (tmp_path / "report.txt").read_text()
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(gw.InputError, match=r"already holds runs\.csv"):
        first.save(tmp_path, export="csv")
    assert "6 functions" in (tmp_path / "report.txt").read_text()


def test_a_slice_of_a_pool_gives_the_runs_of_gw_run():
    pool = NK(bits=20).pool(9)[[7, 2, 5]]
    best = gw.characterize(VGA(), pool, generations=3).runs["best"]
    assert best.tolist() == [gw.run(VGA(), pool[i], 200).best[0] for i in range(3)]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ([[VGA(), VGA(mutation=0.1)]], {}, "Name each"),
        ([[VGA]], {}, "not its class"),
        ([["vga"]], {}, "not an algorithm"),
        ([VGA(), NK], {}, "not its class"),
        ([VGA(), "nk"], {}, "a Pool or a generator"),
        ([VGA()], {"export": "csv"}, "needs a folder"),
        ([VGA(), NK(bits=9).pool(3)], {"functions": 4}, "from 1 to 3"),
    ],
)
def test_bad_arguments(arguments, keywords, message):
    with pytest.raises(gw.InputError, match=message):
        gw.compare(*arguments, **keywords)


def test_a_used_pool_pickles_and_its_optima_serve_repeats():
    pool = NK(bits=12).pool(4)
    runs = gw.run(VGA(), pool, 2000, repeats=3)
    assert np.array_equal(gw.run(VGA(), pickle.loads(pickle.dumps(pool)), 2000, repeats=3).value, runs.value)
    assert np.array_equal(runs.first_hit(pool.optimum), runs.first_hit(np.repeat(pool.optimum, 3)))


@pytest.mark.slow
@pytest.mark.parametrize("where", ["force_jupyter", "force_terminal", None])
def test_progress_shows_only_where_somebody_watches(monkeypatch, capsys, where):
    console = progress.plain_console
    monkeypatch.setattr(
        progress, "plain_console", lambda **options: console(**options, **{where: True} if where else {})
    )
    report = gw.characterize({"<b>": Random()}, functions=5, generations=1)
    assert ("100%  5 runs" in "".join(capsys.readouterr())) == bool(where)
    assert "&lt;b&gt;" in report._repr_html_() and "<b>" not in report._repr_html_()


@pytest.mark.slow
def test_a_job_needs_no_hydra(tmp_path):
    code = (
        "import sys, gpu_walsh as gw; from gpu_walsh.algorithms import VGA; gw.compare(VGA(), functions=3, budget=99)"
    )
    done = subprocess.run([sys.executable, "-c", f"{code}; print(*sys.modules)"], capture_output=True, text=True)
    assert "gpu_walsh.jobs" in done.stdout and not {"hydra", "omegaconf", "pandas"} & set(done.stdout.split())
