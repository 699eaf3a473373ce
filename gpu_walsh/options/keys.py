"""What is sampled, what is asked, and how it is executed. docs/reference/configuration.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gpu_walsh.errors import InputError, flag
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.hashing import MAX_SEED
from gpu_walsh.limits import MAX_BUDGET, MAX_FUNCTIONS, MAX_REPEATS, MAX_SETTINGS
from gpu_walsh.options import checks
from gpu_walsh.options.checks import ascending, real, whole
from gpu_walsh.options.declaring import Kind, Options, key
from gpu_walsh.options.generations import GENERATION

GENERATIONS = (30, 50, 100, 150)
COLUMNS = (
    *("algorithm", "instance", "repeat", "evaluations", "solved", "converged"),
    *("best", "optimum", "problem", "dimension"),
)
_ALL = frozenset(Kind)
_RUNNING = _ALL - {Kind.ANALYZE}
_PLAIN = frozenset({Kind.CHARACTERIZE, Kind.COMPARE})
_TIMED = frozenset({Kind.COMPARE, Kind.ANALYZE})


@dataclass(frozen=True)
class Sampling(Options):
    """Which runs there are to be, or where they are read from."""

    functions: int | Literal["auto"] | None = key(None, checks.count_or_auto, _RUNNING)
    repeats: int | None = key(None, whole(1, MAX_REPEATS), _RUNNING)
    seed: int = key(0, whole(0, MAX_SEED), _RUNNING)
    generations: tuple[int, ...] | None = key(
        None, ascending(0, MAX_BUDGET // GENERATION - 1), _RUNNING, characterize=GENERATIONS
    )
    budget: int | None = key(None, whole(1, MAX_BUDGET), _RUNNING)
    target: float | None = key(None, real(), _TIMED | {Kind.SCALE})
    pilots: int | None = key(None, whole(0, MAX_REPEATS), {Kind.COMPARE})
    cap: int = key(5000, whole(2, MAX_REPEATS), _PLAIN)
    shards: int = key(1, whole(1, MAX_FUNCTIONS), _PLAIN)
    shard: int = key(0, whole(0, MAX_FUNCTIONS), _PLAIN)

    suite: object = key(None, checks.anything, _PLAIN)
    sizes: tuple[int, ...] | None = key(None, ascending(1, MAX_BITS), _PLAIN | {Kind.SCALE})
    space: object = key(None, checks.anything, {Kind.TUNE})
    settings: int = key(256, whole(2, MAX_SETTINGS), {Kind.TUNE})

    input: tuple[Path, ...] | None = key(None, checks.existing_paths, {Kind.ANALYZE})
    columns: Mapping[str, str] | None = key(None, checks.column_names, {Kind.ANALYZE}, analyze=dict.fromkeys(COLUMNS))
    maximize: bool | None = key(None, flag, {Kind.ANALYZE})


@dataclass(frozen=True)
class Questions(Options):
    """What is asked of the runs. The fields that are no keys are set by the job."""

    deadline: int | None = key(None, whole(1, 2**53), _TIMED)
    baseline: float | None = key(None, real(), _TIMED)
    total_budget: float | None = key(None, real(1, 1e30), _TIMED)
    margin: float = key(0.05, real(0.001, 0.45), _PLAIN)

    efforts: bool = False
    """Whether the evaluations to the target are compared."""
    checkpoints: tuple[int, ...] = ()
    """The evaluations, ascending, at which best values are compared and characterized."""
    in_generations: bool = True
    """Whether the user counted those in generations."""
    grown: str | None = None
    """With functions=auto, the unit that is added until each pair is settled: "instance" or "repeat"."""

    def __post_init__(self) -> None:
        if self.baseline is not None and self.deadline is None:
            raise InputError("baseline needs a deadline to go with it. Add deadline=EVALUATIONS.")

    @property
    def requirements(self) -> list[str]:
        """The keys with which the user has put the use cases in their own terms."""
        return self.given("deadline", "baseline", "total_budget")

    def over(self, earlier: "Questions") -> "Questions":
        """The earlier questions, with the efforts and with the requirements that are given here."""
        own = self if self.deadline else earlier
        total = self.total_budget or earlier.total_budget
        return replace(earlier, efforts=True, deadline=own.deadline, baseline=own.baseline, total_budget=total)


@dataclass(frozen=True)
class Execution(Options):
    """Where the work is done, and what is written. None of it changes a result."""

    export: tuple[str, ...] = key((), checks.exports, _ALL)
    figures: bool | None = key(None, flag, _ALL)
    device: str = key("auto", checks.text, _RUNNING)
    threads: int | None = key(None, whole(1, 1024), _RUNNING)
    batch: int | None = key(None, whole(1, MAX_FUNCTIONS), _RUNNING)
    folder: Path | None = key(None, checks.path, _ALL)
    """The command takes it from hydra.run.dir."""

    def __post_init__(self) -> None:
        if self.export and self.folder is None:
            raise InputError("export needs a folder to write to. Give folder=…, or call save on the report.")

    @property
    def draws(self) -> bool:
        return self.figures is not False


GROUPS: tuple[type[Options], ...] = (Sampling, Questions, Execution)
