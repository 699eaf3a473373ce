"""The report's tables in LaTeX. They need only the booktabs package."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gpu_walsh.formats.atomic import writing
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.words import printable

_LONGEST_NAME = 30
_FLOATS_A_PAGE = 16  # LaTeX can hold only so many unplaced tables.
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
        "±": r"$\pm$",
        "−": "$-$",
        "·": r"$\cdot$",
        "×": r"$\times$",
        "…": r"\ldots{}",
        "÷": r"$\div$",
    }
)


def escape(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", printable(text).translate(_ESCAPES))


def _short_names(table: Table) -> dict[str, str]:
    """Numbered, so that they stay distinct. The caption spells them out."""
    long = dict.fromkeys(cell for row in table.rows for cell in row[: table.names] if len(cell) > _LONGEST_NAME)
    return {name: f"{name[: _LONGEST_NAME - 8]}… ({number})" for number, name in enumerate(long, 1)}


def _table(table: Table, problem: str, note: str, label: str) -> list[str]:
    names = _short_names(table)
    head, *rows = (" & ".join(escape(names.get(c, c)) for c in row) + r" \\" for row in [table.header, *table.rows])
    caption = [f"{problem}{table.title}.", note, *(f"({number}) {name}." for number, name in enumerate(names, 1))]
    return [
        "",
        r"\begin{table}[!ht]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(' '.join(filter(None, caption)))}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{{('l' * table.names).ljust(len(table.header), 'r')}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]


def write_latex(folder: Path, elements: Sequence[Element], methods: str) -> None:
    lines, problem, used = [r"% Needs \usepackage{booktabs}."], "", Counter[str]()
    for element, after in zip(elements, [*elements[1:], None], strict=True):
        if isinstance(element, Table):
            note = after.text if isinstance(after, Paragraph) and after.role == "note" else ""
            label = "-".join(re.findall(r"[a-z]+", element.title.lower())[:3]) or "table"
            used[label] += 1
            lines += _table(element, problem, note, label if used[label] == 1 else f"{label}-{used[label]}")
            if used.total() % _FLOATS_A_PAGE == 0:
                lines.append(r"\clearpage")
        elif element.role == "heading":
            problem = f"{element.text}. "
    for name, text in (("tables.tex", "\n".join(lines)), ("methods.tex", escape(methods))):
        with writing(folder / name) as file:
            file.write(text + "\n")
