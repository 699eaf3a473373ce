"""The report's tables in LaTeX. They need only the booktabs package."""

import re
from collections.abc import Iterable
from pathlib import Path

from gpu_walsh.formats.atomic import writing
from gpu_walsh.reports.blocks import Block, Table
from gpu_walsh.reports.words import printable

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
        "÷": r"$\div$",
    }
)


def escape(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", printable(text).translate(_ESCAPES))


def write_latex(path: Path, blocks: Iterable[Block]) -> None:
    lines, problem = [r"% Needs \usepackage{booktabs}."], ""
    for block in blocks:
        if isinstance(block, Table):
            head, *rows = (" & ".join(map(escape, row)) + r" \\" for row in [block.header, *block.rows])
            lines += [
                "",
                r"\begin{table}[!ht]",
                r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\caption{{{escape(problem + block.title)}}}",
            ]
            lines += [
                rf"\begin{{tabular}}{{{('l' * block.names).ljust(len(block.header), 'r')}}}",
                r"\toprule",
                head,
                r"\midrule",
            ]
            lines += [*rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        elif block.role == "heading":
            problem = f"{block.text}. "
    with writing(path) as file:
        file.write("\n".join(lines) + "\n")
