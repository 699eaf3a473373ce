"""Figures of the best values."""

from collections.abc import Iterator

import numpy as np

from gpu_walsh.analysis.curves import mean_curves
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.verdicts import Measure
from gpu_walsh.reports import characterization
from gpu_walsh.reports.figures import style
from gpu_walsh.reports.figures.style import Drawing, Looks
from gpu_walsh.reports.standings import COLUMNS, SCALES, Standings
from gpu_walsh.reports.words import unit_for

_WIDE = 6  # Regrets that span this factor get a logarithmic axis.
_PAPERS = {"worst_case": "Worst case", "mean": "Mean best value, μ", "sigma_of_means": "Deviation of the means, σ"}


def _regret(findings: Findings, own: Standings, looks: Looks) -> Drawing:
    last, of_values = findings.checkpoints[-1], own.value_measure is Measure.VALUE
    times, means = mean_curves(findings.dataset, last.ranked[0].evaluations, of_values)
    curves = {label: (times.tolist(), means[label], own.mean(label)) for label in findings.verdict.order}
    figure = style.progress(curves, last.measure.capitalize(), looks)
    if not of_values and 0 < _WIDE * min(map(min, means.values())) < max(map(max, means.values())):
        style.logarithmic(figure.axes[0], "y")
    scale = "" if of_values else f" {SCALES[last.ranked[0].basis]}"
    return Drawing("regret", f"The {last.measure} so far, and at the end on a scale of its own.{scale}", figure)


def _differences(own: Standings, looks: Looks) -> Drawing:
    leader, *others = own.verdict.order
    filled = {"color": "0.3", "marker": "o", "linestyle": ""}
    key = {"differs": filled, "level": filled | {"markerfacecolor": "white"}, **style.FLAT_BAR}
    figure, axes = style.rows(others, f"{COLUMNS[own.verdict.measure]} minus {style.name(leader)}'s", key)
    axes.axvline(0, color="0.4", linewidth=0.7)
    for row, label in enumerate(others):
        if match := own.matches.get(label):
            look = filled | {"color": looks[label]["color"]} | ({} if match.better else {"markerfacecolor": "white"})
            style.in_row(axes, row, match.seen_from(label).difference, look)
    caption = f"Differences from {leader}. The verdict is corrected for all pairs, and the intervals are not."
    return Drawing("differences", caption, figure)


def _papers(findings: Findings, looks: Looks) -> Iterator[Drawing]:
    entries = findings.characterization
    unit, divided = unit_for([entry.figures.mean.value for entry in entries])
    for key, title in _PAPERS.items():
        points = {}
        for label in findings.dataset.labels:
            own = [entry for entry in entries if entry.algorithm == label]
            points[label] = [e.evaluations for e in own], style.ends(vars(e.figures)[key] for e in own) / unit
        if any(np.isfinite(values[0]).any() for _, values in points.values()):
            marks = style.key_of_series(list(points), len(findings.checkpoints), looks)
            figure, axes = style.plot(marks, "Evaluations", title + divided)
            style.series(axes, points, looks)
            yield Drawing(key, f"Kuri-Morales's procedure: {title[0].lower()}{title[1:]}, with 95% intervals.", figure)


def drawings(findings: Findings, looks: Looks) -> Iterator[Drawing]:
    own = Standings.of(findings)
    if findings.settled or not findings.checkpoints:
        return
    if findings.dataset.traces and (findings.questions.checkpoints or not own.shows_efforts):
        yield _regret(findings, own, looks)
    if own.matches and not own.by_rank:
        yield _differences(own, looks)
    if characterization.is_shown(findings):
        yield from _papers(findings, looks)
