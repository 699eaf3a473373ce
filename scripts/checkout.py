"""Lets a script import the checkout where nothing is installed, as on a GPU node with no network."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def use_checkout() -> None:
    sys.path[:0] = [str(ROOT), str(ROOT / "tests")]
    import gpu_walsh

    gpu_walsh.__path__.append(str(ROOT))  # algorithms/, stats/ and conf/ lie beside the package.
