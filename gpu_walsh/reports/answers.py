"""The verdict of a comparison: a sentence of fact, and a line for each question."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gpu_walsh.analysis.comparison import Comparison
from gpu_walsh.analysis.deadlines import USER
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.verdicts import Duel, Standing
from gpu_walsh.reports import values
from gpu_walsh.reports.description import scant_evidence, scope
from gpu_walsh.reports.elements import Element, Paragraph
from gpu_walsh.reports.words import listing, p_clause, percent, plural, short

_MOST_LISTED = 7
_MOST_DISAGREEMENTS = 3


@dataclass(frozen=True)
class Wording:
    """How one question's answer is put."""

    firmly: str
    usually: str
    open: str
    figures: Callable[[Duel], str]


def _shares(duel: Duel) -> str:
    return f"{percent(duel.figure_a)} against {percent(duel.figure_b)}"


def _erts(duel: Duel) -> str:
    return f"ERT {short(duel.figure_a)} against {short(duel.figure_b) if duel.figure_b else 'no success'}"


def _wins(duel: Duel) -> str:
    return f"first on {plural(int(duel.figure_a or 0), 'instance')} against {int(duel.figure_b or 0):,}"


def _pairs_of_runs(duel: Duel) -> str:
    return f"first in {percent(duel.figure_a)} of pairs of runs" if duel.figure_a is not None else "no pair decided"


RELIABLE = Wording("succeeds more often than", "is usually more reliable than", "succeeds more often", _shares)
CHEAP = Wording("needs fewer evaluations than", "usually needs fewer evaluations than", "needs fewer", _erts)
_FIRST = Wording("is clearly faster than", "is usually faster than", "is first more often", _wins)
_FIRST_BY_RUN = Wording(_FIRST.firmly, _FIRST.usually, _FIRST.open, _pairs_of_runs)
_IN_TIME = Wording("meets it more often than", "usually meets it more often than", "meets it more often", _shares)


def _evidence(duels: list[Duel], wording: Wording, instances: int, tested: bool = True) -> str:
    """The figures against the nearest of these rivals."""
    duel = duels[0]
    text = wording.figures(duel)
    if duel.instances < instances:
        text += f", of the {plural(duel.instances, 'instance')} that both ran"
    if tested:
        text += f", {p_clause(duel.adjusted_p_value)}"
    return f"({text})" if len(duels) == 1 else f"(with {duel.b}: {text})"


def answer(standing: Standing, wording: Wording, instances: int) -> str:
    leader, sentences = standing.leader, []
    for duels, claim in ((standing.beats, wording.firmly), (standing.usually_beats, wording.usually)):
        if duels:
            evidence = _evidence(duels, wording, instances, tested=duels is standing.beats)
            sentences.append(f"{leader} {claim} {listing([duel.b for duel in duels])} {evidence}.")
    if duels := standing.undecided:
        rivals = duels[0].b if len(duels) == 1 else f"any of {listing([duel.b for duel in duels])}"
        evidence = _evidence(duels, wording, instances)
        sentences.append(f"The data cannot tell whether {leader} or {rivals} {wording.open} {evidence}.")
    if standing.loses:
        sentences.append(f"There is no one best: {leader} loses to {listing([duel.b for duel in standing.loses])}.")
    return " ".join(sentences)


def _facts(found: Comparison, problem: Description) -> str:
    efforts = sorted(found.efforts, key=lambda effort: -effort.figures.success_rate.value)
    budgets = {entry.budgets for entry in problem.algorithms if entry.budgets}
    where = f"On {scope(problem)}"
    if len(budgets) == 1 and len(set(min(budgets))) == 1:
        where += f", within {plural(min(budgets)[0], 'evaluation')}"
    if not problem.same_instances:
        where += ", of which not every algorithm ran each"
    did = "solved" if problem.target is None else f"reached {problem.target:.15g} in"
    first, rates = efforts[0], [percent(effort.figures.success_rate.value) for effort in efforts]
    if len(efforts) == 1:
        return f"{where}, {first.algorithm} {did} {first.figures.solved:,} of {plural(first.figures.runs, 'run')}."
    if len(set(rates)) == 1:
        return f"{where}, {listing([effort.algorithm for effort in efforts])} each {did} {rates[0]} of their runs."
    if len(efforts) > _MOST_LISTED:
        return f"{where}, the {len(efforts)} algorithms {did} from {rates[-1]} to {rates[0]} of their runs."
    others = [f"{effort.algorithm} {rate}" for effort, rate in zip(efforts[1:], rates[1:], strict=True)]
    return f"{where}, {listing([f'{first.algorithm} {did} {rates[0]} of its runs', *others])}."


