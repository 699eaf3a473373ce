"""The manual's examples run, and its references name everything."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import gpu_walsh as gw
from gpu_walsh import operators, stats
from gpu_walsh.command.config import KEYS

DOCS = Path(__file__).resolve().parents[1] / "docs"


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def shell(script, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def test_the_tutorial(tmp_path):
    (tmp_path / "stats.py").write_text("raise SystemExit('the local stats.py was imported')")
    outputs = []
    for language, text in blocks("tutorial.md"):
        if language == "sh":
            outputs.append(shell(text, tmp_path))
        else:
            assert len(text.splitlines()) < 40
            path = tmp_path / text.split()[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    run, sweep, again, two_settings, outside = outputs
    assert re.search("(mine and vga|vga and mine) are better than random search", run)
    assert "mine mutation=0.2 worse" in sweep and again == sweep
    assert "hot is clearly faster than vga" in two_settings
    assert re.search("annealing[a-z ]* better than random search", outside)

    with (tmp_path / "mine.py").open("a") as file:
        file.write("# edited\n")
    repeated = next(text for _, text in blocks("tutorial.md") if "sweep.dir" in text)
    assert "differs in algorithms.mine.source" in shell(repeated.strip() + " 2>&1 || true", tmp_path)
    assert json.loads((tmp_path / "sweep/0/summary.json").read_text())["regret"]


def test_the_python_reference_runs_and_is_complete(tmp_path):
    (tmp_path / "examples.py").write_text(
        "\n".join(text for language, text in blocks("python.md") if language == "python")
    )
    shell("python examples.py", tmp_path)
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    functions = [name for name in stats.__all__ if name.islower()]
    assert [name for name in (*gw.__all__, *operators.__all__, *functions) if not re.search(rf"\b{name}\b", page)] == []


def test_every_config_key_is_in_the_reference():
    page = (DOCS / "configuration.md").read_text(encoding="utf-8")
    assert [key for keys in KEYS.values() for key in keys if f"`{key}`" not in page] == []
