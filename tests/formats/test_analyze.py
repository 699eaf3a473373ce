import csv
import json
import random
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import numbers

from gpu_walsh import InputError
from gpu_walsh.formats.ioh.reader import read_ioh
from gpu_walsh.formats.run_table import read_run_table

FROM_A_TABLE = ("effort", "win_rate", "give_up")
EXPERIMENT = (
    "experiment=compare problem=maxsat problem.bits=25 algorithms=[dsmga2,vga,rhc] "
    "algorithms.dsmga2.population=10 functions=30 budget=3000"
)
CLEAN = (
    "algorithm,instance,repeat,evaluations,solved,best\nGA,i1,0,100000,True,1.5\n"
    "GA,i2,0,250,False,0.25\nEA,i1,0,70,True,1.5\nEA,i2,0,300,True,2\n"
)


@pytest.mark.slow
@pytest.mark.parametrize("more", ["repeats=1", "repeats=3 pilots=0", "target=105 deadline=500 baseline=103"])
def test_exports_give_the_same_numbers_as_the_run(command, more):
    run = command(f"{EXPERIMENT} {more} export=[csv,ioh]", to="run").summary
    assert run["deadline"] and run["problems"][0]["algorithms"][0]["converged"]
    asked = more.partition(" ")[2] * ("deadline" in more)
    everything = (*FROM_A_TABLE, "deadline", "deadline_pairs", "surface", "convergence", "disagreements")
    assert numbers(command(f"experiment=analyze input=run/ioh {asked}", to="ioh").summary, *everything) == numbers(
        run, *everything
    )

    header, *rows = Path("run/runs.csv").read_text().splitlines()
    assert header == "algorithm,instance,repeat,evaluations,solved,best,optimum,converged"
    random.Random(0).shuffle(rows)
    Path("shuffled.csv").write_text("\n".join([header, *rows]))
    for name in ("run/runs.csv", "shuffled.csv"):
        done = command(f"experiment=analyze input={name}", to=Path(name).stem)
        assert numbers(done.summary, *FROM_A_TABLE) == numbers(run, *FROM_A_TABLE)
        assert "Read " in done.text and "Skipped deadline and baseline" in done.full


