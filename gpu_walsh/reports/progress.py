"""How far the runs are: a bar on a terminal, and a plain line now and then elsewhere."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from gpu_walsh.reports.console import plain_console, say
from gpu_walsh.reports.words import short

_SECONDS_PER_LINE = 5.0


class _Meter:
    def __init__(self, runs: int) -> None:
        self.runs, self.done, self.resumed, self.evaluations = runs, 0.0, 0.0, 0
        self.began = self.last_line = time.monotonic()

    def add(self, runs: float, evaluations: int) -> None:
        self.done += runs
        self.evaluations += evaluations
        if not self.evaluations:  # Work found on disk says nothing about the pace.
            self.resumed = self.done

    @property
    def rate(self) -> str:
        return f"{short(self.evaluations / (time.monotonic() - self.began))} evaluations/s"

    def __str__(self) -> str:
        fresh = self.done - self.resumed
        seconds = (time.monotonic() - self.began) * max(self.runs - self.done, 0) / fresh if fresh > 0 else None
        left = "?" if seconds is None else timedelta(seconds=round(min(seconds, 1e9)))
        return f"{self.done / self.runs:4.0%}  {self.rate}  {left} left"


@contextmanager
def progress(runs: int, quiet: bool = False) -> Iterator[Callable[[float, int], None]]:
    """`quiet` is for a sweep's jobs, which share the terminal: no bar, and no closing line."""
    meter, lock, console = _Meter(runs), threading.Lock(), plain_console(stderr=True)
    with ExitStack() as stack:
        bar = None
        if console.is_terminal and not quiet:
            columns = BarColumn(), TextColumn("{task.fields[meter]}", markup=False)
            bar = stack.enter_context(Progress(*columns, console=console, transient=True, refresh_per_second=4))
            task = bar.add_task("", total=runs, meter=meter)

        def advance(done: float, evaluations: int) -> None:
            with lock:
                meter.add(done, evaluations)
                if bar:
                    bar.update(task, completed=meter.done)
                elif time.monotonic() - meter.last_line > _SECONDS_PER_LINE:
                    meter.last_line = time.monotonic()
                    say(str(meter))

        yield advance
    if not quiet:
        resumed = f" ({meter.resumed:,.0f} were in the folder already)" * (meter.resumed >= 1)
        say(f"100%  {runs:,} runs{resumed} in {time.monotonic() - meter.began:.1f} s, {meter.rate}")
