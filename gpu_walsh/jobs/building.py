"""From a config's nodes to algorithms and problems."""

import inspect
from importlib import import_module
from typing import Any

from gpu_walsh.errors import InputError, explain, unknown_key
from gpu_walsh.formats.problem_files import Files
from gpu_walsh.problems import Walsh


def build(where: str, node: Any) -> Any:
    """Call the class that `_target_` names with the node's other keys."""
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
    if not any(each.kind == each.VAR_KEYWORD for each in accepted.values()):
        for key in sorted(parameters.keys() - set(accepted)):
            raise InputError(unknown_key(f"{where}.{key}", accepted))
    try:
        return target(**parameters)
    except Exception as error:
        message = explain(error)
        named = message.startswith(where) or (isinstance(error, InputError) and target is Files)
        raise InputError(message if named else f"{where}: {message}") from error