def contents(tmp_path, text):
    (tmp_path / "runs.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    (dataset,) = read_run_table(tmp_path / "runs.csv").datasets
    return {
        label: (dataset.instances.name[t.instance].tolist(), t.evaluations.tolist(), t.solved.tolist(), t.best.tolist())
        for label, t in dataset.tables.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "My runs, March;;\n\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("algorithm,instance", " Algorithm ,INSTANCE").replace("repeat", "Run").replace("GA,", "GA , "),
        "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
        CLEAN.replace("100000", "1e5")
        .replace("250", "250.0")
        .replace("True", "TRUE", 1)
        .replace("True", "yes", 1)
        .replace("True", "1"),
        CLEAN.replace("GA,i2", "ga,i2").replace("EA,i1", "EA,i1."),
        CLEAN.replace("100000", '"100,000"').replace("1.5", '"1,5"'),
        CLEAN.replace("\n", ",,\n\n,,,,,,,\n"),
        CLEAN.replace("EA,i1", CLEAN.splitlines()[0] + "\nEA,i1"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert contents(tmp_path, text) == {
        "EA": (["i1", "i2"], [70, 300], [True, True], [1.5, 2]),
        "GA": (["i1", "i2"], [100_000, 250], [True, False], [1.5, 0.25]),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + CLEAN.replace("solved", "ok"), "line 2: there is no column solved"),
        (CLEAN.replace("250", "-250"), "line 3: evaluations '-250' must be a whole number"),
        (CLEAN.replace("250", ""), "line 3: evaluations '' must be"),
        (CLEAN.replace("False", "maybe"), "line 3: solved 'maybe' must be true or false"),
        (CLEAN + "\nGA,i1,0,5,True,1\n", "line 7: this run is a duplicate of the one on line 2"),
        (CLEAN[:-9], "line 5: the row has 4 cells"),
        (CLEAN.replace("1.5", "1,5"), "line 2: the row has 7 cells"),
        (CLEAN.replace(",", ";").replace("100000", "100.000"), "line 2: .*thousands separator"),
        (CLEAN.replace("EA,i2", ",i2"), "line 5: algorithm is empty"),
        (CLEAN.splitlines()[0], "no runs"),
        ("", "no column"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"runs.csv.*{message}"):
        contents(tmp_path, text)


def test_problems_and_dimensions_are_never_pooled(command):
    rows = [f"{a},1,{d},{10 * d + (a == 'B')},1" for a in "AB" for d in (5, 10)]
    Path("t.csv").write_text("\n".join(["algorithm,instance,dimension,evaluations,solved", *rows]))
    summary = command("experiment=analyze input=t.csv", to="o").summary
    assert [(e["problem"], e["mean"]) for e in summary["effort"] if e["algorithm"] == "A"] == [
        ("dimension 5", 50),
        ("dimension 10", 100),
    ]


def test_the_report_says_when_the_mean_and_a_use_case_disagree(command):
    rows = [f"steady,{i},100,1\nerratic,{i},{10 if i % 10 else 5000},1" for i in range(100)]
    Path("t.csv").write_text("\n".join(["algorithm,instance,evaluations,solved", *rows]))
    done = command("experiment=analyze input=t.csv deadline=50", to="o")
    assert "The mean and the win rate disagree: the first favours steady, the second erratic." in done.full
    assert (
        "erratic beats steady (p < 0.001). By ERT, however, steady" in done.text
        and "giving up at 10 erratic" in done.text
    )
    assert [entry["probability"] for entry in done.summary["deadline"]] == [0.9, 0]


@pytest.mark.slow
def test_names_stay_text_in_every_output(command):
    names = ["[red]x", "=1+1", "a_b$", "$\\frac$", "_x\x1b[2J"]
    rows = [f"{name},@{i},{i + len(name)},1" for name in names for i in range(5)]
    Path("t.csv").write_text("\n".join(["algorithm,instance,evaluations,solved", *rows]))
    done = command("experiment=analyze input=t.csv export=[csv,latex]", to="o", figures=True)
    assert done.status == 0 and all(name in done.out for name in names[:4]) and "\x1b" not in done.out
    cells = [cell for row in csv.reader(Path("o/runs.csv").read_text().splitlines()) for cell in row]
    assert "'=1+1" in cells and not any(cell.startswith(("=", "@")) for cell in cells)
    latex = Path("o/tables.tex").read_text()
    assert r"a\_b\$" in latex and "{[}red{]}x" in latex and r"\frac" not in latex
    again = command("experiment=analyze input=o/runs.csv", to="again").summary
    assert [entry["algorithm"] for entry in again["effort"]] == sorted(names)


@pytest.mark.slow
def test_the_public_logs(command, shared_data):
    with zipfile.ZipFile("logs.zip", "w") as archive:
        for path in (shared_data / "ioh").rglob("*"):
            archive.write(path, path.relative_to(shared_data))
    shutil.copytree(shared_data / "ioh", "logs")
    summary = command("experiment=analyze input=logs", to="a").summary
    assert [problem["direction"] for problem in summary["problems"]] == ["maximize"] * 4
    assert {entry["algorithm"] for entry in summary["effort"]} == {"Designed Genetic Algorithm", "MMAS-0.1", "MMAS-1"}
    runs = json.loads(Path("logs/GA/IOHprofiler_f1_OneMax.json").read_text())["scenarios"][0]["runs"]
    assert summary["effort"][0]["mean"] == pytest.approx(np.mean([run["best"]["evals"] for run in runs]))
    assert command("experiment=analyze input=logs.zip", to="b").summary == summary
    assert command("experiment=analyze input=[logs/MMAS-1,logs/GA,logs/MMAS-0.1]", to="c").summary == summary


@pytest.fixture
def real_logs(tmp_path):
    """Written by the ioh package: two dimensions, two instances, three runs each. Returns each run's values."""
    ioh = pytest.importorskip("ioh")
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="logs", algorithm_name="guess", store_positions=True)
    rng, values = np.random.default_rng(0), {3: [], 5: []}
    for dimension, runs in values.items():
        for instance in (1, 2):
            problem = ioh.get_problem("Sphere", instance, dimension)
            problem.attach_logger(logger)
            for _ in range(3):
                runs.append([problem(rng.uniform(-5, 5, dimension)) - problem.optimum.y for _ in range(40)])
                problem.reset()
            problem.detach_logger()
    logger.close()
    return values


def test_logs_from_the_ioh_package(tmp_path, real_logs):
    datasets = read_ioh([tmp_path / "logs"]).datasets
    assert [dataset.title for dataset in datasets] == ["f1 Sphere, dimension 3", "f1 Sphere, dimension 5"]
    for dataset, values in zip(datasets, real_logs.values(), strict=True):
        runs = dataset.traces["guess"]
        assert not dataset.maximize and runs.instance.tolist() == [0, 0, 0, 1, 1, 1] and (runs.spent == 40).all()
        for evaluations in (1, 7, 40):
            assert runs.best_at(evaluations) == pytest.approx(
                np.min(np.array(values)[:, :evaluations], axis=1), abs=1e-6
            )


@pytest.mark.parametrize(("suffix", "keep"), [(".dat", 0.5), (".dat", 0.7), (".dat", 0), (".json", 0.5)])
def test_a_truncated_log_is_named_with_its_line(tmp_path, real_logs, suffix, keep):
    path = min((tmp_path / "logs").rglob(f"*{suffix}"))
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    try:
        found = read_ioh([tmp_path / "logs"])
        assert suffix == ".dat" and [dataset.title for dataset in found.datasets] == ["f1 Sphere, dimension 5"]
        (message,) = found.left_out
    except InputError as error:
        message = str(error)
    assert re.search(rf"{path.name}, line \d+: .*cut off", message)


def test_a_log_with_no_last_line_end_must_match_its_description(tmp_path):
    run = {"instance": 1, "evals": 2, "best": {"evals": 2, "y": 12.5}}
    description = {"function_id": 1, "function_name": "f", "maximization": False, "algorithm": {"name": "a"}}
    (tmp_path / "f.json").write_text(
        json.dumps(description | {"scenarios": [{"dimension": 2, "path": "f.dat", "runs": [run]}]})
    )
    (tmp_path / "f.dat").write_text("evaluations raw_y\n1 20\n2 12.5")
    assert read_ioh([tmp_path]).datasets[0].traces["a"].best == 12.5
    (tmp_path / "f.dat").write_text("evaluations raw_y\n1 20\n2 1")
    with pytest.raises(InputError, match=r"f\.dat, line 3: .*cut off"):
        read_ioh([tmp_path])


def test_names_that_differ_in_case_are_two_only_where_both_have_all_the_runs(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text(CLEAN.replace("EA", "ga"))
    assert read_run_table(path).datasets[0].labels == ["GA", "ga"]
    path.write_text(CLEAN.replace("GA,i2", "ga,i2"))
    assert read_run_table(path).datasets[0].labels == ["EA", "GA"]
    path.write_text(CLEAN + "ga,i2,0,250,False,0.25\n")
    with pytest.raises(InputError, match="duplicate"):
        read_run_table(path)
