"""A user's arguments, checked, as an experiment and the questions for it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np

from gpu_walsh.analysis.questions import GENERATION, MARGIN, Questions, Requirements, evaluations_of
from gpu_walsh.data import MAX_ALGORITHMS
from gpu_walsh.engine.algorithm import check_algorithm, default_label
from gpu_walsh.engine.schedule import MAX_BUDGET, MAX_REPEATS
from gpu_walsh.errors import InputError, real_number, whole_number
from gpu_walsh.experiments.experiment import CHARACTERIZE, COMPARE, Experiment, refuse_too_many
from gpu_walsh.hashing import MAX_SEED
from gpu_walsh.problems.arrays import MAX_FUNCTIONS
from gpu_walsh.problems.problem import Problem, as_problem, available
from gpu_walsh.store.manifest import Request

Algorithms: TypeAlias = Any
"""A list of algorithms, a dict of them by label, or just one."""

_DEFAULT_FUNCTIONS = {CHARACTERIZE: 10_800, COMPARE: 100}
CAP = 5000
DEFAULT_GENERATIONS = (30, 50, 100, 150)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(value)
    return [] if value is None else [value]


def labelled(algorithms: Algorithms) -> dict[str, Any]:
    if isinstance(algorithms, Mapping):
        found = {str(label): algorithm for label, algorithm in algorithms.items()}
    else:
        listed = (
            list(algorithms) if isinstance(algorithms, Iterable) and not isinstance(algorithms, str) else [algorithms]
        )
        for algorithm in listed:
            check_algorithm(algorithm, repr(algorithm))
        found = {default_label(algorithm): algorithm for algorithm in listed}
        if len(found) < len(listed):
            raise InputError(
                'Two algorithms are of one class. Name each, as in {"cool": VGA(), "hot": VGA(mutation=0.1)}.'
            )
    if not 0 < len(found) <= MAX_ALGORITHMS:
        raise InputError(f"Name from 1 to {MAX_ALGORITHMS} algorithms, as in algorithms=[vga,random].")
    for label, algorithm in found.items():
        check_algorithm(algorithm, label)
    return found


def questions_of(kind: str, request: Request) -> Questions:
    asked = Requirements(request.deadline, request.baseline, request.total_budget)
    return Questions(
        tuple(request.checkpoints),
        request.in_generations,
        asked if kind == COMPARE else None,
        request.grown,
        request.margin,
    )


def _length(kind: str, problem: Problem, generations: object, budget: object) -> tuple[int, list[int]]:
    """The budget and the checkpoints. Either argument works in either experiment, and prevails over the default."""
    most = MAX_BUDGET // GENERATION - 1
    marks = sorted({evaluations_of(whole_number("generations", each, 0, most)) for each in as_list(generations)})
    limit = None if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
    if kind == COMPARE:
        usual = 10**5 if problem.family == "walsh" else 10**6  # On Kuri-Morales's pool a longer run solves little more.
        return marks[-1] if marks else limit or usual, []
    if limit:
        marks = [*(each for each in marks if each < limit), limit]
    if not marks:
        raise InputError("Say how long runs are, as in generations=[30,150].")
    return marks[-1], marks


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: Experiment
    request: Request

    @property
    def questions(self) -> Questions:
        return questions_of(self.experiment.kind, self.request)


def plan(
    kind: str,
    algorithms: Algorithms,
    problem: object,
    *,
    functions: object = None,
    repeats: object = 1,
    generations: object = None,
    budget: object = None,
    seed: object = 0,
    target: object = None,
    deadline: object = None,
    baseline: object = None,
    total_budget: object = None,
    pilots: object = None,
    shard: object = 0,
    shards: object = 1,
    margin: object = MARGIN,
    cap: object = CAP,
    usual_functions: int | None = None,
) -> Plan:
    chosen, supply = labelled(algorithms), as_problem(problem)
    asked = Requirements.checked(deadline, baseline, total_budget)
    grown = None
    if isinstance(functions, str) and functions == "auto":
        if len(chosen) < 2 or shards != 1:
            raise InputError(
                "functions=auto runs until algorithms are told apart. It needs two or more, and no shards."
            )
        most, pilots = whole_number("cap", cap, 2, MAX_REPEATS), 0
        grown, functions, repeats = (
            ("repeat", available(supply), most) if available(supply) else ("instance", most, repeats)
        )
    if functions is None:
        repeated = getattr(supply, "one_function", False) and repeats != 1
        functions = 1 if repeated else available(supply) or usual_functions or _DEFAULT_FUNCTIONS[kind]
    if pilots is None:  # Presets need two runs per instance, and are not used beside a deadline of the user's.
        pilots = 0 if kind == CHARACTERIZE or asked.deadline else 2 if len(chosen) == 1 else 1
    count = whole_number("functions", functions, 1, available(supply) or MAX_FUNCTIONS)
    parts = whole_number("shards (at most functions)", shards, 1, count)
    evaluations, checkpoints = _length(kind, supply, generations, budget)
    request = Request(
        functions=count,
        repeats=whole_number("repeats", repeats, 1, MAX_REPEATS),
        pilots=whole_number("pilots", pilots, 0, MAX_REPEATS),
        shard=whole_number("shard (one less than shards, at most)", shard, 0, parts - 1),
        shards=parts,
        checkpoints=checkpoints,
        in_generations=budget is None,
        **asdict(asked),
        grown=grown,
        margin=real_number("margin", margin, 0.001, 0.45),
    )
    if not grown:
        refuse_too_many(count * (request.repeats + request.pilots) * len(chosen))
    experiment = Experiment(
        problem=supply,
        algorithms=chosen,
        instances=request.instances,
        repeats=range(-request.pilots, request.repeats),
        budget=evaluations,
        seed=whole_number("seed", seed, 0, MAX_SEED),
        kind=kind,
        target=None if target is None else real_number("target", target),
    )
    return Plan(experiment, request)
