"""From a config's nodes to algorithms and problems."""

import inspect
from collections.abc import Collection
from importlib import import_module
from typing import Any, TypeAlias

from gpu_walsh.errors import InputError, explain, unknown_key
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.problems import Walsh

Node: TypeAlias = dict[str, Any]
"""Part of a config, as the user wrote it."""
_FILE_KEYS = {"_target_", "path", "optimum", "format", "maximize"}


def build(where: str, node: Any, left_over: Collection[str] = ()) -> Any:
    """Call the class that `_target_` names with the node's other keys. Its own defaults go before those `left_over`."""
    if not isinstance(node, dict) or "." not in str(node.get("_target_")):
        raise InputError(f"{where} needs a _target_ that names a class, as in +{where}._target_=my_file.MyClass.")
    parameters = dict(node)
    module, _, name = str(parameters.pop("_target_")).rpartition(".")
    try:
        target = getattr(import_module(module), name)
    except Exception as error:
        raise InputError(
            f"{where}: cannot load {module}.{name} ({explain(error)}). "
            "Mend that, or run from the folder that holds the file."
        ) from error
    parameters |= {
        k: build(f"{where}.{k}", v) for k, v in parameters.items() if isinstance(v, dict) and "_target_" in v
    }
    accepted = inspect.signature(target).parameters if callable(target) else {}
    if where == "problem" and not module.startswith("gpu_walsh."):  # What the default problem has left behind.
        parameters = {k: v for k, v in parameters.items() if k in accepted or v != getattr(Walsh, k, "")}
    for key in (key for key in left_over if key in accepted and accepted[key].default is not inspect.Parameter.empty):
        parameters.pop(key, None)
    if not any(each.kind == each.VAR_KEYWORD for each in accepted.values()):
        for key in sorted(parameters.keys() - set(accepted)):
            raise InputError(unknown_key(f"{where}.{key}", accepted))
    try:
        return target(**parameters)
    except Exception as error:
        message = explain(error)
        named = message.startswith(where) or (isinstance(error, InputError) and target is Files)
        raise InputError(message if named else f"{where}: {message}") from error


def problem_of(node: Any, where: str = "problem", left_over: Collection[str] = ()) -> object:
    """Problem files of several kinds, or in several folders, give a dict of problems."""
    if isinstance(node, dict) and "path" in node and "bits" in node:  # A paper's problem, or files in its place.
        if node["path"] is not None:
            return Files(node["path"], node.get("optimum"))
        node = {key: value for key, value in node.items() if key not in ("path", "optimum")}
    if isinstance(node, dict) and node.get("_target_") == f"{Files.__module__}.Files" and node.keys() <= _FILE_KEYS:
        kinds = Files.by_kind(**{key: value for key, value in node.items() if key != "_target_"})
        return kinds if len(kinds) > 1 else next(iter(kinds.values()))
    return build(where, node, left_over)
