"""A checked description of what to run and what to ask of the runs."""

import hashlib
import inspect
import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.engine.schedule import MAX_BUDGET, MAX_REPEATS
from gpu_walsh.errors import InputError, real_number, whole_number
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.hashing import MAX_SEED
from gpu_walsh.problems.generator import Generator
from gpu_walsh.problems.pool import MAX_FUNCTIONS
from gpu_walsh.study import MAX_ALGORITHMS

GENERATION = 50
"""G generations are the first 50·(G + 1) evaluations, whatever an algorithm's population."""
MAX_RUNS = 200_000_000
DEFAULT_FUNCTIONS = {"characterize": 10_800, "compare": 100}
RESULTS_VERSION = 1
"""Raised by any change that gives one seed other runs, so that old and new batches are never mixed."""


def evaluations_of(generations: int) -> int:
    return GENERATION * (generations + 1)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@dataclass(frozen=True)
class Questions:
    """What the use cases are asked."""

    target: float | None = None
    deadline: int | None = None
    baseline: float | None = None
    total_budget: float | None = None

    @staticmethod
    def of(values: dict[str, Any]) -> "Questions":
        checks = {
            "target": lambda value: real_number("target", value),
            "deadline": lambda value: whole_number("deadline", value, 1, 2**53),
            "baseline": lambda value: real_number("baseline", value),
            "total_budget": lambda value: real_number("total_budget", value, 1, 1e30),
        }
        asked = Questions(**{key: check(values[key]) for key, check in checks.items() if values.get(key) is not None})  # type: ignore[arg-type]
        if asked.baseline is not None and asked.deadline is None:
            raise InputError("baseline needs a deadline to go with it. Add deadline=EVALUATIONS.")
        return asked

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: str
    algorithms: dict[str, Any]
    parameters: dict[str, dict[str, Any]]
    problem: Generator | Files
    functions: int
    repeats: int
    pilots: int
    budget: int
    generations: list[int]
    seed: int
    questions: Questions
    shard: int
    shards: int

    @staticmethod
    def of(values: dict[str, Any], algorithms: dict[str, Any], problem: Generator | Files) -> "Plan":
        """From the config's plain values, and the objects built from its two groups."""
        experiment, questions = values["experiment"], Questions.of(values)
        if not 0 < len(algorithms) <= MAX_ALGORITHMS:
            raise InputError(f"Name from 1 to {MAX_ALGORITHMS} algorithms, as in algorithms=[vga,random].")
        files = len(problem.whole) if isinstance(problem, Files) else None
        functions = files or DEFAULT_FUNCTIONS[experiment] if values["functions"] is None else values["functions"]
        functions = whole_number("functions", functions, 1, files or MAX_FUNCTIONS)
        repeats = whole_number("repeats", values["repeats"], 1, MAX_REPEATS)
        pilots = values.get("pilots", 0)
        if pilots is None:  # Presets need two runs per instance, and are not used beside a deadline of the user's.
            pilots = 0 if questions.deadline else 1 + (len(algorithms) == 1)
        pilots = whole_number("pilots", pilots, 0, MAX_REPEATS)
        if functions * (repeats + pilots) * len(algorithms) > MAX_RUNS:
            raise InputError(f"An experiment may have up to {MAX_RUNS:,} runs. Lower functions or repeats.")
        shards = whole_number("shards (at most functions)", values["shards"], 1, functions)
        shard = whole_number("shard (one less than shards, at most)", values["shard"], 0, shards - 1)
        seed = whole_number("seed", values["seed"], 0, MAX_SEED)
        budget, generations = _length(experiment, values, problem.family)
        return Plan(
            experiment,
            algorithms,
            values["algorithms"],
            problem,
            functions,
            repeats,
            pilots,
            budget,
            generations,
            seed,
            questions,
            shard,
            shards,
        )

    @property
    def own_functions(self) -> range:
        return range(self.functions * self.shard // self.shards, self.functions * (self.shard + 1) // self.shards)

    @property
    def title(self) -> str:
        if isinstance(self.problem, Files):
            return f"files {self.problem.path}"
        return " ".join(
            [
                self.problem.family,
                *(f"{key}={value}" for key, value in self._problem().items() if value and key != "family"),
            ]
        )

    def _problem(self) -> dict[str, Any]:
        if not isinstance(self.problem, Files):
            return {"family": self.problem.family, **asdict(self.problem)}  # type: ignore[call-overload]
        digest = hashlib.sha256()
        for field in fields(self.problem.whole):
            digest.update(np.ascontiguousarray(getattr(self.problem.whole, field.name)).tobytes())
        return {"family": "files", "contents": digest.hexdigest()}

    def identity(self) -> dict[str, Any]:
        """Everything that the results depend on, as JSON values. Device, batch size and threads are not."""
        simple = ("experiment", "functions", "repeats", "pilots", "budget", "generations", "seed", "shard", "shards")
        algorithms = {label: self.parameters[label] | _own_code(each) for label, each in self.algorithms.items()}
        described = {key: getattr(self, key) for key in simple} | self.questions.given()
        described |= {"problem": self._problem(), "algorithms": algorithms, "results_version": RESULTS_VERSION}
        return dict(json.loads(json.dumps(described), parse_constant=str))


def _own_code(algorithm: object) -> dict[str, str]:
    """A digest of the user's files behind an algorithm, so that runs from before an edit are not resumed."""
    kinds = [
        kind
        for kind in type(algorithm).__mro__
        if kind.__module__.split(".")[0] not in ("gpu_walsh", "abc", "builtins")
    ]
    code = b"".join(Path(inspect.getfile(kind)).read_bytes() for kind in kinds)
    return {"source": hashlib.sha256(code).hexdigest()} if kinds else {}


def _length(experiment: str, values: dict[str, Any], family: str) -> tuple[int, list[int]]:
    """The budget and the checkpoints. Either key works in either experiment, and prevails over the default."""
    most = MAX_BUDGET // GENERATION - 1
    generations = sorted({whole_number("generations", each, 0, most) for each in as_list(values["generations"])})
    budget = None if values["budget"] is None else whole_number("budget", values["budget"], 1, MAX_BUDGET)
    if experiment == "compare":
        # On the first paper's pool a longer run solves little more.
        return evaluations_of(generations[-1]) if generations else budget or 10 ** (5 if family == "walsh" else 6), []
    if budget is None and not generations:
        raise InputError("Say how long runs are, as in generations=[30,150].")
    if budget is not None:
        if budget % GENERATION:
            raise InputError(
                f"characterize counts generations of {GENERATION} evaluations. Make budget a multiple of that."
            )
        generations = [each for each in generations if evaluations_of(each) < budget] + [budget // GENERATION - 1]
    return evaluations_of(generations[-1]), generations
