"""Figures of the evaluations to a target."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpu_walsh.analysis.comparison import Comparison
from gpu_walsh.analysis.curves import Convergence, Surface, on_one_instance
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.give_up import GiveUp
from gpu_walsh.reports.figures import style
from gpu_walsh.reports.figures.style import Drawing, Looks
from gpu_walsh.reports.standings import Standings
from gpu_walsh.reports.words import short


def _run_lengths(entries: list[GiveUp], target_known: bool, looks: Looks) -> Drawing:
    goal = "the target" if target_known else "the best value found"
    figure, axes = style.plot(
        {e.algorithm: looks[e.algorithm] for e in entries}, "Evaluations", f"Share of runs at {goal}"
    )
    start, end = min(each.curve.threshold[0] for each in entries), max(each.curve.threshold[-1] for each in entries)
    for entry in entries:
        times, shares = entry.curve.threshold, entry.curve.solved_share
        if shares[-1] == 1:
            times, shares = [*times, end], [*shares, 1]
        axes.step([start, *times], [0, *shares], where="post", **looks[entry.algorithm], markevery=0.15)
    style.logarithmic(axes, "x")
    axes.set_ylim(-0.02, 1.02)
    return Drawing("run_lengths", "Run-length distributions, by Kaplan and Meier's estimate.", figure)


def _give_up(entries: list[GiveUp]) -> Drawing:
    key: style.Key = {
        "instances solved": {"color": "k"},
        "share solved": {"color": "0.55", "linestyle": ":"},
        "best threshold, θ*": {"color": "0.3", "marker": "|", "markersize": 7, "linestyle": ""},
        "re-simulated there": {"color": "k", "marker": "o", "markerfacecolor": "white", "linestyle": ""},
    }
    figure, panels = style.panels([entry.algorithm for entry in entries], key, right=0.5)
    for axes, entry in zip(panels, entries, strict=False):
        curve, right = entry.curve, axes.twinx()
        marker = "o" if len(curve.threshold) < 3 else ""
        axes.plot(curve.threshold, curve.expected_solved, color="k", marker=marker)
        right.step(curve.threshold, curve.solved_share, where="post", color="0.55", linestyle=":", marker=marker)
        if entry.figures.threshold:
            axes.axvline(entry.figures.threshold, color="0.3", linewidth=0.6)
            axes.plot(
                entry.figures.threshold, entry.figures.resimulated_solved, "o", color="k", markerfacecolor="white"
            )
        style.logarithmic(axes, "x")
        axes.set(xlabel="Threshold (evaluations)", ylabel=f"Solved per {short(entry.total_budget)}", ylim=(0, None))
        axes.yaxis.set_major_formatter(lambda value, _: short(value))
        right.set(ylim=(0, 1.02), yticks=(0, 0.5, 1), ylabel="Share solved")
        right.spines.right.set_visible(True)
    return Drawing("give_up", "The instances solved when giving up at each threshold.", figure)


def _win_matrix(found: Comparison) -> Drawing:
    names = sorted({name for duel in found.first for name in duel.pair})
    room = 0.3 + 0.055 * max(map(len, map(style.name, names)))
    width = style.COLUMN if len(names) <= 7 else style.PAGE
    side = min(width - room - 0.7, 0.6 * len(names))
    figure, rates = Figure((width, side + 0.7 * room + 0.2)), np.full((len(names), len(names)), np.nan)
    axes = figure.add_axes(
        (
            (room + (width - room - side - 0.7) / 2) / width,
            (0.7 * room + 0.1) / figure.get_figheight(),
            side / width,
            side / figure.get_figheight(),
        )
    )
    for duel in found.first:
        if decided := (duel.figure_a or 0) + (duel.figure_b or 0):
            a, b, rate = names.index(duel.a), names.index(duel.b), (duel.figure_a or 0) / decided
            rates[a, b], rates[b, a] = rate, 1 - rate
            for row, column in [(a, b), (b, a)] if len(names) <= 16 else ():
                text = f"{rates[row, column]:.0%}{'*' if duel.better else ''}"
                axes.text(
                    column, row, text, ha="center", va="center", color="white" if abs(rate - 0.5) > 0.3 else "black"
                )
    axes.set_facecolor("0.75")
    image = axes.imshow(rates, cmap="RdBu", vmin=0, vmax=1, interpolation="nearest")
    bar = axes.inset_axes((1 + 0.06 / side, 0, 0.08 / side, 1))
    figure.colorbar(image, cax=bar, ticks=(0, 0.5, 1), label="Row first (* significant)")
    axes.set_xticks(range(len(names)), map(style.name, names), rotation=35, ha="right")
    axes.set_yticks(range(len(names)), map(style.name, names))
    return Drawing("win_rate", "How often the row is first against the column. Grey is undecided.", figure)


def _surface(entries: list[Surface]) -> Drawing:
    figure, panels = style.panels([entry.algorithm for entry in entries], {}, right=0.6)
    for axes, entry in zip(panels, entries, strict=False):
        deadlines, chances = entry.deadlines, np.array(entry.probability, float)
        image = axes.imshow(chances, origin="lower", aspect="auto", vmin=0, vmax=1, interpolation="nearest")
        marks = np.unique(np.linspace(0, len(deadlines) - 1, 4).astype(int))
        axes.set_xticks(marks, [short(deadlines[mark]) for mark in marks])
        axes.set_yticks(range(0, len(entry.levels), 3), [f"{level:.0%}" for level in entry.levels[::3]])
        axes.set(xlabel="Deadline (evaluations)", ylabel="Way to the best known")
    figure.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.05, 1)), ticks=(0, 0.5, 1), label="Chance")
    return Drawing("surface", "The chance of reaching a baseline by a deadline. White is past the data.", figure)


def _convergence(entries: list[Convergence], looks: Looks) -> Drawing:
    curves = {
        each.algorithm: ([p.evaluations for p in own], [p.gap.value for p in own], own[-1].gap if own else None)
        for each in entries
        for own in [each.points]
    }
    figure = style.progress(curves, "Gap to the best known", looks)
    if gaps := [gap for _, own, _ in curves.values() for gap in own if gap > 0]:
        figure.axes[0].set_ylim(min(gaps) / 2, 1.3 * max(gaps))
        style.logarithmic(figure.axes[0], "y")
    caption = (
        "The mean gap, where 1 is the runs' first value. A curve leaves the plot once every run has the best known."
    )
    return Drawing("convergence", caption, figure)


def _one_instance(findings: Findings, looks: Looks) -> Iterator[Drawing]:
    found = on_one_instance(findings.dataset)
    if found is None:
        return
    for key, across, samples in (
        ("evaluations", "Evaluations of the successful runs", found.evaluations),
        ("values", f"Best value after {found.deadline:,} evaluations", found.values),
    ):
        if len(pooled := np.concatenate(list(samples.values()))):
            figure, axes = style.plot({label: looks[label] for label in samples}, across, "Runs")
            edges = np.histogram_bin_edges(np.log10(pooled) if key == "evaluations" else pooled, 20)
            edges = 10**edges * np.linspace(1 - 1e-9, 1 + 1e-9, len(edges)) if key == "evaluations" else edges
            for label, own in samples.items():
                axes.plot(
                    (edges[1:] + edges[:-1]) / 2, np.histogram(own, edges)[0], drawstyle="steps-mid", **looks[label]
                )
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
            if key == "evaluations":
                style.logarithmic(axes, "x")
            yield Drawing(f"one_instance_{key}", f"The distribution on one instance ({found.name}).", figure)


def drawings(findings: Findings, found: Comparison, looks: Looks) -> Iterator[Drawing]:
    known = findings.description.target_known
    if any(each.figures.solved for each in found.efforts):
        yield _run_lengths(found.give_up, known, looks)
    if found.convergence and Standings.of(findings).shows_efforts:  # Otherwise the best values' own figure serves.
        yield _convergence(sorted(found.convergence, key=lambda e: findings.verdict.order.index(e.algorithm)), looks)
    if found.first:
        yield _win_matrix(found)
    yield from _one_instance(findings, looks)
    if known:
        yield _give_up(found.give_up)
    if found.surfaces:
        yield _surface(found.surfaces)
