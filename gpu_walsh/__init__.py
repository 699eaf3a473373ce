"""Which genetic algorithm is better, by how much, and how sure you can be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpu_walsh.api import analyze as analyze
    from gpu_walsh.api import characterize as characterize
    from gpu_walsh.api import compare as compare
    from gpu_walsh.api import scale as scale
    from gpu_walsh.api import tune as tune
    from gpu_walsh.data.runs import Runs as Runs
    from gpu_walsh.engine.black_box import Finished as Finished
    from gpu_walsh.engine.black_box import Objective as Objective
    from gpu_walsh.engine.evaluate import evaluate as evaluate
    from gpu_walsh.engine.run import run as run
    from gpu_walsh.errors import InputError as InputError
    from gpu_walsh.formats.problem_files import read_pool as read_pool
    from gpu_walsh.formats.terms_file import write_terms as write_terms
    from gpu_walsh.genomes import decode as decode
    from gpu_walsh.genomes import encode as encode
    from gpu_walsh.genomes import pack as pack
    from gpu_walsh.genomes import unpack as unpack
    from gpu_walsh.problems.pool import Pool as Pool
    from gpu_walsh.problems.walsh import random_pool as random_pool
    from gpu_walsh.reports.report import Report as Report

# Names are imported on first use, so that `gpu-walsh --help` and gpu_walsh.stats need none of the engine.
_HOMES = {
    "Finished": "engine.black_box",
    "InputError": "errors",
    "Objective": "engine.black_box",
    "Pool": "problems.pool",
    "Report": "reports.report",
    "Runs": "data.runs",
    "analyze": "api",
    "characterize": "api",
    "compare": "api",
    "decode": "genomes",
    "encode": "genomes",
    "evaluate": "engine.evaluate",
    "pack": "genomes",
    "random_pool": "problems.walsh",
    "read_pool": "formats.problem_files",
    "write_terms": "formats.terms_file",
    "run": "engine.run",
    "scale": "api",
    "tune": "api",
    "unpack": "genomes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpu_walsh' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gpu_walsh.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
