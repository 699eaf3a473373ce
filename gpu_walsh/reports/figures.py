"""The figures, drawn from the analysis."""

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.analysis.characterization import Characterized
from gpu_walsh.analysis.curves import Convergence, Surface
from gpu_walsh.analysis.give_up import GiveUp
from gpu_walsh.errors import Notice
from gpu_walsh.formats.atomic import writing
from gpu_walsh.reports.words import printable, short, unit_for
from gpu_walsh.stats import Estimate, WinRate

MOST_PROBLEMS = 24
MOST_PANELS = 24
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "axes.spines.top": False, "font.size": 9}
_PAPERS = {"worst_case": "Worst case", "mean": "Mean best value, μ", "sigma_of_means": "Deviation of the means, σ"}


def _figure(width: float = 7, height: float = 4.2) -> Figure:
    return Figure((width, height), dpi=130, layout="constrained")


def _name(text: str) -> str:
    return printable(text)[:40]


def _log_x(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(lambda value, _: short(value))  # The default writes mathematics.
    axes.xaxis.set_minor_locator(NullLocator())


def _bands(series: dict[str, list[tuple[int, Estimate | None]]], unit: float = 1) -> tuple[Figure, Axes]:
    """A line for each algorithm, with its interval as a band."""
    figure, lines = _figure(), []
    axes = figure.subplots()
    for place, points in enumerate(series.values()):
        across = [x for x, _ in points]
        ends = [(y.value, y.low, y.high) if y else (None, None, None) for _, y in points]
        values = np.array(ends, float).reshape(-1, 3) / unit
        lines += axes.plot(across, values[:, 0], marker="o", markersize=3, linestyle=("-", "--", ":")[place // 10 % 3])
        if len(points) == 1:
            axes.vlines(across, values[:, 1], values[:, 2], color=lines[-1].get_color(), alpha=0.3, linewidth=6)
        axes.fill_between(across, values[:, 1], values[:, 2], color=lines[-1].get_color(), alpha=0.13, linewidth=0)
    legend = figure.legend(
        lines, ["-"] * len(lines), loc="outside right upper", frameon=False, ncols=1 + len(lines) // 22
    )
    for text, name in zip(legend.get_texts(), series, strict=True):  # Set late: a leading _ would hide an entry.
        text.set_text(_name(name))
    axes.grid(alpha=0.25)
    return figure, axes


def _paper_figures(entries: list[Characterized]) -> Iterator[tuple[str, Figure]]:
    unit, divided = unit_for([entry.figures.mean.value for entry in entries])
    for key, title in _PAPERS.items():
        series: dict[str, list[tuple[int, Estimate | None]]] = {}
        for entry in entries:
            series.setdefault(entry.algorithm, []).append((entry.evaluations, getattr(entry.figures, key)))
        figure, axes = _bands(series, unit)
        axes.set(xlabel="Evaluations", ylabel=title + divided, title=f"{title}, with 95% intervals")
        yield key, figure


def _panels(entries: Sequence[GiveUp | Surface], title: str, gap: float) -> tuple[Figure, list[Axes]]:
    """`gap` is the inches between columns. Margins are fixed, since measuring every label takes longer than drawing."""
    count = min(len(entries), MOST_PANELS)
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    width, height = (2.9 + gap) * columns - gap + 2.2, 2.8 * rows + 0.5
    figure = Figure((width, height), dpi=130)
    figure.subplots_adjust(0.9 / width, 0.6 / height, 1 - 1.3 / width, 1 - 0.75 / height, gap / 2.9, 0.85 / 1.95)
    figure.suptitle(title, y=1 - 0.12 / height)
    return figure, [figure.add_subplot(rows, columns, 1 + i, title=_name(entries[i].algorithm)) for i in range(count)]


def _give_up(entries: list[GiveUp]) -> Figure:
    figure, panels = _panels(entries, "Share solved (blue), expected solved (orange) and θ* (green)", gap=1.6)
    for axes, entry in zip(panels, entries, strict=False):
        curve, right = entry.curve, axes.twinx()
        marker = "o" if len(curve.threshold) < 3 else ""
        axes.step(curve.threshold, curve.solved_share, where="post", color="C0", marker=marker)
        right.plot(curve.threshold, curve.expected_solved, color="C1", marker=marker)
        if entry.figures.threshold:
            axes.axvline(entry.figures.threshold, color="C2")
        _log_x(axes)
        axes.set(xlabel="Threshold (evaluations)", ylim=(0, 1.02))
        axes.set_ylabel("Share solved", color="C0")
        right.set_ylabel(f"Solved per {short(entry.total_budget)}", color="C1")
        right.set_ylim(bottom=0)
        right.yaxis.set_major_formatter(lambda value, _: short(value))
    return figure


def _win_matrix(pairs: list[WinRate]) -> Figure:
    names = sorted({getattr(pair, side) for pair in pairs for side in "ab"})
    side = min(3.2 + 0.5 * len(names), 16)
    figure, rates = _figure(side + 1.5, side), np.full((len(names), len(names)), np.nan)
    axes = figure.subplots()
    for pair, rate in ((pair, pair.rate.value) for pair in pairs if pair.rate):
        a, b = names.index(pair.a), names.index(pair.b)
        rates[a, b], rates[b, a] = rate, 1 - rate
        for row, column in [(a, b), (b, a)] * (len(names) <= MOST_PANELS):
            colour = "white" if abs(rate - 0.5) > 0.3 else "black"
            axes.text(
                column,
                row,
                f"{rates[row, column]:.0%}{'*' * bool(pair.winner)}",
                ha="center",
                va="center",
                color=colour,
            )
    figure.colorbar(axes.imshow(rates, cmap="RdBu", vmin=0, vmax=1), shrink=0.8)
    axes.set_xticks(range(len(names)), map(_name, names), rotation=35, ha="right")
    axes.set_yticks(range(len(names)), map(_name, names))
    axes.set_title("Row's win rate against column (* beyond noise)")
    return figure


def _surface(entries: list[Surface]) -> Figure:
    figure, panels = _panels(entries, "Chance of reaching a baseline by a deadline", gap=0.9)
    for axes, entry in zip(panels, entries, strict=False):
        deadlines = entry.deadlines
        image = axes.imshow(np.array(entry.probability, float), origin="lower", aspect="auto", vmin=0, vmax=1)
        marks = np.unique(np.linspace(0, len(deadlines) - 1, 5).astype(int))
        axes.set_xticks(marks, [short(deadlines[mark]) for mark in marks])
        axes.set_yticks(range(len(entry.levels)), [f"{level:.0%}" for level in entry.levels])
        axes.set(xlabel="Deadline (evaluations)", ylabel="Baseline (way to the best known)")
    width = figure.get_figwidth()
    figure.colorbar(image, cax=figure.add_axes((1 - 0.9 / width, 0.2, 0.15 / width, 0.6)))
    return figure


def _convergence(entries: list[Convergence]) -> Figure:
    figure, axes = _bands({e.algorithm: [(point.evaluations, point.gap) for point in e.points] for e in entries})
    if any(entry.points for entry in entries):
        _log_x(axes)
    axes.set(
        xlabel="Evaluations", ylabel="Gap to the best known (1 = first value)", title="Convergence, with 95% intervals"
    )
    return figure


def _figures(findings: Findings) -> Iterator[tuple[str, Figure]]:
    if findings.characterization:
        yield from _paper_figures(findings.characterization)
    if found := findings.comparison:
        if findings.description.target_known:
            yield "give_up", _give_up(found.give_up)
        if found.win_rates:
            yield "win_rate", _win_matrix(found.win_rates)
        if found.surfaces:
            yield "surface", _surface(found.surfaces)
            yield "convergence", _convergence(found.convergence)


def save_figures(folder: Path, analysis: Analysis) -> None:
    if len(analysis.problems) > MOST_PROBLEMS:
        warnings.warn(f"Figures were drawn for the first {MOST_PROBLEMS} problems only.", Notice, stacklevel=1)
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # A missing glyph or a crowded layout still gives a figure.
        for number, findings in enumerate(analysis.problems[:MOST_PROBLEMS], 1):
            title = re.sub(r"[^A-Za-z0-9]+", "-", findings.study.title)[:50]
            prefix = f"{number}-{title}-" if len(analysis.problems) > 1 else ""
            for name, figure in _figures(findings):
                with writing(folder / f"{prefix}{name}.png", "wb") as file:
                    figure.savefig(file, format="png")
