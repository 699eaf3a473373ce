"""Studies that are several experiments: a suite, a scaling study and a race."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from typing import Any

from gpu_walsh.analysis.analysis import SCALE, SUITE, TUNE, Analysis, Findings, overview
from gpu_walsh.analysis.tuning import DEFAULT, TUNED
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.experiments.experiment import CHARACTERIZE, COMPARE, Machine
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.experiments.populations import has_target, sized
from gpu_walsh.experiments.race import race
from gpu_walsh.experiments.space import checked_space
from gpu_walsh.experiments.trials import Trials, seed_for
from gpu_walsh.hashing import MAX_SEED
from gpu_walsh.jobs.findings import findings_of
from gpu_walsh.jobs.plan import Algorithms, Plan, labelled, plan
from gpu_walsh.jobs.suites import at_size, checked_sizes
from gpu_walsh.jobs.workplace import Folder, Workplace
from gpu_walsh.problems import PBO, Walsh
from gpu_walsh.problems.pool import Pool
from gpu_walsh.problems.problem import Fixed, Problem, as_problem, available
from gpu_walsh.reports.publish import publish
from gpu_walsh.reports.report import Report
from gpu_walsh.store.memo import Memo
from gpu_walsh.store.study_folder import StudyFolder, study_folder, title_of_part

_FUNCTIONS = 30
_PBO_BUDGET, _SCALE_BUDGET, _TUNE_BUDGET = 10**5, 10**7, 7550
_HELD_OUT, _SETTINGS, _MOST_SETTINGS = 500, 256, 10_000


def _plans(kind: str, algorithms: Algorithms, problems: Mapping[str, Problem], keys: dict[str, Any]) -> dict[str, Plan]:
    """Each problem has a seed of its own. With one seed, an algorithm's luck would be the same on all of them."""
    if keys.get("functions") == "auto" or keys.get("shards", 1) != 1:
        raise InputError("functions=auto and shards are for an experiment on one problem. Leave them out.")
    seed, chosen, plans = whole_number("seed", keys.get("seed", 0), 0, MAX_SEED), labelled(algorithms), {}
    for name, problem in problems.items():
        own = keys | {"seed": seed_for(seed, name), "pilots": keys.get("pilots") or 0}
        if isinstance(keys.get("functions"), int | float) and (most := available(problem)):
            own["functions"] = min(keys["functions"], most)
        if isinstance(problem, PBO) and kind == COMPARE and keys.get("budget") is None:
            own["budget"] = _PBO_BUDGET
        plans[name] = plan(kind, chosen, problem, **own, usual_functions=_FUNCTIONS)
    return plans


def _findings(
    plans: Mapping[str, Plan], place: Workplace, folder: StudyFolder | None, machine: Machine
) -> list[Findings]:
    found = []
    machine.allowance.seconds /= len(plans)
    for name, own in plans.items():
        part = replace(place, folder=folder.part(name) if folder else None, describe=lambda _: None)
        with part.held():
            found.append(findings_of(own, part, machine, title_of_part(name)))
    return found


def _report(
    kind: str, analysis: Analysis, plans: Mapping[str, Plan], place: Workplace, folder: StudyFolder | None, seed: int
) -> Report:
    left_out = dict.fromkeys(
        cause for own in plans.values() for cause in getattr(own.experiment.problem, "left_out", ())
    )
    analysis = replace(analysis, left_out=list(left_out))
    report = Report(analysis, kind, folder=place.folder, command=place.command, seed=seed)
    if folder:
        folder.write(list(plans), seed=seed, race=analysis.tuning and asdict(analysis.tuning.race))
        place.describe(folder.path)
        publish(folder.path, report, place.outputs)
    return report


def _folder(place: Workplace, kind: str) -> AbstractContextManager[StudyFolder | None]:
    if "terms" in place.outputs.exports:
        raise InputError("export=terms is for an experiment on one problem. Leave it out.")
    return study_folder(place.folder, kind)


def _run(kind: str, plans: Mapping[str, Plan], place: Workplace, seed: int) -> Report:
    experiments = [each.experiment for each in plans.values()]
    place = place.suited_to(experiments)
    with _folder(place, kind) as folder:
        with place.machine(sum(each.size for each in experiments)) as machine:
            findings = _findings(plans, place, folder, machine)
        return _report(kind, overview(kind, findings), plans, place, folder, seed)


def run_suite(
    kind: str, algorithms: Algorithms, problems: Mapping[str, Problem], place: Workplace, **keys: Any
) -> Report:
    return _run(SUITE, _plans(kind, algorithms, problems, keys), place, keys.get("seed", 0))


