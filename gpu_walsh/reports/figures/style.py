"""What the figures share. They are one column of a paper wide, or two.

Margins are worked out from the labels' lengths, since measuring every label takes longer than drawing.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from gpu_walsh.reports.words import printable, short
from gpu_walsh.stats import Estimate

COLUMN, PAGE = 3.4, 7.0
MOST_PANELS = 24
MOST_BANDS = 3
STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "figure.dpi": 200,
    "savefig.dpi": "figure",
    "savefig.bbox": None,
    "pdf.fonttype": 42,
    "svg.fonttype": "path",
    "svg.hashsalt": "gpu-walsh",
}
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888")  # Okabe and Ito's.
_MARKERS, _DASHES = "xos^DvP*<>h", ((), (), (4, 1.5), (1, 1), (5, 1, 1, 1))
_USUAL_ORDER = (
    *("random", "vga", "rhc", "ega", "tga", "sga", "cga", "umda"),
    *("tabu", "p3", "dsmga2", "gomea", "one_plus_one", "fast_ga", "annealing", "fast_p3"),
)
_STEPS = (1, 2, 5, 10)
_LETTER = 0.058  # Inches.
_MOST_LETTERS, _MOST_IN_LEGEND = 26, 40
Key: TypeAlias = Mapping[str, dict[str, Any]]
"""What each mark means, and how it looks."""
BAR: Key = {"95% interval": {"color": "0.4", "marker": "|", "markersize": 7, "linestyle": ""}}
FLAT_BAR: Key = {"95% interval": {"color": "0.4"}}
BAND: Key = {"95% interval": {"color": "0.85", "linewidth": 5}}


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    figure: Figure


class Looks(dict[str, dict[str, Any]]):
    """Each algorithm's colour, marker and dashes. They follow from its name, unless another has that colour already."""

    def __init__(self, labels: Iterable[str]) -> None:
        usual = {name: place for place, name in enumerate(_USUAL_ORDER)}
        places = {label: usual.get(label, len(usual) + zlib.crc32(printable(label).encode()) % 440) for label in labels}
        taken: list[int] = []
        for label, place in sorted(places.items(), key=lambda item: item[::-1]):
            recent = taken[len(taken) - len(taken) % len(_COLOURS) :]
            while place in taken or any(
                (place - each) % len(_COLOURS) == 0 or (place - each) % len(_MARKERS) == 0 for each in recent
            ):
                place += 1
            taken.append(place)
            dashes = _DASHES[place % len(_DASHES)]
            self[label] = {
                "color": _COLOURS[place % len(_COLOURS)],
                "marker": _MARKERS[place % len(_MARKERS)],
                "linestyle": (0, dashes) if dashes else "-",
            }


def without(look: dict[str, Any], part: str) -> dict[str, Any]:
    return look | {part: ""}


def name(text: str, most: int = _MOST_LETTERS) -> str:
    own = printable(text)
    return own if len(own) <= most else f"{own[: most // 2 - 1]}…{own[-(most // 2) :]}"


def _placed(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    wide, high = figure.get_size_inches()
    axes = figure.add_axes((left / wide, bottom / high, width / wide, height / high))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=_STEPS))
    axes.xaxis.set_label_coords(0.5, -0.24 / height)
    axes.yaxis.set_label_coords(-(left - 0.17 if left < 0.8 else 0.43) / width, 0.5)
    return axes


