"""The figures, drawn from the analysis. The headline comes first."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from matplotlib import rc_context

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.errors import Notice
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Picture
from gpu_walsh.reports.figures import effort, studies, values
from gpu_walsh.reports.figures.style import COLUMN, STYLE, Drawing, Looks

MOST_PROBLEMS = 24
_WITHOUT_DATES = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def _of_problem(findings: Findings, looks: Looks) -> Iterator[Drawing]:
    if findings.settled:
        yield studies.settled(findings.settled)
    yield from values.drawings(findings, looks)
    if findings.comparison and not findings.settled:
        yield from effort.drawings(findings, findings.comparison, looks)


def _drawings(conclusion: Conclusion, read: bool) -> Iterator[Drawing]:
    problems, looks = conclusion.problems, Looks(conclusion.labels)
    yield from conclusion.drawings(looks)
    if len(problems) == 1:
        yield from _of_problem(problems[0], looks)
    elif read:  # A study's own parts can be analyzed one by one. Logs cannot.
        if len(problems) > MOST_PROBLEMS:
            warnings.warn(f"Figures were drawn for the first {MOST_PROBLEMS} problems only.", Notice, stacklevel=1)
        for number, findings in enumerate(problems[:MOST_PROBLEMS], 1):
            title = findings.dataset.title
            prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', title)[:50]}-"
            for each in _of_problem(findings, looks):
                yield replace(each, name=prefix + each.name, caption=f"{title}. {each.caption}")


def drawn(conclusion: Conclusion, read: bool, formats: Sequence[str] = ()) -> list[Picture]:
    """Each as a png, and in these formats."""
    pictures = []
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Data has no positive|Attempting to set", UserWarning)
        for each in _drawings(conclusion, read):
            files = {}
            for kind in ("png", *formats):
                quickly = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {}
                each.figure.savefig(content := io.BytesIO(), format=kind, metadata=_WITHOUT_DATES[kind], **quickly)  # type: ignore[arg-type]
                files[kind] = content.getvalue()
            pictures.append(Picture(each.name, each.caption, files, wide=each.figure.get_figwidth() > 1.5 * COLUMN))
    return pictures