def _first(found: Comparison, standing: Standing, instances: int) -> str:
    text = answer(standing, _FIRST_BY_RUN if found.on_repeats else _FIRST, instances)
    if instances == 1 and not found.on_repeats:
        return f"{text} Add repeats."
    for wins in found.win_rates if standing.undecided and not found.on_repeats else ():
        if {wins.a, wins.b} == set(standing.undecided[0].pair) and wins.instances_needed and wins.rate:
            rate = max(wins.rate.value, 1 - wins.rate.value, 0.55)
            text += f" About {wins.instances_needed:,} instances would show a win rate of {rate:.0%}."
    return text


def _questions(found: Comparison, problem: Description) -> Iterator[str]:
    first, count = Standing.of(found.first), problem.instances
    if first is None:
        yield "Cannot tell which is faster: the algorithms share no instance."
        return
    if not any(effort.figures.solved for effort in found.efforts):
        yield "Cannot tell which is faster: no run reached the target. Raise the budget, or set an easier target."
    else:
        if not problem.target_known:
            yield "Below, success is reaching the best value that any run found."
        if all(effort.figures.mean for effort in found.efforts):
            yield "Reliable: every run succeeded."
        elif reliable := Standing.of(found.reliable):
            yield f"Reliable: {answer(reliable, RELIABLE, count)}"
        if cheap := Standing.of(found.cheap):
            yield f"Cheap: {answer(cheap, CHEAP, count)}"
        yield f"First: {_first(found, first, count)}"
    if in_time := found.deadline_standing:
        name, standing = in_time
        yield f"{'Deadline' if name == USER else f'Deadline ({name})'}: {answer(standing, _IN_TIME, count)}"


def _giving_up(found: Comparison) -> str:
    advised = [entry for entry in found.give_up if entry.figures.advised_threshold]
    rest = [entry.algorithm for entry in found.give_up if entry.figures.threshold and entry not in advised]
    sentences = [
        f"With {entry.algorithm}, give up on an instance after {entry.figures.advised_threshold:,.0f} evaluations: "
        f"it solves {short(gain.value)} times as many."
        for entry in advised
        if (gain := entry.figures.gain)
    ]
    if len(advised) > 2:
        sentences = [f"Giving up early pays for {listing([entry.algorithm for entry in advised])}."]
    if rest:
        sentences.append(f"With {listing(rest, 'or')}, do not give up: the data show no gain.")
    return " ".join(sentences)


def verdict(found: Comparison, problem: Description) -> Iterator[Element]:
    by_value = found.values and values.opening(found.values, problem, in_generations=False, noun="instance")
    if problem.target_known or not by_value:
        yield Paragraph(
            _facts(found, problem) if problem.target_known else f"These runs are on {scope(problem)}.", "verdict"
        )
        if by_value:
            yield Paragraph(by_value, "answer")
    else:
        yield Paragraph(by_value, "verdict")
    if len(found.efforts) > 1:
        yield from (Paragraph(line, "answer") for line in _questions(found, problem))
    if problem.target_known and (advice := _giving_up(found)):
        yield Paragraph(advice, "answer")
    duels = [*found.reliable, *found.cheap, *(pair.duel for pair in found.deadlines.pairs)]
    if any(duel.usually_better for duel in duels + (found.values.duels if found.values else [])):
        yield from scant_evidence(problem)


def disagreements(found: Comparison) -> Iterator[Element]:
    clear = [entry for entry in found.disagreements if entry.beyond_noise]
    for entry in clear[:_MOST_DISAGREEMENTS]:
        yield Paragraph(
            f"The {entry.usual_figure} and the {entry.use_case} disagree: "
            f"the first favours {entry.usual_figure_prefers}, the second {entry.use_case_prefers}."
        )
    if len(clear) > _MOST_DISAGREEMENTS:
        yield Paragraph(f"summary.json lists all {len(clear):,} such disagreements.", "note")
