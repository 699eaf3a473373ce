"""Yang, Cheong and Yu's three use cases in one small table: who is best for each."""

from collections.abc import Iterator, Sequence

from gpu_walsh.analysis.comparison import Comparison
from gpu_walsh.analysis.description import Description
from gpu_walsh.analysis.verdicts import Duel, in_order
from gpu_walsh.reports.comparison import requirement
from gpu_walsh.reports.elements import Element, Table
from gpu_walsh.reports.words import percent, short


def _row(use_case: str, best: Sequence[str], figure: str, duels: Sequence[Duel], rivals: int) -> list[str]:
    """`best` are those that share the top figure."""
    beaten = sum(duel.better == best[0] for duel in duels)
    beats = "none" if not beaten else "all" if beaten == rivals else f"{beaten} of {rivals}"
    return [use_case, best[0] if len(best) == 1 else f"{len(best)} tie", figure, beats]


def _top(figures: dict[str, float]) -> list[str]:
    return [name for name, figure in figures.items() if figure == max(figures.values())]


def _rows(found: Comparison, problem: Description) -> Iterator[list[str]]:
    labels, rivals = [each.algorithm for each in found.efforts], len(found.efforts) - 1
    if problem.target_known and any(duel.lead for duel in found.first):
        best = in_order(found.first, sorted({name for duel in found.first if duel.lead for name in duel.pair}))[0]
        own = [duel.seen_from(best) for duel in found.first if best in duel.pair]
        wins, losses = sum(duel.figure_a or 0 for duel in own), sum(duel.figure_b or 0 for duel in own)
        yield _row("First to succeed (win rate)", [best], percent(wins / (wins + losses)), found.first, rivals)
    if problem.target_known and problem.same_instances and any(each.solved.value for each in found.give_up):
        top = _top({each.algorithm: each.solved.value for each in found.give_up})
        entry = found.give_up[labels.index(top[0])]
        threshold = entry.figures.advised_threshold
        policy = f"giving up at {short(threshold)}" if threshold else "never giving up"
        yield _row(
            f"Most solved per {short(entry.total_budget)}, {policy}",
            top,
            short(entry.solved.value),
            found.yields,
            rivals,
        )
    for name, duels in list(found.deadlines.duels.items())[-1:]:
        chances = [each for each in found.deadlines.chances if each.requirement == name]
        known = {each.algorithm: each.probability.value for each in chances if each.probability}
        if known and problem.same_instances:
            yield _row(
                f"Reach {requirement(chances[0], problem)}", _top(known), percent(max(known.values())), duels, rivals
            )


def table(found: Comparison, problem: Description) -> Iterator[Element]:
    if rows := list(_rows(found, problem)):
        header = ["Use case", "Best", "Result", "Beats"]
        kept = slice(None if len(found.efforts) > 1 else -1)
        yield Table("Who is best for each use case", header[kept], [row[kept] for row in rows], names=2)
