"""Short messages for what can go wrong."""

import re
from importlib.resources import files

from gpu_walsh.errors import suggestion, unknown_key
from gpu_walsh.options import Kind


class Refusal(BaseException):
    """Carries a message past Hydra, which adds its own words to an Exception, or swallows it in a callback."""


def explain_hydra(error: Exception) -> str:
    """Hydra's own advice after a typo, to add the key with +, would only hide the typo."""
    text = str(error)
    if match := re.match(r"Could not override '(.+?)'", text):
        key = match[1]
        parent = getattr(error.__cause__, "parent_node", None)
        return unknown_key(getattr(error.__cause__, "full_key", None) or key, map(str, parent or []))
    if match := re.search(r"Could not (?:find|load) '(?:([^']+)/)?([^']+)'", text):
        built_in = files("gpu_walsh.conf") / (match[1] or "")
        options = (
            [path.name.removesuffix(".yaml") for path in built_in.iterdir()] if match[1] and built_in.is_dir() else []
        )
        options += list(Kind) if match[1] == "experiment" else []
        if match[1] == "hydra/launcher":
            return f"The launcher {match[2]} is not installed. Install it with pip install '.[joblib]' or '.[slurm]'."
        return (
            f"There is no {match[1] or 'config'} called {match[2]}. {suggestion(match[2], options) if options else ''}"
        ).strip()
    if match := re.match(r"Ambiguous value for argument '(.+?)=(.*)'", text):
        return f"{match[1]} has several values. For a list write {match[1]}=[{match[2]}]; to sweep them add -m."
    lines = " ".join(line.strip() for line in text.splitlines()[:3] if "http" not in line).strip().rstrip(".")
    if type(error).__name__ == "OverrideParseException":
        culprit = getattr(error, "override", "")
        return (
            f"Cannot read the argument {culprit}. Write key=value, and quote an unusual value twice: \"key='a (b)'\"."
        )
    return f"{lines}. See gpu-walsh --help."