def _figure(width: float, height: float, key: Key) -> tuple[Figure, float]:
    """With the key below, and the height that this takes."""
    listed = list(key)[-_MOST_IN_LEGEND:]
    columns = max(1, min(len(listed), int(width / (0.38 + _LETTER * max(map(len, map(name, listed)), default=0)))))
    below = 0.14 * -(-len(listed) // columns)
    figure = Figure((width, height + below))
    if listed:
        lines = [Line2D([], [], **key[label]) for label in listed]
        box = figure.legend(
            lines,
            ["-"] * len(lines),
            loc="lower center",
            ncols=columns,
            frameon=False,
            borderaxespad=0,
            labelspacing=0.35,
            columnspacing=1,
        )
        for text, label in zip(box.get_texts(), listed, strict=True):  # Set late: a leading _ would hide an entry.
            text.set_text(name(label))
    return figure, below


def plot(key: Key, across: str, up: str, right: float = 0.18) -> tuple[Figure, Axes]:
    """One column wide. `right` is the room beside it."""
    figure, below = _figure(COLUMN, 2.4, key)
    axes = _placed(figure, 0.6, 0.45 + below, COLUMN - 0.6 - right, 1.8)
    axes.set(xlabel=printable(across), ylabel=printable(up))
    axes.grid(alpha=0.25, linewidth=0.5)
    return figure, axes


def progress(
    curves: Mapping[str, tuple[Sequence[float], Sequence[float], Estimate | None]], up: str, looks: Looks
) -> Figure:
    """Each curve's evaluations, values and last estimate. Those get a scale of their own, to show small gaps."""
    figure, axes = plot({**{label: looks[label] for label in curves}, **BAR}, "Evaluations", up, right=1.15)
    last = axes.inset_axes((1.05, 0, 0.35, 1), xlim=(-0.7, len(curves) - 0.3), xticks=[])
    last.set_title("At the end", pad=2)
    last.yaxis.tick_right()
    last.yaxis.set_major_locator(MaxNLocator(5, steps=_STEPS))
    last.spines.right.set_visible(True)
    last.spines.left.set_visible(False)
    for place, (label, (times, values, final)) in enumerate(curves.items()):
        axes.plot(times, values, **looks[label], markevery=slice(len(times) % 2 == 0, None, 2))
        with_bars(last, [place], ends([final]), looks[label], line=False)
    if any(len(times) for times, _, _ in curves.values()):
        logarithmic(axes, "x")
    for own in (axes, last):
        own.yaxis.set_major_formatter(lambda value, _: short(value) if abs(value) >= 1e6 else f"{value:,.6g}")
    return figure


def rows(labels: Sequence[str], across: str, key: Key) -> tuple[Figure, Axes]:
    """A row for each label, from the top. Long labels get a figure two columns wide."""
    names = [name(label, 3 * _MOST_LETTERS) for label in labels]
    longest, height = max(map(len, names)), 0.2 + 0.17 * len(labels)
    left, width = 0.2 + _LETTER * longest, COLUMN if longest <= _MOST_LETTERS else PAGE
    figure, below = _figure(width, height + 0.5, key)
    axes = _placed(figure, left, 0.42 + below, width - left - 0.2, height)
    axes.set_yticks(range(len(labels)), names)
    axes.set(xlabel=printable(across), ylim=(len(labels) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=_STEPS))
    axes.grid(axis="x", alpha=0.25, linewidth=0.5)
    return figure, axes


def panels(titles: Sequence[str], key: Key, right: float = 0.1) -> tuple[Figure, list[Axes]]:
    """One column wide for one panel, and otherwise two. `right` is the room beside each."""
    count = min(len(titles), MOST_PANELS)
    columns = 2 if count == 4 else min(count, 3)
    lines, pitch = -(-count // columns), (COLUMN if count == 1 else PAGE) / columns
    (figure, below), made = _figure(pitch * columns, 2.05 * lines, key), []
    for place in range(count):
        made.append(
            _placed(
                figure,
                0.58 + pitch * (place % columns),
                0.42 + below + 2.05 * (lines - 1 - place // columns),
                pitch - 0.58 - right,
                1.4,
            )
        )
        made[-1].set_title(name(titles[place]))
    return figure, made


def logarithmic(axes: Axes, which: str) -> None:
    """To be called once the data are drawn. Even a narrow range gets ticks."""
    getattr(axes, f"set_{which}scale")("log")
    axis: Axis = getattr(axes, f"{which}axis")
    low, high = getattr(axes, f"get_{which}lim")()
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for ticks in (decades, np.outer(decades, (1, 2, 5)).ravel(), np.array(MaxNLocator(4).tick_values(low, high))):
        if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) >= 3:
            break
    axis.set_major_locator(FixedLocator(ticks[:: 1 + len(ticks) // 7].tolist()))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: short(value))  # The default writes mathematics.


def ends(estimates: Iterable[Estimate | None]) -> np.ndarray:
    """[3, estimates]: values, lows and highs, with NaN for what is not known."""
    return np.array([(e.value, e.low, e.high) if e else (None,) * 3 for e in estimates], float).reshape(-1, 3).T


def with_bars(
    axes: Axes, across: Sequence[float] | np.ndarray, values: np.ndarray, look: dict[str, Any], line: bool = True
) -> None:
    axes.plot(across, values[0], **(look if line else without(look, "linestyle")))
    axes.vlines(across, values[1], values[2], color=look["color"], linewidth=0.8)


def in_row(axes: Axes, row: int, estimate: Estimate | None, look: dict[str, Any]) -> None:
    value, low, high = ends([estimate])[:, 0]
    axes.plot([low, high], [row, row], color=look["color"])
    axes.plot([value], [row], **look)


def key_of_series(labels: Sequence[str], points: int, looks: Looks) -> Key:
    return {**{label: looks[label] for label in labels}, **(BAND if len(labels) <= MOST_BANDS and points > 1 else BAR)}


def series(axes: Axes, points: Mapping[str, tuple[Sequence[float], np.ndarray]], looks: Looks) -> None:
    """Bands for a few algorithms. More would hide one another, so they get bars, set a little apart."""
    for place, (label, (across, values)) in enumerate(points.items()):
        if len(points) <= MOST_BANDS and len(across) > 1:
            axes.plot(across, values[0], **looks[label], markevery=max(1, len(across) // 8))
            axes.fill_between(across, values[1], values[2], color=looks[label]["color"], alpha=0.15, linewidth=0)
        else:
            with_bars(axes, np.multiply(across, 1 + 0.04 * (place / len(points) - 0.5)), values, looks[label])
