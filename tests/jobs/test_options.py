"""Every argument is used or refused, from Python and from the command alike."""

import inspect
from pathlib import Path

import pytest
from helpers import contents

import gpu_walsh as gw
from gpu_walsh.algorithms import DSMGA2, RHC, TGA, VGA
from gpu_walsh.options import GROUPS, Kind
from gpu_walsh.problems import NK, LeadingOnes, OneMax

KEYS = {name: key for group in GROUPS for name, key in group.keys().items()}


@pytest.mark.parametrize("kind", Kind)
def test_each_public_function_names_the_keys_that_are_declared_for_it(kind):
    named = inspect.signature(getattr(gw, kind)).parameters.keys() - {"algorithms", "problem"}
    only_the_commands = {Kind.SCALE: {"generations"}}.get(kind, set())
    assert named == {name for name, key in KEYS.items() if kind in key.kinds} - only_the_commands


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("problem=trap suite=linkage", "not both"),
        ("problem.bits=20 suite=linkage", "not both"),
        ("experiment=compare generations=2 budget=5000", "one length"),
        ("experiment=compare generations=[2,3]", "one length"),
        ("generations=[2,500] budget=5000", "beyond budget"),
        ("cap=30", "cap is for functions=auto"),
        ("margin=0.1", "margin is for functions=auto"),
        ("experiment=compare functions=auto pilots=1", "no pilot"),
        ("experiment=tune algorithms=[vga] space={mutation:[0.1,0.2]} shards=2", "does not use shards"),
        ("experiment=scale problem=trap sizes=[5,10] problem.bits=20", "from sizes"),
        ("experiment=analyze input=. seed=3", "does not use seed"),
        ("experiment=analyze input=. algorithms=[vga]", "Leave algorithms"),
        ("launcher=joblib", "A launcher is for"),
        ("shards=2 export=csv", "A shard writes no report"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(command, line, message):
    done = command(line, to="o")
    assert done.status == 1 and message in done.err and not Path("o").exists()


def test_auto_on_a_fixed_pool_refuses_repeats():
    with pytest.raises(gw.InputError, match="chooses the repeats"):
        gw.compare([RHC(), VGA()], OneMax(9).pool(2), functions="auto", repeats=3)


def test_a_suite_saves_its_terms_and_an_analysis_says_that_it_cannot(tmp_path):
    report = gw.compare(RHC(), suite={"a": NK(bits=8), "b": NK(bits=9)}, functions=2, budget=20)
    report.save(tmp_path, export=["terms", "csv"], figures=False)
    assert [gw.read_pool(path).bits.tolist() for path in sorted(tmp_path.glob("terms/*"))] == [[8, 8], [9, 9]]
    with pytest.raises(gw.InputError, match="an analysis does not have"):
        gw.analyze(tmp_path / "runs.csv").save(tmp_path / "again", export="terms")


def test_dsmga2s_population_can_be_tuned(tmp_path):
    report = gw.tune(
        DSMGA2(), NK(bits=16), space={"population": [4, 40]}, settings=4, functions=5, budget=300, folder=tmp_path
    )
    assert 4 <= report.summary["tuning"][0]["parameters"]["population"] <= 40


def scaling(folder, problem=OneMax, **keys):
    return gw.scale(RHC(), problem(), **{"sizes": [10, 20], "functions": 4} | keys, folder=folder, figures=False)


def racing(folder, algorithm=VGA, bits=12, **keys):
    usual = {"space": {"mutation": [1e-3, 0.3]}, "settings": 4, "functions": 4, "budget": 120}
    return gw.tune(algorithm(), NK(bits=bits), **usual | keys, folder=folder, figures=False)


def ranking(folder, names="ab", job=gw.compare, **keys):
    return job(
        RHC(),
        suite={name: OneMax(9 + (ord(name) - 97) % 25) for name in names},
        functions=2,
        budget=30,
        folder=folder,
        figures=False,
        **keys,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "change"),
    [
        *((scaling, each) for each in ({"problem": LeadingOnes}, {"seed": 3, "sizes": [30, 40]}, {"target": 8})),
        *((racing, each) for each in ({"algorithm": TGA}, {"bits": 13}, {"seed": 1}, {"budget": 200}, {"settings": 8})),
        (racing, {"space": {"crossover": [0.1, 0.9]}}),
        *(
            (ranking, each)
            for each in ({"names": "cd"}, {"names": "zb"}, {"names": "ca", "seed": 1}, {"job": gw.characterize})
        ),
    ],
)
def test_a_studys_folder_refuses_another_study(tmp_path, study, change):
    study(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(gw.InputError, match="holds a different experiment"):
        study(tmp_path, **change)
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_an_analysis_reports_all_that_a_study_holds(tmp_path):
    scaling(tmp_path / "s", sizes=[20, 40]), scaling(tmp_path / "s", sizes=[10, 30])
    assert gw.analyze(tmp_path / "s").summary == scaling(None, sizes=[10, 20, 30, 40]).summary
    ranking(tmp_path / "r", "ab"), ranking(tmp_path / "r", "bc")
    assert sorted(each["problem"] for each in gw.analyze(tmp_path / "r").summary["problems"]) == ["a", "b", "c"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "launcher"),
    [
        ("experiment=scale problem=trap sizes=[10,15] algorithms=[dsmga2] functions=3", "launcher=joblib"),
        ("suite=linkage sizes=[25] algorithms=[rhc,vga] functions=3 budget=99", "-m hydra/launcher=submitit_local"),
    ],
)
def test_a_launcher_gives_a_study_the_same_result(command, line, launcher):
    spread = command(f"{line} {launcher}", to="spread")
    assert spread.summary == command(line, to="alone").summary and "were in the folder already" in spread.err


def test_a_label_means_one_algorithm_at_all_sizes(tmp_path):
    gw.scale({"x": VGA()}, OneMax(), sizes=[4, 6], functions=3, folder=tmp_path, figures=False)
    for other in (RHC(), VGA(population=9)):
        with pytest.raises(gw.InputError, match="not those of x"):
            gw.scale({"x": other}, OneMax(), sizes=[8, 10], functions=3, folder=tmp_path, figures=False)


@pytest.mark.slow
@pytest.mark.parametrize("own", ["", "-m seed=1,2"])
def test_a_launcher_leaves_a_users_results_of_the_same_name(command, own):
    line = "experiment=scale problem=onemax sizes=[4,6] algorithms=[rhc] functions=3"
    command(line, to="study")
    command(f"{own} algorithms=[rhc] functions=3 budget=9", to="study/launched")
    before = contents("study/launched")
    assert "already holds launched" in command(f"{line} sizes=[4,6,8] launcher=joblib", to="study").err
    assert before and contents("study/launched") == before
