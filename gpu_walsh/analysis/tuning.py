"""What a race has found. Its winner then meets the defaults in an ordinary comparison."""

from dataclasses import dataclass

from gpu_walsh.data.arena import Json

TUNED, DEFAULT = "tuned", "default"


@dataclass(frozen=True)
class Race:
    algorithm: str
    parameters: dict[str, Json]
    """The winner's values of those that were raced."""
    default_parameters: dict[str, Json]
    config: dict[str, Json]
    settings: int
    new_instances: bool
    """False where there is only one, so that the winner is scored on fresh runs of it."""
    logarithmic: list[str]
    trials: list[dict[str, Json]]
    """The first round's settings."""
    scores: list[float]