def run_scale(algorithms: Algorithms, problem: Any, place: Workplace, sizes: object, **keys: Any) -> Report:
    lengths = checked_sizes(sizes)
    if len(lengths) < 2:
        raise InputError("A scaling study needs two sizes or more, as in sizes=[25,50,100,200].")
    problems = [at_size(problem, bits) for bits in lengths]
    names = [
        title_of(each) if "bits=" in title_of(each) else f"{title_of(each)} bits={n}"
        for each, n in zip(problems, lengths, strict=True)
    ]
    if keys.get("budget") is None:
        keys["budget"] = _SCALE_BUDGET
    plans = _plans(COMPARE, algorithms, dict(zip(names, problems, strict=True)), keys)
    for (name, own), bits in zip(plans.items(), lengths, strict=True):
        if own.experiment.problem.pool(1, 0, 0).bits[0] != bits:
            raise InputError(f"The problem for the size {bits} has another length. Make it follow its argument.")
        if not has_target(own.experiment):
            raise InputError(
                f"The optimum of {name} is not known, so nothing can be timed to it. State it, or give a target."
            )
    return _run(SCALE, plans, place, keys.get("seed", 0))


def _split(problem: Problem) -> tuple[Problem, Problem]:
    """For the race, and for the test. A generator's instances differ with the seed; a fixed set is dealt out."""
    if (count := available(problem) or 1) == 1:
        return problem, problem
    whole, title = problem.pool(count), title_of(problem)
    return Fixed(whole[::2], title), Fixed(whole[1::2], f"{title}, every second instance")


def run_tune(
    algorithms: Algorithms, problem: Any, place: Workplace, space: object, settings: object, **keys: Any
) -> Report:
    (label, algorithm), *others = labelled(algorithms).items()
    if others:
        raise InputError("A race tunes one algorithm. Name it, as in algorithms=[vga].")
    if keys.get("functions") == "auto":
        raise InputError("A race has its own number of runs. Give functions as the number of held-out instances.")
    axes, count = checked_space(space, algorithm), whole_number("settings", settings, 2, _MOST_SETTINGS)
    training, unseen = _split(as_problem(problem))
    if keys.get("budget") is None and keys.get("generations") is None:
        keys["budget"] = _TUNE_BUDGET
    if keys.get("repeats") is None:
        keys["repeats"] = -(-_HELD_OUT // (available(unseen) or _HELD_OUT))
    test = plan(CHARACTERIZE, {DEFAULT: algorithm}, unseen, **keys, usual_functions=_HELD_OUT)
    new_instances = unseen is not training or available(unseen) is None
    place = place.suited_to([replace(test.experiment, instances=range(1), repeats=range(_FUNCTIONS))])
    with _folder(place, TUNE) as folder:
        memo = Memo(place.folder)
        memo.keep()
        with place.machine(0) as machine:
            like = replace(test.experiment, problem=training, algorithms={label: algorithm})
            like, _ = sized(Trials(like, machine.uncounted, memo))
            found, winner = race(label, axes, count, Trials(like, machine.uncounted, memo), new_instances)
            both = replace(test.experiment, algorithms={DEFAULT: like.algorithms[label], TUNED: winner})
            name = f"{title_of(unseen)}\n{found.parameters}"  # Each winner has a part of its own.
            plans = {name: Plan(both, replace(test.request, checkpoints=[both.budget]))}
            findings = _findings(plans, place, folder, machine.uncounted)
        return _report(TUNE, overview(TUNE, findings, found), plans, place, folder, both.seed)


def scale(
    algorithms: Algorithms,
    problem: Any,
    *,
    sizes: Sequence[int],
    functions: float | None = None,
    repeats: int = 1,
    budget: float | None = None,
    seed: int = 0,
    target: float | None = None,
    device: str = "auto",
    threads: int | None = None,
    batch: int | None = None,
    folder: Folder = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """How the evaluations to the optimum grow. The problem is a generator, or a function from a length to a problem."""
    place = Workplace.of(device, threads, batch, folder, export, figures)
    keys = {"functions": functions, "repeats": repeats, "budget": budget, "seed": seed, "target": target}
    return run_scale(algorithms, problem, place, sizes, **keys)


def tune(
    algorithms: Algorithms,
    problem: Problem | Pool | None = None,
    *,
    space: Mapping[str, Any],
    settings: int = _SETTINGS,
    functions: float | None = None,
    repeats: int | None = None,
    budget: float | None = None,
    generations: int | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    batch: int | None = None,
    folder: Folder = None,
    export: str | Sequence[str] = (),
    figures: bool = True,
) -> Report:
    """Race settings of one algorithm, and score the winner against its defaults on `functions` unseen instances."""
    place = Workplace.of(device, threads, batch, folder, export, figures)
    keys = {"functions": functions, "repeats": repeats, "budget": budget, "generations": generations, "seed": seed}
    return run_tune(algorithms, Walsh() if problem is None else problem, place, space, settings, **keys)
