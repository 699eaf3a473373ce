"""How runs were made, as far as a reader needs to know to repeat them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpu_walsh.analysis.fields import Internal
from gpu_walsh.data.arena import Json

_NOT_PARAMETERS = ("class", "source", "imports", "_target_", "revision", "reached code")


@dataclass(frozen=True)
class Parameters:
    algorithm: str
    parameters: dict[str, Json]
    built_in: Internal[str | None]
    """Its class, if that is one of ours."""


@dataclass(frozen=True)
class Method:
    algorithms: list[Parameters]
    seed: int
    budget: int
    searched: list[str] = field(default_factory=list)
    """The algorithms whose population was found by a search."""

    @staticmethod
    def of(identities: Mapping[str, Mapping[str, Json]], seed: int, budget: int, searched: list[str]) -> "Method":
        listed = []
        for label, own in sorted(identities.items()):
            kind = None if own.keys() & {"source", "reached code"} else str(own.get("class") or own.get("_target_"))
            shown = {key: value for key, value in own.items() if key not in _NOT_PARAMETERS}
            listed.append(Parameters(label, shown, kind and kind.rpartition(".")[2]))
        return Method(listed, seed, budget, searched)
