"""Figures of suites, scaling studies, races and sweeps."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpu_walsh.algorithms.conventions import parameter_text
from gpu_walsh.analysis.scaling import Scaling
from gpu_walsh.analysis.sequential import Settled
from gpu_walsh.analysis.suite import Suite
from gpu_walsh.analysis.sweep import ByRegret, Setting, Sweep
from gpu_walsh.analysis.tuning import Race
from gpu_walsh.reports.figures import style
from gpu_walsh.reports.figures.style import Drawing, Looks

_MOST_ROWS = 60
_WIDE = 20  # A range that spans this factor gets a logarithmic axis.
_DOT: dict[str, Any] = {"color": "k", "marker": "o", "linestyle": ""}
_RING = _DOT | {"markerfacecolor": "white"}
_SIZE_MARKERS = "1234"
_LAWS = {"power law": "-", "exponential": "--"}
_NUMERIC_KEY = re.compile(r"([\w.]+)=([-+]?\d+\.?\d*(?:e[-+]?\d+)?)")


def settled(pairs: list[Settled]) -> Drawing:
    shown, margin = pairs[:_MOST_ROWS], pairs[0].margin
    key = {"has a winner": _DOT, "has none": _RING, **style.FLAT_BAR, "margin": {"color": "0.9", "linewidth": 5}}
    figure, axes = style.rows([f"{pair.a} : {pair.b}" for pair in shown], "Win rate of the first", key)
    axes.axvspan(0.5 - margin, 0.5 + margin, color="0.9")
    axes.axvline(0.5, color="0.4", linewidth=0.7)
    for row, pair in enumerate(shown):
        style.in_row(axes, row, pair.figures.rate, _DOT if pair.better else _RING)
    axes.set(xlim=(-0.02, 1.02), xticks=(0, 0.25, 0.5, 0.75, 1))
    return Drawing("win_rates", "Each pair's confidence sequence when it was settled.", figure)


def mean_ranks(suite: Suite) -> Drawing:
    verdict, ranked = suite.verdict, {each.algorithm: each for each in suite.ranking}
    key = {"leader, or not behind it": _DOT, "behind": _RING}
    sizes = {f"at {size}": size for size in list(suite.ranking[0].mean_rank_by_size)[: len(_SIZE_MARKERS)]}
    key |= {
        text: _DOT | {"color": "0.55", "marker": marker} for text, marker in zip(sizes, _SIZE_MARKERS, strict=False)
    }
    figure, axes = style.rows(verdict.order, f"Mean rank by {'AOCC' if suite.by_aocc else 'final regret'}", key)
    for row, name in enumerate(verdict.order):
        for text, size in sizes.items():
            axes.plot(ranked[name].mean_rank_by_size[size], row, **key[text])
        axes.plot(ranked[name].mean_rank, row, **(_RING if name in verdict.behind else _DOT))
    axes.set(xlim=(0.7, len(ranked) + 0.3), xticks=range(1, len(ranked) + 1, 1 + len(ranked) // 9))
    return Drawing("critical_difference", "Mean ranks over the problems, where 1 is best, and the verdict.", figure)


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


def _laws(own: Scaling) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """The fits that the sizes allow."""
    laws, fit = dict[str, Callable[[np.ndarray], np.ndarray]](), own.fit
    if fit and fit.law in ("power", "either"):
        laws["power law"] = lambda bits: fit.factor * bits**fit.exponent.value
    if fit and fit.law in ("exponential", "either"):
        laws["exponential"] = lambda bits: fit.exponential_factor * fit.base.value**bits
    return laws


def scaling(fits: list[Scaling], looks: Looks) -> Drawing:
    key = {each.algorithm: style.without(looks[each.algorithm], "linestyle") for each in fits} | dict(style.BAR)
    key |= {
        law: {"color": "0.4", "linestyle": dashes}
        for law, dashes in _LAWS.items()
        if any(law in _laws(e) for e in fits)
    }
    figure, axes = style.plot(key, "Bits", "ERT (evaluations)")
    sizes = np.unique([point.bits for each in fits for point in each.sizes])
    for each in fits:
        look, own = looks[each.algorithm], np.array([point.bits for point in each.sizes])
        style.with_bars(axes, own, style.ends(point.ert for point in each.sizes), look, line=False)
        across = np.geomspace(own[0], own[-1], 30)
        for law, curve in _laws(each).items():
            axes.plot(across, curve(across), color=look["color"], linestyle=_LAWS[law], linewidth=0.8)
    axes.set_xlim(sizes[0] / 1.1, sizes[-1] * 1.1)
    style.logarithmic(axes, "x")
    if any(point.ert for each in fits for point in each.sizes):
        style.logarithmic(axes, "y")
    axes.set_xticks(sizes[:: 1 + len(sizes) // 8])
    return Drawing(
        "scaling", "ERT at each size, and the fits that the sizes allow. A size with no success has no point.", figure
    )


def parameters(race: Race) -> Drawing:
    marks: style.Key = {
        "a setting": _DOT | {"color": "#0072b2", "marker": "."},
        "the default": _DOT | {"marker": "x"},
        "the winner": _DOT | {"color": "#d55e00", "marker": "|", "markersize": 7},
    }
    figure, panels = style.panels([""] * len(race.parameters), marks, right=0.15)
    for axes, key in zip(panels, race.parameters, strict=False):
        values = [*(trial[key] for trial in race.trials), race.parameters[key]]
        numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values[1:])
        if numeric:  # The default may be no number.
            across = np.array([value if isinstance(value, int | float) else np.nan for value in values], float)
        else:
            choices, across = np.unique([parameter_text(None, key, value) for value in values], return_inverse=True)
            axes.set_xticks(range(len(choices)), map(style.name, choices))
        axes.plot(across[1:-1], race.scores[1:], ".", color="#0072b2", alpha=0.5, markeredgewidth=0)
        axes.plot(across[0], race.scores[0], "x", color="k", markersize=6)
        axes.axvline(across[-1], color="#d55e00")
        axes.set(xlabel=style.name(key), ylabel="Mean regret")
        if numeric and key in race.logarithmic:
            style.logarithmic(axes, "x")
    return Drawing(
        "parameters",
        "Each setting's first round, against each parameter.",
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
            figure, axes = style.plot({**{label: looks[label] for label in points}, **style.BAR}, keys.pop(), measure)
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
            figure, axes = style.rows(
                [f"{each.group} {each.name}".strip() for each in own[:_MOST_ROWS]], measure, style.FLAT_BAR
            )
            for row, estimate in enumerate(figures[:_MOST_ROWS]):
                style.in_row(axes, row, estimate, _DOT)
        yield Drawing("sweep" if by_regret else "sweep_ert", f"{measure} of each setting, with 95% intervals.", figure)
