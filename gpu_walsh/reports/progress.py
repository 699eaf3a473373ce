"""How far the runs are: a bar on a terminal, one changing line in a notebook, and a line now and then elsewhere."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from enum import Enum, auto

from rich.progress import BarColumn, Progress, TextColumn

from gpu_walsh.reports.console import plain_console, say
from gpu_walsh.reports.words import short

_SECONDS_PER_LINE = 5.0
_SECONDS_PER_REFRESH = 0.25


class Voice(Enum):
    COMMAND = auto()
    """Names the device first, and ends with a line."""
    PYTHON = auto()
    """Says nothing where nobody is watching."""
    SWEEP = auto()
    """Shares the terminal with other jobs: no bar, and no closing line."""


class _Meter:
    def __init__(self, runs: int) -> None:
        self.runs, self.done, self.resumed, self.evaluations = runs, 0.0, 0.0, 0
        self.began = self.last_shown = time.monotonic()

    def add(self, runs: float, evaluations: int) -> None:
        self.done += runs
        self.evaluations += evaluations
        if not self.evaluations:  # Work found on disk says nothing about the pace.
            self.resumed = self.done

    def is_due(self, seconds: float) -> bool:
        due = time.monotonic() - self.last_shown > seconds
        if due:
            self.last_shown = time.monotonic()
        return due

    @property
    def rate(self) -> str:
        return f"{short(self.evaluations / (time.monotonic() - self.began))} evaluations/s"

    @property
    def ending(self) -> str:
        if not self.runs:
            return f"{short(self.evaluations)} evaluations in {time.monotonic() - self.began:.1f} s"
        resumed = f" ({self.resumed:,.0f} were in the folder already)" if self.resumed >= 1 else ""
        return f"100%  {self.runs:,} runs{resumed} in {time.monotonic() - self.began:.1f} s, {self.rate}"

    def __str__(self) -> str:
        if not self.runs:
            return self.ending
        fresh = self.done - self.resumed
        seconds = (time.monotonic() - self.began) * max(self.runs - self.done, 0) / fresh if fresh > 0 else None
        left = "?" if seconds is None else timedelta(seconds=round(min(seconds, 1e9)))
        return f"{self.done / self.runs:4.0%}  {self.rate}  {left} left"


@contextmanager
def progress(runs: int, voice: Voice, device: str) -> Iterator[Callable[[float, int], None]]:
    meter, lock, console = _Meter(runs), threading.Lock(), plain_console(stderr=True)
    notebook = console.is_jupyter
    on_terminal = console.is_terminal and not notebook and voice is not Voice.SWEEP
    talks = voice is Voice.COMMAND or on_terminal
    with ExitStack() as stack:
        bar = None
        if on_terminal:
            columns = BarColumn(), TextColumn("{task.fields[meter]}", markup=False)
            bar = stack.enter_context(Progress(*columns, console=console, transient=True, refresh_per_second=4))
            task = bar.add_task("", total=runs or None, meter=meter)

        def advance(done: float, evaluations: int) -> None:
            nonlocal device
            with lock:
                meter.add(done, evaluations)
                if talks and device and meter.evaluations:  # Not sooner, so that a refusal stands alone.
                    say(device)
                    device = ""
                if bar:
                    bar.update(task, completed=meter.done)
                elif notebook and meter.is_due(_SECONDS_PER_REFRESH):
                    print(f"\r{meter!s:60}", end="", file=sys.stdout, flush=True)
                elif voice is not Voice.PYTHON and meter.is_due(_SECONDS_PER_LINE):
                    say(str(meter))

        yield advance
    if notebook:
        print(f"\r{meter.ending:60}")
    elif talks:
        say(meter.ending)
