"""The verdicts and tables of suites, scaling studies and races."""

import re
from collections.abc import Iterator

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.analysis.scaling import AtSize, Scaling
from gpu_walsh.analysis.suite import Suite
from gpu_walsh.analysis.tuning import DEFAULT, TUNED, Race, Tuning
from gpu_walsh.analysis.verdicts import Standing
from gpu_walsh.reports import answers, description
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, p_clause, p_text, plural, short, value_text, with_interval

_COLUMNS = 6  # Algorithms in one table.
_BY_RANK = answers.Wording(
    "ranks ahead of", "", "ranks ahead", lambda duel: f"mean rank {duel.figure_a:.2f} against {duel.figure_b:.2f}"
)


def _suite(suite: Suite, problems: list[Findings]) -> Iterator[Element]:
    best, count, standing = suite.ranking[0], len(suite.problems), suite.standing
    where = f"Over {count} problems" if suite.over_problems else f"On these {count} problems alone"
    if standing:
        yield Paragraph(f"{where}: {answers.answer(standing, _BY_RANK, count)}", "verdict")
    else:
        yield Paragraph(f"{where}, {best.algorithm} has an AOCC of {with_interval(best.aocc, '.3f')}.", "verdict")
    names = [each.algorithm for each in suite.ranking]
    if absent := sorted({label for each in problems for label in each.dataset.labels} - set(names)):
        yield Paragraph(f"Not ranked, for lack of runs on some problems: {listing(absent)}.", "warning")
    against = {duel.seen_from(best.algorithm).b: duel for duel in suite.duels if best.algorithm in duel.pair}
    rows = [
        [
            each.algorithm,
            f"{each.mean_rank:.2f}",
            with_interval(each.aocc, ".3f"),
            p_text(against[each.algorithm].adjusted_p_value) if each.algorithm in against else "",
        ]
        for each in suite.ranking
    ]
    yield Table("Ranking", ["Algorithm", "Mean rank", "AOCC", "p against the first"], rows)
    test = "Wilcoxon's test over problems" if suite.over_problems else "a sign test over runs"
    yield Paragraph(
        f"AOCC is the share of targets reached, averaged over log evaluations. Ranks are by AOCC, and p is {test} with "
        "Holm's correction.",
        "note",
    )
    cells = {(cell.problem, cell.algorithm): f"{cell.aocc:.3f}{'*' if cell.rank == 1 else ' '}" for cell in suite.cells}
    for first in range(0, len(names), _COLUMNS):
        own = names[first : first + _COLUMNS]
        rows = [[problem, *(cells[problem, name] for name in own)] for problem in suite.problems]
        yield Table("AOCC on each problem (* highest)", ["Problem", *own], rows)


def _at_size(point: AtSize) -> str:
    if not point.ert:
        return "none solved"
    return with_interval(point.ert) + (f" {point.solved}/{point.runs}" if point.solved < point.runs else "")


def _growth(own: Scaling) -> str:
    roughly = "roughly " if own.power_law_fits is False else ""
    return f"{roughly}n^{with_interval(own.exponent, '.2f')} for {own.algorithm}"


def _scaling(scaling: list[Scaling], largest: Findings) -> Iterator[Element]:
    sizes = [point.bits for point in scaling[0].sizes]
    fitted = [each for each in scaling if each.exponent]
    growths = [_growth(each) for each in fitted]
    claim = f"grow as {listing(growths)}" if fitted else "cannot be fitted, since too few runs got there"
    yield Paragraph(f"From n = {sizes[0]:,} to {sizes[-1]:,} bits, the evaluations to the target {claim}.", "verdict")
    if curved := [each.algorithm for each in fitted if each.power_law_fits is False]:
        yield Paragraph(f"A power law does not fit {listing(curved)}: do not extrapolate.", "warning")
    if unfitted := [each.algorithm for each in scaling if not each.exponent]:
        yield Paragraph(
            f"No exponent for {listing(unfitted)}: too few runs succeeded at some size. Raise the budget.", "warning"
        )
    if len(sizes) == 2:
        yield Paragraph("Two sizes cannot show whether a power law fits.", "answer")
    if largest.comparison and (standing := Standing.of(largest.comparison.cheap)):
        yield Paragraph(
            f"At {sizes[-1]:,} bits: {answers.answer(standing, answers.CHEAP, largest.description.instances)}", "answer"
        )
    for first in range(0, len(scaling), _COLUMNS // 2):
        own = scaling[first : first + _COLUMNS // 2]
        rows = [[f"{bits:,}", *(_at_size(each.sizes[place]) for each in own)] for place, bits in enumerate(sizes)]
        rows.append(["Exponent", *(with_interval(each.exponent, ".2f") for each in own)])
        yield Table("ERT at each size", ["Bits", *(each.algorithm for each in own)], rows)
    yield Paragraph(
        "Intervals are 95%. ERT counts the evaluations of unsolved runs too. A fraction is the runs solved.", "note"
    )


def tuned_name(race: Race) -> str:
    return re.sub(r"\W", "_", race.algorithm, flags=re.ASCII)[:80] + "_tuned"


def _tuning(tuning: Tuning, held_out: Findings) -> Iterator[Element]:
    race, duel, problem = tuning.race, tuning.duel, held_out.description
    setting = " ".join(f"{key}={value_text(value)}" for key, value in race.parameters.items())
    unseen = (
        f"{plural(problem.instances, 'unseen instance')}" if race.new_instances else "fresh runs of the one instance"
    )
    figures = f"{tuning.measure} {short(duel.figure_a)} against {short(duel.figure_b)}"
    claims = {TUNED: "is better than", DEFAULT: "is worse than", None: "cannot be told from"}
    claim = claims[duel.ahead].replace("is ", "is usually ") if duel.usually_better else claims[duel.ahead]
    if race.parameters == race.default_parameters:
        yield Paragraph(
            f"Of {race.settings} settings of {race.algorithm}, the race kept the defaults ({setting}).", "verdict"
        )
        return
    else:
        evidence = figures if duel.usually_better else f"{figures}, {p_clause(duel.adjusted_p_value)}"
        yield Paragraph(f"On {unseen}, {race.algorithm} with {setting} {claim} its defaults ({evidence}).", "verdict")
    yield Paragraph(
        f"It won a race of {race.settings}. To use it: --config-dir FOLDER/tuned algorithms=[{tuned_name(race)}].",
        "answer",
    )
    rows = [
        [key, value_text(race.default_parameters[key]), value_text(value)] for key, value in race.parameters.items()
    ]
    rows.append(
        [
            tuning.measure.capitalize(),
            *(with_interval(each) if each else NOTHING for each in (tuning.default, tuning.held_out)),
        ]
    )
    yield Table("Defaults and winner, on runs that the race never saw", ["", "Default", "Tuned"], rows)
    yield from description.parameters([held_out.method])


def report(analysis: Analysis) -> Iterator[Element]:
    if analysis.tuning:
        yield from _tuning(analysis.tuning, analysis.problems[0])
    elif analysis.suite or analysis.scaling:
        yield from (
            _suite(analysis.suite, analysis.problems)
            if analysis.suite
            else _scaling(analysis.scaling, analysis.problems[-1])
        )
        yield from description.parameters([each.method for each in analysis.problems])
