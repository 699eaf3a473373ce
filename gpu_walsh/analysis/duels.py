"""The questions that are put to a pair about reaching the target: who is first, who is reliable, who is cheap."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import stats
from gpu_walsh.analysis.verdicts import Duel

Outcomes = Mapping[str, stats.Outcomes]


def first_by_instance(wins: stats.WinRate) -> Duel | None:
    """The figures are the instances that each solved first."""
    instances = wins.wins + wins.losses + wins.ties + wins.undecided
    if not instances:
        return None
    return Duel(
        a=wins.a,
        b=wins.b,
        instances=instances,
        figure_a=wins.wins,
        figure_b=wins.losses,
        lead=wins.wins - wins.losses,
        p_value=wins.p_value,
    )


def first_by_run(outcomes: Outcomes, a: str, b: str) -> Duel | None:
    """For a few instances with repeats. The figures are the shares of pairs of runs in which each is first."""
    instances = len(np.intersect1d(outcomes[a].counts[0], outcomes[b].counts[0]))
    if not instances:
        return None
    found = stats.first_on_these_instances(outcomes[a], outcomes[b])
    if found is None:
        return Duel(a=a, b=b, instances=instances, figure_a=None, figure_b=None, lead=0, p_value=1.0)
    share, p_value = found
    return Duel(a=a, b=b, instances=instances, figure_a=share, figure_b=1 - share, lead=share - 0.5, p_value=p_value)


def in_time(outcomes: Outcomes, deadlines: Mapping[str, ArrayLike], a: str, b: str) -> Duel | None:
    """The figures are the shares of runs that succeed by their deadlines."""
    found = stats.compare_attainment(outcomes[a], deadlines[a], outcomes[b], deadlines[b])
    if found is None:
        return None
    return Duel(
        a=a,
        b=b,
        instances=found.instances,
        figure_a=found.chance_a,
        figure_b=found.chance_b,
        lead=found.chance_a - found.chance_b,
        p_value=found.p_value,
        usual_p_value=found.usual_p_value,
    )


def reliable(outcomes: Outcomes, a: str, b: str) -> Duel | None:
    """Success within the budget that all of the pair's runs were given."""
    budget = min(outcomes[name].evaluations[outcomes[name].censored].min(initial=np.inf) for name in (a, b))
    return in_time(outcomes, dict.fromkeys((a, b), budget), a, b)


def cheap(outcomes: Outcomes, a: str, b: str, first: Duel | None) -> Duel | None:
    """The figures are the ERTs. The one with the lower ERT is usually cheaper if it is shown to be first."""
    found = stats.compare_ert(outcomes[a], outcomes[b])
    if found is None:
        return None
    lead = 1 / (found.ert_a or np.inf) - 1 / (found.ert_b or np.inf)
    agrees = first is not None and first.lead * lead > 0
    return Duel(
        a=a,
        b=b,
        instances=found.instances,
        figure_a=found.ert_a,
        figure_b=found.ert_b,
        lead=lead,
        p_value=found.p_value,
        usual_p_value=first.p_value if first and agrees else 1.0,
    )
