"""A report's first words: who leads, whom it beats and who is level, in at most 60 words that are true alone."""

from collections.abc import Callable, Iterable, Sequence

from gpu_walsh.analysis.verdicts import Match, Measure, Verdict
from gpu_walsh.reports.description import scope
from gpu_walsh.reports.standings import Standings, standing_of
from gpu_walsh.reports.words import capitalised, listing, p_clause, plural, short

MOST_WORDS = 60
CONTROL = "random"
_MOST_NAMED = (6, 3, 1, 0)
_FOUR_LINES = 300  # Characters.


def within_limit(first: Callable[[int], str], others: Iterable[str]) -> str:
    """The first sentence, given how many names it may list, and as many of the others as fit. Names give way first."""
    rest = list(filter(None, others))
    while True:
        for most in _MOST_NAMED[: 2 if len(rest) > 1 else None]:
            text = " ".join([first(most), *rest])
            if len(text.split()) <= MOST_WORDS and (most < _MOST_NAMED[0] or len(text) <= _FOUR_LINES):
                return text
        if not rest:
            return text
        rest.pop()


def some(names: Sequence[str], most: int, last: str = "and") -> str:
    if len(names) <= (max(most, 2) if most else 1):
        return listing(names, last)
    kept = names[: max(most - 1, 0)] if most > 1 else names[:most]
    return listing([*kept, f"{len(names) - len(kept):,} others"], last)


def _p_values(matches: Sequence[Match], weakest: Callable[[Iterable[float]], float]) -> str:
    if not matches:
        return ""
    clause = p_clause(weakest(match.adjusted_p_value for match in matches))
    if len(matches) > 1 and not clause.endswith("1.000"):
        clause = clause.replace("=", "≤" if weakest is max else "≥")
    return f" ({clause})"


def all_tie(verdict: Verdict) -> bool:
    return not any(match.wins or match.losses or match.lead for match in verdict.of_leader.values())


def claim(verdict: Verdict, most: int, name: Callable[[str], str] = str, tested: bool = False) -> str:
    """For two algorithms or more. `tested` adds the p-values."""
    leader, matches = name(verdict.leader), verdict.of_leader
    behind, level, ahead = ([*map(name, each)] for each in (verdict.behind, verdict.level, verdict.beaten_by))
    if not matches:
        return f"{leader} shares no instance with {some(level, most, 'or')}, so they cannot be compared"
    level = [name(each) for each in verdict.level if each in matches]  # The table shows those that it never met.
    if ahead:
        return f"no algorithm is best: each loses to another, as {leader} does to {some(ahead, most)}"
    if all_tie(verdict):
        return f"{some([leader, *level], most)} tie"
    beaten = some(behind, most) if verdict.level or len(behind) <= max(most, 2) else f"all {len(behind):,} others"
    beats = f"beats {beaten}" + tested * _p_values([matches[each] for each in verdict.behind], max)
    untold = f"cannot be told from {some(level, most, 'or')}"
    untold += tested * _p_values([matches[each] for each in verdict.level if each in matches], min)
    if not behind:
        return f"{leader} {'leads, but ' * (standing_of(verdict, verdict.leader) == 'leads')}{untold}"
    return f"{leader} {beats}, but {untold}" if level else f"{leader} {beats}"


def _against(figures: Sequence[str], rivals: Sequence[str]) -> str:
    theirs = [f"{figure} for {rival}" for figure, rival in zip(figures[1:], rivals, strict=True)]
    return f"{figures[0]}, against {listing(theirs)}" if rivals else figures[0]


def _means(own: Standings, rivals: list[str]) -> str:
    means = [own.mean(label) for label in (own.verdict.leader, *rivals)]
    figures = [own.number(mean.value) for mean in means if mean]
    return f"Its {own.value_measure} is {_against(figures, rivals)}." if len(figures) == len(means) else ""


def figures(own: Standings, rivals: list[str]) -> str:
    """The leader's and these rivals', as the table has them."""
    if own.value_measure and not own.shows_efforts:
        return _means(own, rivals)
    efforts = [own.efforts[label] for label in (own.verdict.leader, *rivals)]
    erts, first = [short(each.ert.value) for each in efforts if each.ert], efforts[0]
    known = own.problem.target_known
    if all(each.mean for each in efforts):
        took = f"{erts[0]} evaluation{'s' * (erts[0] != '1')} on average{'' if known else f' to reach {own.goal}'}"
        return f"It took {_against([took, *erts[1:]], rivals)}."
    counts = [f"{each.solved:,}" + f" of {each.runs:,}" * (each.runs != first.runs) for each in efforts[1:]]
    share = f"{first.solved:,} of {plural(first.runs, 'run')}"
    solved = f"It {'solved' if known else f'reached {own.goal} in'} {_against([share, *counts], rivals)}"
    if rivals and len(erts) == len(efforts) and 2 * first.solved > first.runs:
        return f"{solved}, with an ERT of {erts[0]} evaluations against {listing(erts[1:])}."
    means = [own.number(mean.value) for label in (own.verdict.leader, *rivals) if (mean := own.mean(label))]
    if rivals and len(means) == len(efforts) and 2 * first.solved <= first.runs:
        return f"{solved}, with a {own.value_measure} of {means[0]} against {listing(means[1:])}."
    return f"{solved}."


def effect(own: Standings, match: Match) -> str:
    if not match.shuffled:
        won = f"won on {plural(match.wins, own.noun)} and lost on {match.losses:,}"
        won += f", of the {match.instances:,} that both ran" * (match.instances < own.problem.distinct_functions)
    else:
        won = "won every pair of runs" if match.share == 1 else f"has an A12 of {match.share:.2f}"
    return f"Against {match.b} it {won}."


