"""Every file and row is read or named, and logs are checked against themselves."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import CASES

import gpu_walsh as gw
from gpu_walsh.formats.ioh.reader import read_ioh


@pytest.mark.parametrize(
    "case",
    [
        *("02_direction_text", "02_direction_key_case", "03_only_zips", "04_interrupted", "05_old_info"),
        *("08_attribute_y", "08_backslash", "08_nan_attribute"),
    ],
)
def test_two_runs_however_they_were_logged(case):
    (dataset,) = read_ioh([CASES / case]).datasets
    (runs,) = dataset.traces.values()
    assert dataset.maximize and runs.best.tolist() == [10, 8] and runs.last_improvement.tolist() == [40, 30]
    assert runs.spent.tolist() == ([100, 100] if "old" in case else [40, 100])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("02_direction_contradicted", "said to be minimised, but its rows and best values are maximised"),
        ("08_quote", "line 1: not valid JSON at column 145.*quote"),
        ("09_runs_swapped", "run 1 disagrees with its .json"),
        ("11_nul.csv", "line 3: it holds NUL bytes"),
    ],
)
def test_a_contradiction_is_refused_with_its_true_cause(case, message):
    with pytest.raises(gw.InputError, match=message) as refusal:
        gw.analyze(CASES / case)
    assert "cut off" not in str(refusal.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("03_zip_dropped", "Read 4 runs of 2 algorithms (ea and rls) on 1 problem"),
        ("03_info_dropped", "Read 4 runs of 2 algorithms (ea and rls) on 1 problem"),
        ("04_interrupted", "run 3, which IOHprofiler_f1_Toy.json does not list"),
        ("06_shards", "Against rls it won on 6 instances and lost on 0"),
        ("07_minus_inf", "On one instance, ea has a mean best value of 10."),
        ("17_hash_names.csv", "Read 40 runs"),
    ],
)
def test_nothing_vanishes(command, case, words):
    done = command(f"experiment=analyze input={CASES / case}", figures=True)
    assert done.status == 0 and words in done.text


def test_the_json_keeps_what_the_dat_rounds_away():
    runs = gw.analyze(CASES / "10_tiny").runs
    assert runs["best"].tolist() == [1e-12, 3e-12] and runs["solved"].tolist() == [True, False]


def test_a_run_that_found_nothing_feasible_still_counts(tmp_path):
    shutil.copytree(CASES / "03_zip_dropped/ea", tmp_path / "ea")
    shutil.copytree(CASES / "07_minus_inf", tmp_path / "lost")
    next(tmp_path.glob("lost/*/*.dat")).write_text("evaluations raw_y\n1 -inf\n40 nan\n")
    listing = next(tmp_path.glob("lost/*.json"))
    listing.write_text(
        listing.read_text().replace('"ea"', '"lost"').replace('"evals": 40, "y": 10', '"evals": 1, "y": -inf')
    )
    report = gw.analyze(tmp_path, folder=tmp_path / ".out")
    assert report.runs["best"].tolist() == [10, 8, -np.inf] and "nan" not in str(report).lower()


def test_a_bad_log_is_named_below_the_verdict_on_the_rest(command):
    shutil.copytree(CASES / "06_shards", "logs")
    shutil.copytree(CASES / "09_runs_swapped", "logs/bad")
    shutil.make_archive("logs/again", "zip", "logs/rls")
    Path("logs/broken.zip").write_text("no zip")
    Path("logs/notes.txt").write_text("mine")
    Path("logs/rls/stray.dat").write_text("evaluations raw_y\n1 1\n")
    done = command("experiment=analyze input=logs", to="o")
    above = done.full.partition("The runs")[0].replace(" ", "")
    assert (
        done.status == 0
        and "Left out: " in done.text
        and "Read 12 runs" in done.full
        and len(done.summary["left_out"]) == 3
    )
    assert all(words in above for words in ("disagrees", "broken.zip", "stray.dat", "notes.txt", "countedonce"))


def test_job_folders_that_describe_other_settings_stay_apart(tmp_path):
    shutil.copytree(CASES / "06_shards", tmp_path, dirs_exist_ok=True)
    listing = tmp_path / "ea-0/IOHprofiler_f1_Toy.json"
    listing.write_text(listing.read_text().replace('"info": ""', '"info": "rate 2"'))
    assert len(read_ioh([tmp_path]).datasets[0].labels) == 7


def test_the_logs_of_2019(shared_data, tmp_path):
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as archive:
        for path in (shared_data / "ioh_old").rglob("*"):
            archive.write(path, path.relative_to(shared_data))
        archive.writestr("__MACOSX/ioh_old/RLS/._IOHprofiler_f19.info", b"\0\5")
    for source in (shared_data / "ioh_old", tmp_path):
        found = read_ioh([source])
        bests = [dataset.traces[name].best for name in ("RLS", "self_GA") for dataset in found.datasets]
        assert [len(each) for each in bests] == [25] * 4 and not found.left_out
        assert [x for each in bests for x in (each.max(), each.mean())] == pytest.approx(
            [32, 25.6, 172, 162.56, 32, 31.04, 192, 182.88]
        )


def test_transformed_instances_from_the_ioh_package(tmp_path):
    ioh, rng = pytest.importorskip("ioh"), np.random.default_rng(0)
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="logs", algorithm_name=r"(1+\beta) EA")
    for instance in (1, 2, 51):
        problem = ioh.get_problem("NKLandscapes", instance, 16, ioh.ProblemClass.PBO)
        problem.attach_logger(logger)
        problem(rng.integers(0, 2, (30, 16)).tolist())
        problem.reset()
    logger.close()
    found = read_ioh([tmp_path])
    assert not found.left_out and [len(runs) for runs in found.datasets[0].traces.values()] == [3]


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns", ["columns={algorithm:solver,best:fitness}", "columns.algorithm=Solver columns.best=fitness"]
)
def test_a_user_names_their_own_columns(command, columns):
    done = command(f"experiment=analyze input={CASES}/12_own_columns.csv target=1 {columns}", to="o")
    assert [(entry["algorithm"], entry["ert"]) for entry in done.summary["effort"]] == [("ga", 50), ("hc", 90)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "no column algorithm, solved. Say which of yours it is"),
        ({"columns": {"algorithm": "solvr", "best": "fitness"}, "target": 1}, "no column solvr"),
        ({"columns": {"solver": "algorithm"}}, "columns has no key solver"),
        ({"columns": {"algorithm": "solver", "best": "fitness"}, "target": 0.9}, "Add maximize=true"),
    ],
)
def test_what_a_table_leaves_open_is_asked(keywords, message):
    with pytest.raises(gw.InputError, match=message):
        gw.analyze(CASES / "12_own_columns.csv", **keywords)


def test_the_results_of_p3s_authors(shared_data):
    columns = {"algorithm": "solver", "best": "fitness", "dimension": "length"}
    efforts = gw.analyze(shared_data / "p3_complete_excerpt.csv", columns=columns, target=1).summary["effort"]
    (own,) = (e for e in efforts if (e["problem"], e["algorithm"]) == ("MAXSAT, dimension 70", "P3"))
    assert (own["median"], own["mean"]) == pytest.approx((42_663, 152_447.22))


def test_a_comment_in_a_table_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("algorithm,instance,evaluations,solved\n# second batch, by night\n#a,1,5,1\n")
    report = gw.analyze(tmp_path / "t.csv")
    assert report.runs["algorithm"].tolist() == ["#a"] and "taken for comments: 2" in str(report)


@pytest.mark.slow
def test_problem_files_are_read_or_named(command):
    shutil.copytree(CASES / "15_folder_with_note", "p")
    line = "experiment=compare problem=files problem.path=p algorithms=[rhc] budget=50"
    done = command(line, to="a")
    assert done.summary["problems"][0]["optima"] == {"exact": 1} and "no problem files: descr" in done.text
    for number, name in enumerate(["sources-1.cnf", "license_plates.cnf", os.fsdecode(b"caf\xe9.cnf")]):
        Path("p", name).write_text(f"p cnf {number + 3} 1\n1 0\n")
    Path("p/LICENSE").write_text("bits 3")
    os.system("gzip -k p/a.cnf")
    done = command(line, "export=[csv,ioh,latex]", to="b", figures=True)
    assert done.summary["problems"][0]["instances"] == 4 and "copies of other files: a.cnf.gz" in done.text
    assert "caf\\udce9.cnf" in Path("b/runs.csv").read_text()
