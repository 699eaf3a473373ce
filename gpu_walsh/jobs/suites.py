"""The problems of a suite."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.experiments.identity import title_of
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.jobs.plan import as_list
from gpu_walsh.problems import NK, PBO, Ising, MaxSat, Trap
from gpu_walsh.problems.problem import Problem, as_problem

MAX_PROBLEMS = 2000


def checked_sizes(sizes: object) -> list[int]:
    return sorted({whole_number("each of sizes", size, 1, MAX_BITS) for size in as_list(sizes)})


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


def problems_of(suite: Any, sizes: object = None) -> dict[str, Problem]:
    """By name. A suite is "pbo", "linkage", a YAML file, a folder of problem files, or a list or dict of problems."""
    lengths = checked_sizes(sizes)
    if suite in ("pbo", "linkage"):
        suite = [problem for bits in lengths or [100] for problem in _built_in(suite, bits)]
    elif lengths:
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
