"""What is asked of the runs. None of it changes which runs are made."""

from dataclasses import dataclass, fields, replace
from typing import Self

from gpu_walsh.errors import InputError, real_number, whole_number

GENERATION = 50
TOTAL_BUDGET = 1e9
MARGIN = 0.05


def evaluations_of(generations: int) -> int:
    """G generations are the first 50·(G + 1) evaluations, whatever an algorithm's population."""
    return GENERATION * (generations + 1)


def generations_of(evaluations: int) -> int | None:
    return None if evaluations % GENERATION else evaluations // GENERATION - 1


@dataclass(frozen=True)
class Requirements:
    """What the three use cases are asked. None leaves a question at its default."""

    deadline: int | None = None
    baseline: float | None = None
    total_budget: float | None = None

    @classmethod
    def checked(cls, deadline: object = None, baseline: object = None, total_budget: object = None) -> Self:
        if baseline is not None and deadline is None:
            raise InputError("baseline needs a deadline to go with it. Add deadline=EVALUATIONS.")
        return cls(
            None if deadline is None else whole_number("deadline", deadline, 1, 2**53),
            None if baseline is None else real_number("baseline", baseline),
            None if total_budget is None else real_number("total_budget", total_budget, 1, 1e30),
        )

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    def over(self, earlier: "Requirements | None") -> "Requirements":
        """These, with the earlier ones where none is given."""
        if earlier is None:
            return self
        base = self if self.deadline else replace(earlier, total_budget=self.total_budget)
        return replace(base, total_budget=self.total_budget or earlier.total_budget)


@dataclass(frozen=True)
class Questions:
    checkpoints: tuple[int, ...] = ()
    """The evaluations, ascending, at which best values are compared and characterized."""
    in_generations: bool = True
    """Whether the user counted those in generations."""
    use_cases: Requirements | None = None
    """With None, the evaluations to the target are not compared."""
    grown: str | None = None
    """The unit, instance or repeat, that was added until each pair was settled."""
    margin: float = MARGIN
