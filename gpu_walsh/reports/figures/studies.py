"""Figures of suites, scaling studies, races and sweeps."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gpu_walsh.analysis.scaling import Scaling
from gpu_walsh.analysis.sequential import Settled
from gpu_walsh.analysis.suite import Suite
from gpu_walsh.analysis.sweep import ByRegret, Setting, Sweep
from gpu_walsh.analysis.tuning import Race
from gpu_walsh.reports.figures import style
from gpu_walsh.reports.figures.style import Drawing, Looks
from gpu_walsh.reports.words import value_text
from gpu_walsh.stats import Estimate

_MOST_ROWS = 60
_WIDE = 20  # A range that spans this factor gets a logarithmic axis.
_NUMERIC_KEY = re.compile(r"([\w.]+)=([-+]?\d+\.?\d*(?:e[-+]?\d+)?)")


def settled(pairs: list[Settled]) -> Drawing:
    shown, margin = pairs[:_MOST_ROWS], pairs[0].margin
    figure, axes = style.rows([f"{pair.a} : {pair.b}" for pair in shown], "Win rate of the first")
    axes.axvspan(0.5 - margin, 0.5 + margin, color="0.9")
    axes.axvline(0.5, color="0.4", linewidth=0.7)
    for row, pair in enumerate(shown):
        style.in_row(
            axes, row, pair.figures.rate, {"color": "k", "marker": "o", "markerfacecolor": "k" if pair.better else "w"}
        )
    axes.set(xlim=(-0.02, 1.02), xticks=(0, 0.25, 0.5, 0.75, 1))
    return Drawing("win_rates", "Each pair's confidence sequence when it was settled. The margin is grey.", figure)


def critical_difference(suite: Suite, looks: Looks) -> Drawing:
    names, ranks = [each.algorithm for each in suite.ranking], [each.mean_rank for each in suite.ranking]
    figure, axes = style.rows(names, "Mean rank (1 is best)")
    undecided, count = {frozenset(duel.pair) for duel in suite.duels if not duel.better}, len(names)
    columns = [
        [row, *later]
        for row in range(count)
        if (later := [r for r in range(row + 1, count) if {names[row], names[r]} in undecided])
    ]
    for place, joined in enumerate(columns, 1):  # Pairwise tests are not transitive, so bars over ranges would mislead.
        across = [count * (1.05 + 0.3 * place / max(len(columns), 4))] * len(joined)
        axes.plot(across, joined, color="0.45", linewidth=0.7, marker="o", markersize=2.5, markerfacecolor="white")
        axes.plot(across[0], joined[0], "o", color="k", markersize=2.5)
    for row, label in enumerate(names):
        style.in_row(axes, row, Estimate(ranks[row]), looks[label])
    axes.set(xlim=(0.7, count * (1.42 if columns else 1.05)), xticks=range(1, count + 1, 1 + count // 9))
    caption = "Mean ranks. On the right, each black dot is joined to those behind it that it cannot be told from."
    return Drawing("critical_difference", caption, figure)


def ecdf(suite: Suite, looks: Looks) -> Drawing:
    figure, axes = style.plot(
        {e.algorithm: looks[e.algorithm] for e in suite.ranking}, "Evaluations", "Share of targets reached"
    )
    for each in suite.ranking:
        axes.plot(suite.evaluations, each.ecdf, **looks[each.algorithm], markevery=5)
    style.logarithmic(axes, "x")
    axes.set_ylim(0, 1.02)
    return Drawing(
        "ecdf", "The ECDF over all problems, targets and runs. AOCC is the share of the area below it.", figure
    )


def scaling(fits: list[Scaling], looks: Looks) -> Drawing:
    figure, axes = style.plot({each.algorithm: looks[each.algorithm] for each in fits}, "Bits", "ERT (evaluations)")
    sizes = np.unique([point.bits for each in fits for point in each.sizes])
    for each in fits:
        look, own = looks[each.algorithm], np.array([point.bits for point in each.sizes])
        style.with_bars(axes, own, style.ends(point.ert for point in each.sizes), look, line=False)
        if each.exponent and each.factor:
            axes.plot(own, each.factor * own**each.exponent.value, **style.without(look, "marker"))
    axes.set_xlim(sizes[0] / 1.1, sizes[-1] * 1.1)
    style.logarithmic(axes, "x")
    if any(point.ert for each in fits for point in each.sizes):
        style.logarithmic(axes, "y")
    axes.set_xticks(sizes[:: 1 + len(sizes) // 8])
    return Drawing(
        "scaling", "ERT with 95% intervals, and the fitted power laws. A size with no success has no point.", figure
    )


def parameters(race: Race) -> Drawing:
    figure, panels = style.panels([""] * len(race.parameters), right=0.15)
    for axes, key in zip(panels, race.parameters, strict=False):
        values = [*(trial[key] for trial in race.trials), race.parameters[key]]
        numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values[1:])
        if numeric:  # The default may be no number.
            across = np.array([value if isinstance(value, int | float) else np.nan for value in values], float)
        else:
            choices, across = np.unique([value_text(value) for value in values], return_inverse=True)
            axes.set_xticks(range(len(choices)), map(style.name, choices))
        axes.plot(across[1:-1], race.scores[1:], ".", color="#0072b2", alpha=0.5, markeredgewidth=0)
        axes.plot(across[0], race.scores[0], "x", color="k", markersize=6)
        axes.axvline(across[-1], color="#d55e00")
        axes.set(xlabel=style.name(key), ylabel="Mean regret")
        if numeric and key in race.logarithmic:
            style.logarithmic(axes, "x")
    return Drawing(
        "parameters",
        "Each setting's first round, against each parameter. × is the default, and the line the winner.",
        figure,
    )


def _numeric(setting: Setting) -> tuple[str, float] | None:
    """The one number that sets it apart from its algorithm's other settings."""
    if setting.group:
        match = None if setting.entrant.parameters else _NUMERIC_KEY.fullmatch(setting.group)
        return match and (match[1], float(match[2]))
    (key, value), *others = setting.entrant.parameters.items() or [("", None)]
    return (key, float(value)) if type(value) in (int, float) and not others else None  # type: ignore[arg-type]


