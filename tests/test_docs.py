"""The manual's examples run, and its references name everything."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gpu_walsh as gw
from gpu_walsh import operators, stats
from gpu_walsh.options import GROUPS

DOCS = Path(__file__).resolve().parents[1] / "docs"


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def shell(script, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def follow(page, folder):
    """Writes the blocks that start with a file's name, and runs the others. Gives what they print."""
    outputs = []
    for language, text in blocks(page):
        if named := re.match(r"# ([\w/]+\.\w+)\n", text):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(text if language != "text" else text[named.end() :])
        elif language == "python":
            (folder / "example.py").write_text(text)
            outputs.append(shell("python -P -W error::UserWarning example.py", folder))
        elif language == "sh" and "pip install" not in text:
            outputs.append(shell(f"set -e\n{text}", folder))
        elif language == "text" and outputs:
            assert " ".join(text.split()) in outputs[-1]
    return outputs


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["../README.md", "comparing.md", "your-problem.md", "studies.md", "logs.md", "cluster.md"]
)
def test_a_guides_examples_run(page, tmp_path):
    assert all(follow(page, tmp_path))


@pytest.mark.slow
def test_the_guide_to_writing_an_algorithm(tmp_path):
    (tmp_path / "stats.py").write_text("raise SystemExit('the local stats.py was imported')")
    run, sweep, _, outside = follow("your-algorithm.md", tmp_path)
    assert "All the others beat random search" in run
    assert (
        sweep.count("mine offspring=2000 behind") == sweep.count("Parameters: mine offspring=2, 16, 2000 factor") == 2
    )
    assert re.search("outside beats[a-z ,]* random|All the others beat random search", outside)
    fused = "import gpu_walsh as gw, mine; gw.run(mine.Adaptive(), gw.random_pool(2))"
    shell(f"python -P -W error::UserWarning -c 'import sys; sys.path.append(\".\"); {fused}'", tmp_path)

    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace("0.25", "0.5"))
    repeated = next(text for _, text in blocks("your-algorithm.md") if "sweep.dir" in text).partition("=sweep")
    assert "Adaptive.step has changed" in shell("".join(repeated[:2]) + " 2>&1 || true", tmp_path)
    assert json.loads((tmp_path / "sweep/0/summary.json").read_text())["regret"]


@pytest.mark.slow
def test_the_python_reference_runs_and_is_complete(tmp_path):
    examples = (text for language, text in blocks("reference/python.md") if language == "python")
    (tmp_path / "examples.py").write_text("\n".join(examples))
    shell("python examples.py", tmp_path)
    page = "".join((DOCS / "reference" / name).read_text(encoding="utf-8") for name in ("python.md", "operators.md"))
    functions = [name for name in stats.__all__ if name.islower()]
    assert [name for name in (*gw.__all__, *operators.__all__, *functions) if not re.search(rf"\b{name}\b", page)] == []


def test_every_config_key_is_in_the_reference():
    page = (DOCS / "reference" / "configuration.md").read_text(encoding="utf-8")
    assert [key for group in GROUPS for key in group.keys() if f"`{key}`" not in page] == ["folder"]  # noqa: SIM118


def test_every_link_leads_somewhere():
    for page in (*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page,
                    anchor,
                )
