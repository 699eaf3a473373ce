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
    """The verdict, its table and one figure come first. Without `whole` it is a fragment, for a notebook."""
    opening: list[Element] = []
    parts: dict[str, list[tuple[str, list[Element]]]] = {"heading": [], "problem": []}
    current = opening
    for element in report.elements:
        if isinstance(element, Paragraph) and element.role in parts:
            parts[element.role].append((element.text, current := []))
        else:
            current.append(element)
    titles = [dataset.title for dataset in report.datasets]
    return _template().render(
        whole=whole,
        title=f"{report.experiment}: {titles[0] if len(titles) == 1 else f'{len(titles)} problems'}"
        if titles
        else "sweep",
        opening=opening,
        pictures=pictures,
        sections=parts["heading"],
        problems=parts["problem"],
        methods=report.methods,
    )