def disagreement(own: Standings) -> str:
    """Where a count of wins or a mean points the other way from the verdict."""
    leader, behind = own.verdict.leader, own.verdict.behind
    if others := [name for name in behind if own.matches[name].share < 0.5]:
        return f"However, it loses more often than it wins against {some(others, 3)}."
    if not (own.by_rank and own.are_figures_comparable):
        return ""
    if own.shows_efforts:
        figure, costs = "ERT", {name: each.ert.value for name, each in own.efforts.items() if each.ert}
    else:
        sign = -1 if own.value_measure is Measure.VALUE and own.problem.direction == "maximize" else 1
        figure, costs = str(own.value_measure), {a: sign * mean.value for a in own.values if (mean := own.mean(a))}
    others = [name for name in behind if costs.get(name, float("inf")) < costs.get(leader, float("inf"))]
    return f"By {figure}, however, {some(others, 3)} would be ahead." if others else ""


def _infeasible(own: Standings) -> str:
    failed, runs = (sum(vars(each)[count] or 0 for each in own.problem.algorithms) for count in ("infeasible", "runs"))
    return f"Of all {runs:,} runs, {failed:,} found no feasible string." if failed else ""


def _control(verdict: Verdict) -> str:
    matches = verdict.against(CONTROL)
    if len(matches) < 2 or (verdict.leader == CONTROL and not verdict.level):
        return ""
    better = [name for name in verdict.order if name in matches and matches[name].better == name]
    if len(better) == len(matches):
        return "All the others beat random search."
    if better == [verdict.leader]:  # That has been said.
        return ""
    if not better:
        return "No algorithm is shown to beat random search."
    if len(better) > 3:
        return f"Of the {len(matches):,} others, {len(better):,} are shown to beat random search."
    return f"Only {listing(better)} {'is' if len(better) == 1 else 'are'} shown to beat random search."


def _where(own: Standings, on: str | None = None) -> str:
    """`on` takes the place of the instances."""
    if on is None:
        on = f"on {scope(own.problem, own.noun)}"
        if not (own.problem.same_instances or own.problem.distinct_functions == 1):
            on = f"on the {own.noun}s that each pair has in common"
    if own.budgets_differ:
        budget = "each pair's shorter budget"
        if len(own.verdict.order) == 2:
            shorter = min(each.reach for each in own.problem.algorithms if each.budgets)
            budget = f"the shorter budget of {plural(int(shorter), 'evaluation')}"
        return f"Within {budget} {on}".strip()
    if not own.verdict.evaluations:
        return capitalised(on) or "With no run cut off"
    return f"{'Within' if own.by_rank and own.problem.target_known else 'After'} {own.moment} {on}".strip()


def setting(own: Standings, on: str | None = None) -> str:
    """The budget, the instances and, where the next sentence would not show it, the measure."""
    where = _where(own, on)
    if not own.by_rank:
        return where
    if not own.problem.target_known:
        return f"{where}, ranked by best value and then by time"
    if not any(each.solved for each in own.efforts.values()):
        return f"{where}, no run reached {own.goal}" + ". Ranked by best value" * bool(own.values)
    is_open = own.values and any(each.solved < each.runs for each in own.efforts.values())
    return f"{where}, ranked by time to {own.goal}{' and then by best value' if is_open else ''}"


def opening(own: Standings) -> str:
    verdict, leader = own.verdict, own.verdict.leader
    if all(each.infeasible == each.runs for each in own.problem.algorithms):
        return f"{_where(own)}, no run found a feasible string."
    if len(verdict.order) == 1:
        return _alone(own, own.name(leader))
    if not own.matches:
        return f"{claim(verdict, _MOST_NAMED[1])}."
    is_blind = not own.values or (own.budgets_differ and all_tie(verdict))
    if own.by_rank and is_blind and not any(each.solved for each in own.efforts.values()):
        return f"{_where(own)}, no run reached {own.goal}, so the algorithms cannot be ranked."
    rivals = [label for label in verdict.order if label in own.matches]
    means = figures(own, rivals if len(rivals) <= 2 else rivals[:1]) if own.are_figures_comparable else ""
    where = setting(own) if own.by_rank or means else f"{setting(own)}, by {verdict.measure}"
    effects = [effect(own, match) for match in map(own.matches.__getitem__, rivals[:1]) if match.wins or match.losses]
    if all_tie(verdict):
        shared = means and figures(own, []).replace("Its ", "Their ", 1).replace("It ", "Each ", 1)
        sentences = [shared, _infeasible(own)]
    elif own.is_too_small:
        sentences = ["These are too few runs for any difference to be shown.", means, *effects, _infeasible(own)]
    else:
        sentences = [disagreement(own), means, _infeasible(own) or "".join(effects), _control(verdict)]
    tested = not own.is_too_small
    return within_limit(lambda most: f"{where}, {claim(verdict, most, own.name, tested)}.", sentences)


def _alone(own: Standings, name: str) -> str:
    said, where = figures(own, []), _where(own)
    if said.startswith("It took"):
        return f"{where}, {name} reached {own.goal} in every run. {said}"
    if said.startswith("It solved"):
        return f"{where}, {name}{said.removeprefix('It')}"
    unsolved = f" No run reached {own.goal}." if own.by_rank and own.problem.target_known else ""
    mean = own.mean(own.verdict.leader)
    figure = f"a {own.value_measure} of {own.number(mean.value)}" if mean else "no mean value to show"
    return f"{where}, {name} has {figure}.{unsolved}"
