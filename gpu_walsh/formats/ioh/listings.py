"""What the .json and .info files say of their runs."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.formats.atomic import parse_json
from gpu_walsh.formats.ioh.writer import POOL_ATTRIBUTE, RUN_ATTRIBUTES
from gpu_walsh.formats.text import fault, reading

RUN = np.dtype([(name, float) for name in ("instance", "evals", "best_evals", "best", *RUN_ATTRIBUTES)])
_FLAGS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_SETTING = re.compile(r"""(\w+)\s*=\s*(?:(['"])(.*?)\2(?=\s*(?:,\s*\w+\s*=|,?\s*$))|([^,]*))""")
_OLD_RUN = re.compile(r"\s*(\d+):(\d+)\|(\S+)\s*")
# The ioh package writes numbers as C++ prints them, and names without escaping their backslashes.
_BARE_NUMBER = re.compile(rb"(?<=[:,\[])(\s*)(-?)(nan|inf)(?=\s*[,\]}])")
_BACKSLASH = re.compile(rb'\\(["\\/]|u[0-9a-fA-F]{4})?')


@dataclass(frozen=True, eq=False)
class Listing:
    """One algorithm's runs on one function in one dimension."""

    algorithm: str
    configuration: str
    """All else that the log says of the algorithm."""
    suite: str
    function_id: str
    function_name: str | None
    pool: str | None
    """The problem's title, in a log that we exported."""
    maximize: bool | None
    bits: int
    path: str
    runs: np.ndarray
    old: bool


def _direction(file: Path, stated: object) -> bool | None:
    if stated is not None and str(stated).strip().lower() not in _FLAGS:
        raise fault(file, None, f"maximization must be true or false, not {stated!r}")
    return _FLAGS.get(str(stated).strip().lower())


def _compact(entry: dict[str, Any]) -> Any:
    """Turns each run into a tuple as it is parsed, since a million dictionaries would fill the memory."""
    if "evals" not in entry:
        return {key if key == POOL_ATTRIBUTE else key.lower(): value for key, value in entry.items()}
    if "instance" not in entry:
        return entry["evals"], entry.get("y")
    own = [entry.get(name, 0) if "optimum_source" in entry else 0 for name in RUN_ATTRIBUTES]
    return entry["instance"], entry["evals"], *(entry.get("best") or (None, None)), *own


def _parsed(file: Path, data: bytes) -> Any:
    try:
        with reading(file):
            return json.loads(data, object_hook=_compact)
    except json.JSONDecodeError:
        data = _BARE_NUMBER.sub(lambda m: m[1] + (b"NaN" if m[3] == b"nan" else m[2] + b"Infinity"), data)
        return parse_json(file, _BACKSLASH.sub(lambda m: m[0] if m[1] else rb"\\", data), object_hook=_compact)


def read_json_log(file: Path, data: bytes) -> list[Listing] | None:
    """None for a JSON file of another kind."""
    log = _parsed(file, data)
    if not isinstance(log, dict) or "scenarios" not in log:
        return None
    try:
        attributes = log.get("experiment_attributes", [])
        pools = [str(each[POOL_ATTRIBUTE]) for each in attributes if POOL_ATTRIBUTE in each]
        maximize = _direction(file, log.get("maximization"))
        return [
            Listing(
                algorithm=str(log["algorithm"]["name"]),
                configuration=str(log["algorithm"].get("info", "")),
                suite=str(log.get("suite", "")),
                function_id=str(log["function_id"]),
                function_name=str(log["function_name"]),
                pool=pools[0] if pools else None,
                maximize=maximize,
                bits=int(scenario["dimension"]),
                path=scenario["path"].replace("\\", "/"),
                runs=np.array(scenario.pop("runs"), RUN),
                old=False,
            )
            for scenario in log["scenarios"]
        ]
    except KeyError as error:
        raise fault(file, None, f"this IOHprofiler log has no {error}. Add it") from None
    except (TypeError, AttributeError) as error:
        raise fault(file, None, f"this is not laid out as an IOHprofiler log ({error})") from None


def _old_listing(file: Path, line: int, settings: dict[str, str], text: str) -> Listing:
    if missing := [key for key in ("funcId", "DIM", "algId") if key.lower() not in settings]:
        raise fault(file, line, f"no line above these runs gives their {missing[0]}")
    path, *cells = text.rstrip(", \t").split(",")
    runs = np.zeros(len(cells), RUN)
    for place, cell in enumerate(cells):
        if not (run := _OLD_RUN.fullmatch(cell.partition(";")[0])):
            raise fault(file, line, f"expected a run as instance:evaluations|value, not {cell.strip()[:40]!r}")
        runs[["instance", "evals", "best"]][place] = int(run[1]), int(run[2]), float(run[3])
    return Listing(
        algorithm=settings["algid"],
        configuration=settings.get("alginfo", ""),
        suite=settings.get("suite", ""),
        function_id=settings["funcid"],
        function_name=settings.get("funcname"),
        pool=None,
        maximize=_direction(file, settings.get("maximization")),
        bits=int(settings["dim"]),
        path=path.strip().replace("\\", "/"),
        runs=runs,
        old=True,
    )


def read_info_log(file: Path, data: bytes) -> list[Listing]:
    """Three lines for each dimension: its settings, a comment, and then the .dat file's path with its runs."""
    listings, settings = [], {}
    for line, text in enumerate(map(str.strip, data.decode("utf-8-sig", "replace").splitlines()), 1):
        if re.match(r"\w+\s*=", text):
            settings = {key.lower(): quoted or plain.strip() for key, _, quoted, plain in _SETTING.findall(text)}
        elif text and not text.startswith("%"):
            listings.append(_old_listing(file, line, settings, text))
    if not listings:
        raise fault(file, None, "it lists no runs")
    return listings
