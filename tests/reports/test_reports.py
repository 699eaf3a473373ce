"""The console, the page, the figures and LaTeX."""

import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib import rc_context

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC, VGA, Random
from gpu_walsh.problems import NK, OneMax
from gpu_walsh.reports import figures
from gpu_walsh.reports.figures.style import STYLE, Looks

ODD = {"<b>": RHC(), "$x$": VGA(), "=1+1": Random(), "_a\\b{%" + "long" * 9: VGA(mutation=0.1)}
JOBS = {
    "characterize": lambda: gw.characterize(ODD, NK(bits=20), functions=30, budget=500),
    "compare": lambda: gw.compare(ODD, OneMax(12), repeats=12, budget=500),
    "nothing solved": lambda: gw.compare(ODD, NK(bits=90), functions=3, budget=60),
    "one evaluation": lambda: gw.compare(ODD, OneMax(1), functions=1, budget=1),
    "suite": lambda: gw.compare(ODD, suite={"<i>$y$": OneMax(9), "b": NK(bits=12)}, functions=5, budget=300),
    "scale": lambda: gw.scale(ODD, OneMax(), sizes=[4, 8, 30], functions=9, budget=900),
    "auto": lambda: gw.characterize(ODD, NK(bits=20), functions="auto", cap=50, budget=300),
}


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module", params=JOBS)
def report(request):
    return JOBS[request.param]()


@pytest.mark.slow
def test_names_stay_text_in_one_self_contained_page(report, tmp_path):
    report.save(tmp_path, export=["latex"])
    page = Tags((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert all(name in page.text for name in ODD) and not {"b", "i", "script", "link"} & {tag for tag, _ in page.tags}
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == len(list(tmp_path.glob("figures/*.png"))) > 0 and all(s.startswith("data:") for s in sources)
    assert len(str(report).splitlines()) <= 28 and max(map(len, str(report).splitlines())) <= 80

    labels = re.findall(r"\\label{(.*)}", "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("*.tex")))
    assert len(set(labels)) == len(labels) > 0
    if shutil.which("pdflatex"):
        paper = (
            r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
            r"\input{methods}\input{tables}\input{appendix}\end{document}"
        )
        (tmp_path / "paper.tex").write_text(paper)
        done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
        assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-600:]


def test_every_axis_has_ticks(report):
    with rc_context(STYLE):
        for drawing in figures._drawings(report.conclusion, read=False):
            for axes in drawing.figure.axes:
                for ticks, ends in ((axes.get_xticks(), axes.get_xlim()), (axes.get_yticks(), axes.get_ylim())):
                    assert ((min(ends) <= ticks) & (ticks <= max(ends))).any(), drawing.name


def test_the_first_figure_ends_at_the_regrets_of_the_verdict():
    report = JOBS["characterize"]()
    first = next(figures._drawings(report.conclusion, read=False))
    ends = {line.get_ydata()[-1] for line in first.figure.axes[0].lines if len(line.get_ydata()) > 1}
    assert first.name == "regret" and sorted(ends) == pytest.approx(
        sorted(e["regret"] for e in report.summary["regret"])
    )


@pytest.mark.slow
def test_vector_figures_are_a_column_wide_with_their_fonts(tmp_path):
    JOBS["characterize"]().save(tmp_path, export=["pdf", "svg"])
    pdf, svg = ((tmp_path / f"figures/regret.{kind}").read_bytes() for kind in ("pdf", "svg"))
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b'width="244.8pt"' in svg and b"<text" not in svg


def test_looks_are_distinct_and_follow_the_name():
    many = Looks(f"algorithm {number}" for number in range(8))
    assert len({look["color"] for look in many.values()}) == len({look["marker"] for look in many.values()}) == 8
    assert (
        Looks(["vga", "p3", "mine"])["vga"] == Looks(["vga", "random"])["vga"]
        and len(Looks(map(str, range(200)))) == 200
    )


def test_a_notebook_shows_the_page():
    assert {"img", "table"} <= {tag for tag, _ in Tags(JOBS["characterize"]()._repr_html_()).tags}


@pytest.mark.slow
def test_the_console_is_one_screen_and_the_methods_name_the_command(command):
    done = command("problem=nk functions=100 budget=1e4", to="a")
    assert len((done.out + done.err).splitlines()) <= 28 and "generations" not in done.full
    assert (
        "Kuri-Morales" not in done.full and "To repeat it: gpu-walsh problem=nk functions=100 budget=1e4" in done.full
    )
    many = gw.compare({str(number): RHC() for number in range(50)}, OneMax(9), functions=4, pilots=0)
    assert len(str(many).splitlines()) <= 28 and " more" in str(many)


def test_the_successful_runs_figures_are_labelled():
    report = gw.compare(Random(), OneMax(10), functions=50, budget=500)
    (effort,), spent = report.summary["effort"], report.runs["evaluations"][report.runs["solved"] == 1]
    assert effort["mean"] is None and "successful runs alone" in report.text
    assert (effort["mean_of_successes"], effort["deviation_of_successes"]) == pytest.approx(
        (spent.mean(), np.std(spent, ddof=1))
    )
