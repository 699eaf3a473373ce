"""What a report must say of the built-in algorithms, by the names of their classes."""

import json
from collections.abc import Mapping

_DEFAULTS = {
    ("Annealing", "temperature"): "auto",
    ("DSMGA2", "population"): "max(4n,64)",
    ("DSMGA2TwoEdge", "population"): "max(4n,64)",
    ("EGA", "elite"): "population",
    ("MuPlusOne", "mutation"): "1/n",
    ("OnePlusOne", "mutation"): "1/n",
    ("Tabu", "tenure"): "min(max(20,n/15),n/4)",
    ("UMDA", "elite"): "population/2",
    ("VGA", "elite"): "population",
}
_COUNT_COPIES = ("CGA", "EGA", "MuPlusOne", "OnePlusOne", "TGA", "VGA")
_SKIP_COPIES = (
    *("DSMGA2", "DSMGA2TwoEdge", "FastGA", "FastP3", "GOMEA"),
    *("OnePlusLambdaLambda", "P3", "RHC", "TwoRate"),
)


def parameter_text(kind: object, name: str, value: object) -> str:
    """As a command line would give it, but a default that follows the length n is its formula."""
    match value:
        case None:
            return _DEFAULTS.get((str(kind), name), "none")
        case str():
            return value
        case [str(inner), dict(own)]:
            return f"{inner}({','.join(f'{key}={parameter_text(inner, key, each)}' for key, each in own.items())})"
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def counts_copies(kind: str | None, parameters: Mapping[str, object]) -> bool | None:
    """Whether a child that equals its parent costs an evaluation. None where that is not known, or cannot arise."""
    match parameters.get("algorithm"):
        case [str(inner), dict(own)] if kind == "Restarts":
            return counts_copies(inner, own)
    if kind in _COUNT_COPIES:
        return not parameters.get("always_flip")
    return False if kind in _SKIP_COPIES else None
