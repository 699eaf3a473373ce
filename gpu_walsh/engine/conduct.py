"""What a user's algorithm does outside its state: on `self`, in a closure or in a global.

That is allowed. But its batches must then take turns, and what a step keeps there can be neither saved nor fused.
"""

from __future__ import annotations

import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from gpu_walsh.engine.algorithm import is_black_box, is_built_in
from gpu_walsh.errors import Notice
from gpu_walsh.reach import differing, reached, restoring

_PACKAGE = Path(__file__).resolve().parents[1]
_told: WeakKeyDictionary[type, set[str]] = WeakKeyDictionary()


def innermost(algorithm: Any) -> Any:
    """The algorithm inside any wrappers."""
    inner = getattr(algorithm, "algorithm", None)
    return innermost(inner) if hasattr(inner, "step") else algorithm


def own_line(algorithm: Any, frames: traceback.StackSummary | None = None) -> str:
    """The last of these places that lies in the algorithm's own code, or else where its step begins."""
    paths = [(Path(frame.filename), frame.lineno) for frame in frames or ()]
    foreign = [(path, line) for path, line in paths if not path.resolve().is_relative_to(_PACKAGE)]
    own = [(path, line) for path, line in foreign if not {"numpy", "cupy", "contextlib.py"} & set(path.parts)]
    code = getattr(innermost(algorithm).step, "__code__", None)
    path, line = own[-1] if own else (Path(code.co_filename), code.co_firstlineno) if code else (Path("?"), 0)
    return f"{path.name}, line {line}"


def tell(algorithm: Any, consequence: str, cause: str, frames: traceback.StackSummary | None = None) -> None:
    """Says why a step is slow, once for each class."""
    kind = type(innermost(algorithm))
    if consequence not in _told.setdefault(kind, set()):
        _told[kind].add(consequence)
        place = f"{kind.__name__}.step ({own_line(algorithm, frames)})"
        warnings.warn(f"{place} {consequence}, and so runs more slowly: {cause.rstrip('.')}.", Notice, stacklevel=1)


class Conduct:
    """What has been seen of one algorithm. Its first batch is watched while the others wait."""

    def __init__(self, algorithm: object, turns: threading.RLock) -> None:
        self._algorithm, self._turns = algorithm, turns
        self._seen: dict[str, str] = {}
        self._watched = False
        self.set_up: list[str] = []
        """The names whose values `start` changes."""
        self.cached: list[str] = []
        """Those that the first step changes."""
        self.kept: list[str] = []
        """Those that later steps change."""
        self.fuses: bool | None = None
        """Whether its step can be fused, once that has been tried."""
        self.overlapped = False
        """Whether two of its batches have run at once."""
        self.doubted: set[tuple[int, int]] = set()
        """The function and the repeat of each run that has once taken another step alone than in company."""
        self._running: list[object] = []

    @property
    def is_pure(self) -> bool:
        return self._watched and not (self.set_up or self.cached or self.kept)

    @contextmanager
    def turn(self) -> Iterator[Callable[[], None]]:
        """Within this, no other batch runs that could change the same things. Call what it gives once it is watched."""
        with ExitStack() as held:

            def watched() -> None:
                self._watched = True
                if self.is_pure:
                    held.close()

            if not self.is_pure:
                held.enter_context(self._turns)
            if self.is_pure:  # That was found out meanwhile.
                held.close()
            else:
                self._seen = reached(self._algorithm)
            self._running.append(held)
            self.overlapped |= len(self._running) > 1
            try:
                yield watched
            finally:
                self._running.remove(held)

    @contextmanager
    def undoing(self) -> Iterator[None]:
        """For a check, which is to leave no trace."""
        with ExitStack() as held:
            if not self.is_pure:
                held.enter_context(self._turns)
                held.enter_context(restoring(self._algorithm))
            yield

    def note(self, names: list[str]) -> None:
        """Adds what has changed since the last look to one of the three lists."""
        before, self._seen = self._seen, reached(self._algorithm)
        names += [name for name in differing(before, self._seen) if name not in names]


class Conducts:
    """Those of the algorithms that run side by side, which may all change the same globals."""

    def __init__(self) -> None:
        self._turns = threading.RLock()
        self._known: dict[tuple[int, int], Conduct] = {}

    def of(self, algorithm: object, bits: int) -> Conduct | None:
        if is_built_in(algorithm) or is_black_box(algorithm):
            return None
        return self._known.setdefault((id(algorithm), bits), Conduct(algorithm, self._turns))
