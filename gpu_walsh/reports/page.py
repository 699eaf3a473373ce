"""report.html: one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from jinja2 import Environment, Template

from gpu_walsh.reports.elements import Element, Paragraph, Picture, Table
from gpu_walsh.reports.words import printable

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"printable": printable, "base64": lambda content: b64encode(content).decode()}
    environment.tests["table"] = lambda element: isinstance(element, Table)
    return environment.from_string(files("gpu_walsh.reports").joinpath("page.html").read_text(encoding="utf-8"))


def page(report: "Report", pictures: Sequence[Picture], whole: bool = True) -> str:
    """The figures follow the verdict. Without `whole` it is a fragment, for a notebook."""
    sections: list[tuple[str, list[Element]]] = [("", [])]
    for element in report.elements:
        if isinstance(element, Paragraph) and element.role == "heading":
            sections.append((element.text, []))
        else:
            sections[-1][1].append(element)
    (_, opening), *problems = sections
    roles = [each.role if isinstance(each, Paragraph) else None for each in opening]
    verdict = roles.index("verdict") if "verdict" in roles else 0
    end = next((place for place in range(verdict, len(opening)) if isinstance(opening[place], Table)), len(opening))
    titles = [dataset.title for dataset in report.datasets]
    return _template().render(
        whole=whole,
        title=f"{report.experiment}: {titles[0] if len(titles) == 1 else f'{len(titles)} problems'}"
        if titles
        else "sweep",
        opening=opening[:end],
        pictures=pictures,
        tables=opening[end:],
        problems=problems,
        methods=report.methods,
    )
