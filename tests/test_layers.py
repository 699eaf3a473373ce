"""Imports keep to the layers that docs/design.md draws."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def imported_by(node):
    """What is imported only for a type checker does not count."""
    if isinstance(node, ast.ImportFrom):
        yield from ((node.module, name.name) for name in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_by(child)


def graph():
    found = {}
    for path in (path for folder in ("gpu_walsh", "algorithms", "stats") for path in (ROOT / folder).rglob("*.py")):
        parts = [part for part in path.relative_to(ROOT).with_suffix("").parts if part not in ("gpu_walsh", "__init__")]
        found[".".join(["gpu_walsh", *parts])] = list(imported_by(ast.parse(path.read_text())))
    return {
        name: {f"{module}.{item}" if f"{module}.{item}" in found else module for module, item in imports} & found.keys()
        for name, imports in found.items()
    }


def test_no_module_imports_itself_by_way_of_others():
    edges = graph()
    assert len(list(graphlib.TopologicalSorter(edges).static_order())) == len(edges) > 100


def test_no_package_imports_from_a_row_above_it():
    table = (ROOT / "docs/design.md").read_text().split("| Package | Job |")[1].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in table.splitlines()[2:]]
    depth = {package: row for row, packages in enumerate(rows) for package in packages}
    edges = {name: used for name, used in graph().items() if name not in ("gpu_walsh", "gpu_walsh.__main__")}
    assert {name.split(".")[1] for name in edges} == depth.keys()
    pairs = [(name, other) for name, used in edges.items() for other in used]
    assert len(pairs) > 500 and [(a, b) for a, b in pairs if depth[b.split(".")[1]] < depth[a.split(".")[1]]] == []
