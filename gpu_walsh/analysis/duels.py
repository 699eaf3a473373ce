"""The side questions that are put to a pair about reaching the target: who is first, who is in time, who is cheap."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import stats
from gpu_walsh.analysis.verdicts import Duel

Outcomes = Mapping[str, stats.Outcomes]


def between(a: str, b: str, instances: int, figure_a: float, figure_b: float, p_value: float) -> Duel:
    """The higher figure is the better."""
    lead = figure_a - figure_b
    return Duel(a=a, b=b, instances=instances, figure_a=figure_a, figure_b=figure_b, lead=lead, p_value=p_value)


def first_by_instance(wins: stats.WinRate) -> Duel | None:
    """The figures are the instances that each solved first."""
    instances = wins.wins + wins.losses + wins.ties + wins.undecided
    return between(wins.a, wins.b, instances, wins.wins, wins.losses, wins.p_value) if instances else None


def first_by_run(outcomes: Outcomes, a: str, b: str) -> Duel | None:
    """For a few instances with repeats. The figures are the shares of pairs of runs in which each is first."""
    instances = len(np.intersect1d(outcomes[a].instance, outcomes[b].instance))
    found = stats.first_on_these_instances(outcomes[a], outcomes[b])
    return found and between(a, b, instances, found[0], 1 - found[0], found[1])


def in_time(outcomes: Outcomes, deadlines: Mapping[str, ArrayLike], a: str, b: str) -> Duel | None:
    """The figures are the shares of runs that succeed by their deadlines."""
    found = stats.compare_attainment(outcomes[a], deadlines[a], outcomes[b], deadlines[b])
    return between(a, b, found.instances, found.chance_a, found.chance_b, found.p_value) if found else None


def cheap(outcomes: Outcomes, a: str, b: str) -> Duel | None:
    """The figures are the ERTs."""
    if not (own := stats.compare_ert(outcomes[a], outcomes[b])):
        return None
    lead = 1 / (own.ert_a or np.inf) - 1 / (own.ert_b or np.inf)
    return Duel(
        a=a, b=b, instances=own.instances, figure_a=own.ert_a, figure_b=own.ert_b, lead=lead, p_value=own.p_value
    )
