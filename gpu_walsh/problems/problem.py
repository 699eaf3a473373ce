"""What an experiment asks of a problem, whether it is generated, read from files or a user's own."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.problems.pool import Pool

_CONTENTS = (
    *("instances", "names", "bits", "kind", "scale", "constant", "given", "proven", "term_start", "masks", "weights"),
    *("factor_start", "link_start", "links", "value_start", "values"),
)


class Problem(ABC):
    """A numbered supply of instances."""

    family: str
    title: str | None = None
    """By default, the family and the parameters."""
    available: int | None = None
    """How many instances there are; None if there is no end to them."""
    one_function = False
    """Whether they are all copies of one function, so that repeats may take their place."""
    in_python = False
    """Whether each evaluation calls Python."""
    left_out: Sequence[str] = ()
    """The files that could not be used, each with the cause."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Roughly how many numbers must be made for one instance."""

    @abstractmethod
    def pool(self, functions: int, seed: int = 0, first: int = 0) -> Pool:
        """Instances `first` to `first + functions − 1`."""


def contents_digest(pool: Pool) -> str:
    digest = hashlib.sha256()
    for name in _CONTENTS:
        digest.update(np.ascontiguousarray(vars(pool)[name]).data)
    return digest.hexdigest()


class Fixed(Problem):
    """The functions of a pool, whatever the seed."""

    family = "files"
    size = 1  # They are all in memory already.

    def __init__(self, whole: Pool, title: str | None = None, left_out: Sequence[str] = ()) -> None:
        self.left_out = left_out
        self.whole, self.available, self.in_python = whole, len(whole), whole.in_python
        self.title = title or ("your function" if whole.formula else "pool")

    def described(self) -> dict[str, object]:
        return {"contents": contents_digest(self.whole)}

    def pool(self, functions: int, seed: int = 0, first: int = 0) -> Pool:
        return self.whole if functions == len(self.whole) else self.whole[first : first + functions]


def as_problem(given: object) -> Problem:
    if isinstance(given, Pool):
        return Fixed(given)
    if isinstance(given, type):
        raise InputError(f"Pass a problem, not its class: {given.__name__}().")
    if not isinstance(given, Problem):
        raise InputError(f"A problem is a Pool or a generator such as NK(bits=60), not a {type(given).__name__}.")
    return given
