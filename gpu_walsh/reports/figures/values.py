"""Figures of the best values."""

from collections.abc import Iterator

import numpy as np

from gpu_walsh.analysis.curves import regret_curves
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.regret import Checkpoint
from gpu_walsh.reports import characterization
from gpu_walsh.reports.figures import style
from gpu_walsh.reports.figures.style import Drawing, Looks
from gpu_walsh.reports.values import SCALES
from gpu_walsh.reports.words import unit_for

_WIDE = 6  # Regrets that span this factor get a logarithmic axis.
_PAPERS = {"worst_case": "Worst case", "mean": "Mean best value, μ", "sigma_of_means": "Deviation of the means, σ"}


def _regret(findings: Findings, last: Checkpoint, looks: Looks) -> Drawing:
    column, scale = SCALES[last.rows[0].basis]
    figure, axes = style.plot(
        {row.algorithm: looks[row.algorithm] for row in last.ranked}, "Evaluations", f"Mean {column.lower()}"
    )
    times, curves = regret_curves(findings.dataset, last.rows[0].evaluations)
    for row in last.ranked:
        axes.plot(times, curves[row.algorithm], **looks[row.algorithm], markevery=slice(0, -1, 2))
        style.with_bars(axes, times[-1:], style.ends([row.regret]), looks[row.algorithm])
    style.logarithmic(axes, "x")
    lowest = style.ends(row.regret for row in last.rows)[1].min()
    if 0 < _WIDE * lowest < axes.get_ylim()[1]:
        style.logarithmic(axes, "y")
    return Drawing("regret", f"{scale}. The last points have their 95% intervals.", figure)


def _differences(last: Checkpoint, looks: Looks) -> Drawing:
    leader, *others = (row.algorithm for row in last.ranked)
    figure, axes = style.rows(others, f"{SCALES[last.rows[0].basis][0]} minus {style.name(leader)}'s")
    axes.axvline(0, color="0.4", linewidth=0.7)
    for row, label in enumerate(others):
        if pair := last.between(label, leader):
            hollow = {} if pair.duel.ahead else {"markerfacecolor": "white", "alpha": 0.6}
            style.in_row(axes, row, pair.difference, looks[label] | hollow)
    caption = f"Paired differences from {leader}, with 95% intervals. A hollow, pale marker cannot be told from it."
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
            figure, axes = style.plot({label: looks[label] for label in points}, "Evaluations", title + divided)
            style.series(axes, points, looks)
            yield Drawing(key, f"Kuri-Morales's procedure: {title[0].lower()}{title[1:]}, with 95% intervals.", figure)


def drawings(findings: Findings, looks: Looks) -> Iterator[Drawing]:
    last = findings.checkpoints[-1] if findings.checkpoints else findings.comparison and findings.comparison.values
    if not last or findings.settled:
        return
    if findings.dataset.traces:
        yield _regret(findings, last, looks)
    if last.pairs:
        yield _differences(last, looks)
    if characterization.is_shown(findings):
        yield from _papers(findings, looks)
