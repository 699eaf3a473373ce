"""A race's winner against the defaults, on instances or runs that the race never saw."""

from dataclasses import dataclass

from gpu_walsh.analysis.comparison import compare
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.verdicts import Duel
from gpu_walsh.data.arena import Json
from gpu_walsh.options import Questions
from gpu_walsh.stats import Estimate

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


@dataclass(frozen=True)
class Tuning:
    race: Inline[Race]
    measure: str
    held_out: Estimate | None
    default: Estimate | None
    duel: Inline[Duel]


def judge_tuning(race: Race, held_out: Findings) -> Tuning:
    """By regret or, where every run of both reached the optimum, by the evaluations that this took."""
    values, comparison = held_out.checkpoints[-1], compare(held_out.dataset, Questions())
    scores = {each.algorithm: each.figures.mean for each in comparison.efforts}
    if all(scores.values()):
        return Tuning(race, "mean evaluations", scores[TUNED], scores[DEFAULT], comparison.cheap[0].seen_from(TUNED))
    scores = {row.algorithm: row.regret for row in values.rows}
    measure = "mean regret" if values.rows[0].basis == "optimum" else "mean gap"
    return Tuning(race, measure, scores[TUNED], scores[DEFAULT], values.duels[0].seen_from(TUNED))
