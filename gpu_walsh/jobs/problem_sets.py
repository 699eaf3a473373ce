"""The problems of a suite, and a problem at another size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.limits import MAX_PROBLEMS
from gpu_walsh.options.checks import as_list
from gpu_walsh.problems import NK, PBO, Ising, MaxSat, Trap
from gpu_walsh.problems.problem import Problem, as_problem


def at_size(problem: Any, bits: int) -> Problem:
    """From a generator, or from a function of the length."""
    if callable(problem) and not isinstance(problem, type):
        return as_problem(problem(bits))
    if "bits" not in getattr(as_problem(problem), "__dataclass_fields__", ()):
        raise InputError("sizes needs a generator such as problem=trap, or a function from the length to a problem.")
    return as_problem(replace(problem, bits=bits))


def _built_in(name: str, bits: int) -> list[Problem]:
    if math.isqrt(bits) ** 2 != bits:
        raise InputError(f"suite={name} has problems on a square grid, so each size must be a square, such as 100.")
    if name == "pbo":
        return [PBO(function, bits) for function in range(1, 26)]
    return [Trap(bits - bits % 5, shuffle=True), NK(bits, shuffle=True), Ising(bits), MaxSat(bits)]


def problems_of(suite: object, sizes: Sequence[int] | None) -> dict[str, Problem]:
    """By name. A suite is "pbo", "linkage", a YAML file, a folder of problem files, or a list or dict of problems."""
    if isinstance(suite, str) and suite in ("pbo", "linkage"):
        suite = [problem for bits in sizes or [100] for problem in _built_in(suite, bits)]
    elif sizes:
        raise InputError("sizes is for suite=pbo, suite=linkage and experiment=scale. Leave it out.")
    elif isinstance(suite, str | Path):
        path = Path(suite).expanduser()
        if not path.exists():
            raise InputError(f"There is no suite called {suite}. Give pbo, linkage, a YAML file or a folder.")
        from gpu_walsh.jobs.suite_file import read_suite  # OmegaConf is slow to import.

        suite = Files.by_kind(str(path)) if path.is_dir() else read_suite(path)
    if not isinstance(suite, Mapping):
        problems = [as_problem(each) for each in as_list(suite)]
        titles = [title_of(problem) for problem in problems]
        suite = {
            t if titles.count(t) == 1 else f"{t} {n}": p
            for n, (t, p) in enumerate(zip(titles, problems, strict=True), 1)
        }
    whole_number("The number of a suite's problems", len(suite), 1, MAX_PROBLEMS)
    return {str(name): as_problem(problem) for name, problem in suite.items()}
