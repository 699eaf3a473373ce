"""The report's tables in LaTeX: the headline ones in tables.tex, and the others in appendix.tex."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from gpu_walsh.formats.atomic import writing
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import printable

_LONGEST_NAME = 48
_COLUMN, _PAGE = 52, 100  # Characters that fit into one of two columns, and legibly into a narrow page.
_MOST_ROWS = 40
_FLOATS_A_PAGE = 16  # LaTeX can hold only so many unplaced tables.
_HEAD = r"% Needs \usepackage{booktabs,graphicx}."
_FITTED = r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\box0}\else\leavevmode\box0\fi"
_ESCAPES = str.maketrans(
    {
        **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
        **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # After \\ these would be read as its options.
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "μ": r"$\mu$",
        "σ": r"$\sigma$",
        "θ": r"$\theta$",
        "λ": r"$\lambda$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "±": r"$\pm$",
        "−": "$-$",
        "·": r"$\cdot$",
        "×": r"$\times$",
        "…": r"\ldots{}",
        "÷": r"$\div$",
    }
)


def escape(text: str) -> str:
    """Our own powers, such as n^2.01 and 1.99^n, are set as mathematics."""
    text = re.sub(r"(?<![\w-])-(?=\d)", "$-$", printable(text).translate(_ESCAPES))
    text = re.sub(r"(?<!\S)--(?=[a-z])", "-{}-", text)  # An option, and no dash.
    return re.sub(r"(?<!\S)(n|[\d.]+)\\textasciicircum\{\}(n|[\d.]*\d)(?!\w)", r"$\1^{\2}$", text)


def _paragraph(text: str) -> str:
    """A long word, such as a path in a command, may break at its signs."""
    words = (
        re.sub(r"([,=/.]|\\_)(?=.)", r"\1\\allowbreak{}", w) if len(w) > 24 else w for w in escape(text).split(" ")
    )
    return " ".join(words)


def _short_names(table: Table) -> dict[str, str]:
    """Numbered, so that they stay distinct. The caption spells them out."""
    cells = (cell for row in table.rows for cell in row[: table.names])
    long = dict.fromkeys(cell for cell in (*cells, *table.header) if len(cell) > _LONGEST_NAME)
    return {name: f"{name[: _LONGEST_NAME - 8]}… ({number})" for number, name in enumerate(long, 1)}


def _float(table: Table, caption: str, label: str) -> list[str]:
    """One column wide where that holds it, and otherwise the page. What is still too wide is scaled down."""
    names = _short_names(table) if sum(table.widths) + len(table.header) > _PAGE else {}
    header, *rows = ([names.get(cell, cell) for cell in row] for row in (table.header, *table.rows))
    table = replace(table, header=header, rows=rows).narrowed(_PAGE)
    head, *lines = (" & ".join(map(escape, row)) + r" \\" for row in (table.header, *table.rows))
    caption = " ".join([caption, *(f"({number}) {name}." for number, name in enumerate(names, 1))])
    kind = "table" if sum(table.widths) + len(table.header) <= _COLUMN else "table*"
    return [
        "",
        rf"\begin{{{kind}}}[{'!htp' if kind == 'table' else '!tp'}]",
        r"\centering\sloppy\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_paragraph(caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\setbox0=\hbox{{\begin{{tabular}}{{{('l' * table.names).ljust(len(table.header), 'r')}}}",
        *(r"\toprule", head, r"\midrule", *lines, r"\bottomrule"),
        r"\end{tabular}}",
        _FITTED,
        rf"\end{{{kind}}}",
    ]


def _floats(elements: Sequence[Element], used: Counter[str]) -> Iterator[str]:
    """A long table goes on in further floats, and a study's problem gets only its first. `used` counts the labels."""
    problem, first, is_done = "", used.total(), False
    for element, after in zip(elements, [*elements[1:], None], strict=False):
        if isinstance(element, Paragraph):
            if element.role == "problem":
                problem, is_done = f"{element.text}. ", False
            continue
        if is_done:
            continue
        is_done = bool(problem)
        note = f" {after.text}" if isinstance(after, Paragraph) and after.role == "note" else ""
        label = "-".join(re.findall(r"[a-z]+", element.title.lower())[:3]) or "table"
        for start in range(0, len(element.rows), _MOST_ROWS):
            used[label] += 1
            part = replace(element, rows=element.rows[start : start + _MOST_ROWS])
            caption = f"{problem}{element.title}{', continued.' if start else f'.{note}'}"
            yield from _float(part, caption, label if used[label] == 1 else f"{label}-{used[label]}")
            if (used.total() - first) % _FLOATS_A_PAGE == 0:
                yield r"\clearpage"


def write_latex(folder: Path, elements: Sequence[Element], leading: Sequence[Element], methods: str) -> None:
    """`leading` are those of the later elements that belong in the paper itself."""
    headline = list(
        takewhile(lambda each: isinstance(each, Table) or each.role not in ("heading", "problem"), elements)
    )
    rest, used = [each for each in elements[len(headline) :] if each not in leading], Counter[str]()
    texts = {
        "tables.tex": [_HEAD, *_floats([*headline, *leading], used)],
        "appendix.tex": [_HEAD, *_floats(rest, used)],
        "methods.tex": [r"\begin{sloppypar}", _paragraph(methods), r"\end{sloppypar}"],
    }
    for name, lines in texts.items():
        with writing(folder / name) as file:
            file.write("\n".join(lines) + "\n")
