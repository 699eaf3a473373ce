"""What an algorithm is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, TypeVar

from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.parameters import AUTO, check_fields, population_of
from gpu_walsh.errors import InputError
from gpu_walsh.genomes import MAX_BITS, words_for

_Step = TypeVar("_Step", bound=Callable[..., Any])


class Algorithm(ABC):
    """A frozen dataclass of parameters with `start` and `step`.

    The state that they pass on is any nest of tuples, lists, dicts and dataclasses. Each array in it has
    the runs on its first axis, so that the driver can drop finished runs. A field whose type is
    Probability, Size or Elite is checked here.
    """

    most_bits: ClassVar[int] = MAX_BITS
    """A longer genome is refused before anything runs."""
    revision: ClassVar[int] = 1
    """Raised when a built-in algorithm gives one seed other runs, so that old and new ones are never mixed."""

    @abstractmethod
    def start(self, batch: Batch) -> Any:
        """The first state."""

    @abstractmethod
    def step(self, batch: Batch, state: Any) -> Any:
        """The next state."""

    def footprint(self, bits: int) -> int:
        """Roughly the bytes that one run works through in a step. It guides batching, and changes no result."""
        population = population_of(self)
        return 8 * words_for(bits) * max(population if isinstance(population, int) else 0, 50)

    def described(self) -> dict[str, Any]:
        """The parameters, such that two objects with equal ones make equal runs."""
        return {field.name: getattr(self, field.name) for field in fields(self)} if is_dataclass(self) else vars(self)

    def __post_init__(self) -> None:
        check_fields(self)


def fused(step: _Step) -> _Step:
    """Marks a `step` that depends on its state alone, so that it can be recorded once and repeated without Python.

    It changes no result. A step that cannot be recorded runs as if unmarked, and says why.
    """
    vars(step)["fused"] = step  # Not True, which functools.wraps would hand on to another function.
    return step


def is_fused(algorithm: object) -> bool:
    """A subclass could make a field change from step to step, so the mark counts only on the class itself."""
    if hasattr(inner := getattr(algorithm, "algorithm", None), "step") and not is_fused(inner):
        return False
    step = getattr(getattr(algorithm, "step", None), "__func__", None)
    return step is not None and step is vars(type(algorithm)).get("step") and step is getattr(step, "fused", None)


def is_built_in(algorithm: object) -> bool:
    """Whether it is ours, and so is any algorithm that it wraps."""
    inner = getattr(algorithm, "algorithm", None)
    return type(algorithm).__module__.startswith("gpu_walsh.") and (inner is None or is_built_in(inner))


def default_label(algorithm: object) -> str:
    """OnePlusOne → one_plus_one: the name that the command uses."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(algorithm).__name__).lower()


def check_algorithm(algorithm: object, label: str, steps_only: bool = False) -> None:
    if isinstance(algorithm, type):
        raise InputError(f"Pass an algorithm, not its class: {algorithm.__name__}().")
    if steps_only and not hasattr(algorithm, "step"):
        raise InputError(f"{label} needs start(batch) and step(batch, state).")
    if not (hasattr(algorithm, "optimize") or (hasattr(algorithm, "start") and hasattr(algorithm, "step"))):
        raise InputError(f"{label} is not an algorithm: it needs start(batch) and step(batch, state), or optimize(f).")


def check_length(algorithm: object, label: str, bits: int) -> None:
    own = getattr(algorithm, "algorithm", algorithm)
    if population_of(own) == AUTO != population_of(type(own)):
        raise InputError(
            f"{label} needs a number as its population here. gw.compare searches for one, outside wrappers."
        )
    most = getattr(algorithm, "most_bits", MAX_BITS)
    if bits > most:
        raise InputError(f"{label} takes up to {most:,} bits, not {bits:,}. Leave it out, or use a shorter genome.")


def is_black_box(algorithm: object) -> bool:
    """Whether it asks for one point at a time, through optimize(f)."""
    return hasattr(algorithm, "optimize")
