"""One problem's experiment and the questions for it, with every key that was left open filled in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from gpu_walsh.engine.algorithm import check_algorithm, default_label
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.limits import MAX_ALGORITHMS, MAX_FUNCTIONS
from gpu_walsh.options import Kind, Questions, Sampling
from gpu_walsh.options.generations import evaluations_of
from gpu_walsh.options.keys import GENERATIONS
from gpu_walsh.problems.problem import Problem
from gpu_walsh.store.manifest import Request


def labelled(algorithms: object) -> dict[str, object]:
    """From a list of algorithms, a dict of them by label, or just one."""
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


class Usual(NamedTuple):
    """What a kind of job takes for a key that the user has left open."""

    functions: int
    pilots: int = 0
    budget: int | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: Experiment
    request: Request

    @property
    def questions(self) -> Questions:
        return self.request.questions

    @property
    def resolved(self) -> dict[str, int]:
        sizes = {} if self.questions.grown else {"functions": self.request.functions}
        return sizes | {"budget": self.experiment.budget, "pilots": self.request.pilots}


def one_budget(sampling: Sampling, usual: int) -> int:
    """For a job that has no checkpoints."""
    if not sampling.generations:
        return sampling.budget or usual
    if sampling.budget or len(sampling.generations) > 1:
        raise InputError("Runs have one length here. Give either budget or one number of generations.")
    return evaluations_of(sampling.generations[0])


def _checkpoints(sampling: Sampling) -> tuple[int, ...]:
    marks, budget = [evaluations_of(each) for each in sampling.generations or ()], sampling.budget
    if budget is None:
        if not marks:
            raise InputError("Say how long runs are, as in generations=[30,150].")
        return tuple(marks)
    if marks and marks[-1] > budget and sampling.generations != GENERATIONS:
        raise InputError(f"The last of generations takes {marks[-1]:,} evaluations, beyond budget. Leave one out.")
    return (*(each for each in marks if each < budget), budget)


def _growing(problem: Problem, algorithms: int, sampling: Sampling, questions: Questions) -> Request:
    """For functions=auto. A fixed set of instances gets ever more repeats, and a generator ever more instances."""
    if algorithms < 2 or sampling.given("shards", "shard"):
        raise InputError("functions=auto runs until algorithms are told apart. It needs two or more, and no shards.")
    if sampling.pilots:
        raise InputError("functions=auto makes no pilot runs. Leave pilots out.")
    if not problem.available:
        return Request(sampling.cap, sampling.repeats or 1, 0, 0, 1, replace(questions, grown="instance"))
    if sampling.repeats not in (None, 1):
        raise InputError("On a fixed set of instances, functions=auto chooses the repeats. Limit them with cap.")
    return Request(problem.available, sampling.cap, 0, 0, 1, replace(questions, grown="repeat"))


def _fixed(problem: Problem, sampling: Sampling, questions: Questions, usual: Usual) -> Request:
    for name in (*sampling.given("cap"), *questions.given("margin")):
        raise InputError(f"{name} is for functions=auto. Add that, or leave {name} out.")
    functions, repeats = sampling.functions, sampling.repeats or 1
    if functions is None:
        functions = 1 if problem.one_function and repeats > 1 else problem.available or usual.functions
    count = whole_number("functions", functions, 1, problem.available or MAX_FUNCTIONS)
    shards = whole_number("shards (at most functions)", sampling.shards, 1, count)
    shard = whole_number("shard (one less than shards, at most)", sampling.shard, 0, shards - 1)
    return Request(
        count, repeats, usual.pilots if sampling.pilots is None else sampling.pilots, shard, shards, questions
    )


def plan(
    kind: Kind, algorithms: dict[str, object], problem: Problem, sampling: Sampling, questions: Questions, usual: Usual
) -> Plan:
    """`kind` says what is measured: CHARACTERIZE or COMPARE."""
    questions = replace(questions, in_generations=sampling.budget is None)
    if kind is Kind.COMPARE:
        # On Kuri-Morales's pool a longer run solves little more.
        budget = one_budget(sampling, usual.budget or (10**5 if problem.family == "walsh" else 10**6))
        questions = replace(questions, efforts=True)
    else:
        questions = replace(questions, checkpoints=_checkpoints(sampling))
        budget = questions.checkpoints[-1]
    if sampling.functions == "auto":
        request = _growing(problem, len(algorithms), sampling, questions)
    else:
        request = _fixed(problem, sampling, questions, usual)
    repeats = range(-request.pilots, request.repeats)
    experiment = Experiment(
        problem, algorithms, request.instances, repeats, budget, sampling.seed, kind, sampling.target
    )
    return Plan(experiment, request)
