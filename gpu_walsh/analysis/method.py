"""How runs were made, as far as a reader needs to know to repeat them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpu_walsh.data.arena import Json

_NOT_PARAMETERS = ("class", "source", "imports", "_target_", "revision", "reached code")


@dataclass(frozen=True)
class Parameters:
    algorithm: str
    parameters: dict[str, Json]


@dataclass(frozen=True)
class Method:
    algorithms: list[Parameters]
    seed: int
    budget: int
    searched: list[str] = field(default_factory=list)
    """The algorithms whose population was found by a search."""

    @staticmethod
    def of(identities: Mapping[str, Mapping[str, Json]], seed: int, budget: int, searched: list[str]) -> "Method":
        listed = [
            Parameters(label, {key: value for key, value in identities[label].items() if key not in _NOT_PARAMETERS})
            for label in sorted(identities)
        ]
        return Method(listed, seed, budget, searched)
