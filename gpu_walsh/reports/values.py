"""The verdict on best values, and its table."""

from collections.abc import Iterator

from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.regret import CONTROL, Basis, Checkpoint, Regret
from gpu_walsh.analysis.verdicts import Duel, Standing
from gpu_walsh.reports.description import scope
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import in_own_units, listing, p_clause, p_text, plural, short, verb, with_margin

_FOUR_PLACES = 100  # Instances. With fewer, a fourth decimal place is noise.
SCALES = {
    Basis.OPTIMUM: ("Regret", "Mean regret: 0 is the optimum, 1 is a random string"),
    Basis.BOUND: ("Gap", "Mean gap: 0 is a bound that no string passes, 1 is a random string"),
    Basis.BEST_FOUND: ("Gap", "Mean gap: 0 is the best value found, 1 is where runs start"),
}


def _rivals(duels: list[Duel]) -> list[str]:
    return [duel.b for duel in duels]


def moment(row: Regret, in_generations: bool) -> str:
    if in_generations and row.generations is not None:
        return plural(row.generations, "generation")
    return plural(row.evaluations, "evaluation")


def _figure(row: Regret) -> str:
    """Only what is known: with no optimum, the value itself."""
    if row.basis is Basis.OPTIMUM:
        return f"a mean regret of {with_margin(row.regret, '.4f')}"
    if row.best_value is None:
        return f"a mean gap of {with_margin(row.regret, '.4f')}" if row.regret else "no mean value to show"
    bound = "" if row.gap_to_bound is None else f", which is {short(row.gap_to_bound)} short of a bound"
    return f"a mean best value of {in_own_units(row.best_value)}{bound}"


def _lead(checkpoint: Checkpoint, standing: Standing) -> str:
    best, rows = checkpoint.ranked[0], {row.algorithm: row for row in checkpoint.rows}
    name, figure, tied = best.algorithm, _figure(best), _rivals(standing.undecided)
    if not standing.beats and not standing.usually_beats:
        return f"the data cannot tell {listing([name, *tied])} apart. The leader, {name}, has {figure}."
    if tied:
        text = f"{name} leads with {figure}, but cannot be told from {listing(tied, 'or')}."
    elif standing.usually_beats or standing.loses or len(standing.beats) < len(rows) - 1:
        text = f"{name} leads with {figure}."
    else:
        text = f"{name} is best, with {figure}."
    if standing.usually_beats:
        text += f" It is usually ahead of {listing(_rivals(standing.usually_beats))}."
    if standing.beats and (pair := checkpoint.between(standing.beats[0].b, name)):
        rival = pair.duel.a
        text += f" Clearly behind is {rival}" if standing.usually_beats else f" Next is {rival}"
        if best.basis is Basis.OPTIMUM or rows[rival].best_value is None:
            text += f", {'by' if standing.usually_beats else 'behind by'} {with_margin(pair.difference, '.4f')}."
        else:
            text += f", at {in_own_units(rows[rival].best_value)} ({p_clause(pair.duel.adjusted_p_value)})."
    if standing.loses:
        text += f" It is behind {listing(_rivals(standing.loses))} on the instances that they share."
    return text


def opening(checkpoint: Checkpoint, problem: Description, in_generations: bool, noun: str) -> str:
    best, standing = checkpoint.ranked[0], checkpoint.standing
    when = f"After {moment(best, in_generations)} on {scope(problem, noun)}"
    if standing is None:
        return f"{when}, {best.algorithm} has {_figure(best)}."
    return f"{when}, {_lead(checkpoint, standing)}"


def against_control(checkpoint: Checkpoint) -> str:
    control = checkpoint.against_control
    if control is None:
        absent = all(row.algorithm != CONTROL for row in checkpoint.rows)
        return f"Add {CONTROL} to algorithms to see how they stand against random search." if absent else ""
    firm = [duel.b for duel in control.loses if duel.better]
    usually = [duel.b for duel in control.loses if not duel.better]
    parts = []
    if firm:
        parts.append(f"{verb(firm)} better than random search")
    if usually:
        parts.append(
            f"{verb(usually)} usually better" if firm else f"{verb(usually)} usually better than random search"
        )
    if not parts:
        parts.append("No algorithm beats random search" if control.beats else "None is shown to beat random search")
    if control.undecided:
        parts.append(f"{listing(_rivals(control.undecided))} cannot be told from it")
    if control.usually_beats:
        parts.append(f"{verb(_rivals(control.usually_beats))} usually worse")
    if control.beats:
        parts.append(f"{verb(_rivals(control.beats))} worse")
    return "; ".join(parts) + "."


def table(checkpoint: Checkpoint, own_units: bool = True) -> Iterator[Element]:
    names, basis = [row.algorithm for row in checkpoint.ranked], checkpoint.rows[0].basis
    rivals = names[:1] if len(names) > 1 else []
    if CONTROL in names[1:] and not own_units:
        rivals.append(CONTROL)
    column, title = SCALES[basis]
    header, rows = ["Algorithm"], [[name] for name in names]
    if own_units and any(row.best_value for row in checkpoint.rows):
        header.append("Best value")
        for cells, row in zip(rows, checkpoint.ranked, strict=True):
            cells.append(in_own_units(row.best_value))
    header += [column, *(title for rival in rivals for title in (f"Minus {rival}", "p"))]
    plenty = all(duel.instances >= _FOUR_PLACES for duel in checkpoint.duels)
    for cells, row in zip(rows, checkpoint.ranked, strict=True):
        cells.append(with_margin(row.regret, ".4f" if plenty else ".3f"))
        for rival in rivals:
            if pair := checkpoint.between(row.algorithm, rival):
                p = "usual" if pair.duel.usually_better else p_text(pair.duel.adjusted_p_value)
                cells += [with_margin(pair.difference, "+.4f" if plenty else "+.3f"), p]
            else:
                cells += ["", ""]
    yield Table(title, header, rows)
    yield Paragraph("Intervals are 95%. Differences are paired, and p has Holm's correction.", "note")
