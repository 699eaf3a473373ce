"""A suite's YAML file. Each entry is a name, with `problem: nk` or a `_target_`, and that problem's keys."""

from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gpu_walsh.errors import suggestion
from gpu_walsh.formats.text import fault, reading
from gpu_walsh.jobs.building import Node, problem_of

_CONFIGS = files("gpu_walsh.conf.problem")


def _built_in(family: str) -> Node:
    """The keys that problem=FAMILY gives the command."""
    node = yaml.safe_load((_CONFIGS / f"{family}.yaml").read_text(encoding="utf-8"))
    bases = [_built_in(name) for name in node.pop("defaults", ()) if name != "_self_"]
    return {key: value for each in (*bases, node) for key, value in each.items()}


def _with_names_as_written(text: str) -> str | None:
    """YAML would read 1.10 as 1.1, and keep only the last of two entries that have one name."""
    top, seen = yaml.compose(text, yaml.SafeLoader), Counter[str]()
    if not isinstance(top, yaml.MappingNode):
        return None
    for key, _ in top.value:
        seen[name := str(key.value)] += 1
        key.tag, key.style, key.value = "tag:yaml.org,2002:str", '"', name + f" ({seen[name]})" * (seen[name] > 1)
    return str(yaml.serialize(top))


def _entries(path: Path) -> dict[str, Node]:
    try:
        with reading(path):
            text = _with_names_as_written(path.read_text(encoding="utf-8-sig"))
        # OmegaConf reads 1e4 as a number, as the command does.
        listed = text and OmegaConf.to_container(OmegaConf.create(text))
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise fault(path, None, f"not valid YAML ({' '.join(str(error).split())[:120]})") from None
    if not isinstance(listed, dict) or not all(isinstance(node, dict) for node in listed.values()):
        raise fault(path, None, "each line must name a problem, as in 'small: {problem: nk, bits: 40}'")
    return cast(dict[str, Node], listed)


def read_suite(path: Path) -> dict[str, object]:
    families = [each.name.removesuffix(".yaml") for each in _CONFIGS.iterdir() if each.name.endswith(".yaml")]
    found: dict[str, object] = {}
    for name, node in _entries(path).items():
        if "_target_" not in node:
            if (family := str(node.pop("problem", None))) not in families:
                raise fault(path, None, f"{name} needs a problem or a _target_. {suggestion(family, families)}")
            node = _built_in(family) | node
        problem = problem_of(node, f"{path}: {name}")
        found |= {f"{name}: {k}": own for k, own in problem.items()} if isinstance(problem, dict) else {name: problem}
    return found