def sweep(found: Sweep, looks: Looks) -> Iterator[Drawing]:
    for by_regret in (True, False):
        own = [
            s for ranking in found.rankings for s in ranking.settings if isinstance(s.headline, ByRegret) == by_regret
        ]
        figures = [s.headline.regret if isinstance(s.headline, ByRegret) else s.headline.ert for s in own]
        if not any(figures):
            continue
        measure, places = "Mean regret" if by_regret else "ERT", [_numeric(setting) for setting in own]
        if len(keys := {place[0] for place in places if place}) == 1:
            points = defaultdict(list)
            for setting, place, estimate in zip(own, places, figures, strict=True):
                points[setting.entrant.algorithm].append((place[1] if place else np.nan, *style.ends([estimate])[:, 0]))
            figure, axes = style.plot({label: looks[label] for label in points}, keys.pop(), measure)
            for label, listed in points.items():
                across, *values = np.array(sorted(listed)).T
                if np.isnan(across).all():  # An algorithm that was not swept.
                    axes.axhline(values[0][0], **style.without(looks[label], "marker"))
                else:
                    style.with_bars(axes, across, np.array(values), looks[label])
            numbers = [place[1] for place in places if place]
            if 0 < _WIDE * min(numbers) <= max(numbers):
                style.logarithmic(axes, "x")
        else:
            figure, axes = style.rows([f"{each.group} {each.name}".strip() for each in own[:_MOST_ROWS]], measure)
            for row, (setting, estimate) in enumerate(zip(own[:_MOST_ROWS], figures, strict=False)):
                style.in_row(axes, row, estimate, looks[setting.entrant.algorithm])
        yield Drawing("sweep" if by_regret else "sweep_ert", f"{measure} of each setting, with 95% intervals.", figure)
