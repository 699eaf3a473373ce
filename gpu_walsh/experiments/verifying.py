"""Whether stored runs are still those of this problem and these algorithms. Some are made again to see."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.engine.algorithm import is_black_box, is_built_in
from gpu_walsh.engine.conduct import Conducts
from gpu_walsh.engine.driver import runs_so_far
from gpu_walsh.engine.evaluate import values_of
from gpu_walsh.engine.repeating import agree, run_again, same_values
from gpu_walsh.engine.task import Setting, Task
from gpu_walsh.experiments.blocks import ranges_covering
from gpu_walsh.experiments.identity import code_of, is_users_problem, parameters_of
from gpu_walsh.problems.problem import Problem
from gpu_walsh.reach import differing, restoring
from gpu_walsh.store.key import PYTHON, Identity, changed_code, code_in

_MOST_RUNS = 8
_MOST_NUMBERS = 2**16  # In the instances that are made for the check, unless one alone has more.
_MOST_STRINGS = 4096
_SECONDS_WITHOUT_DIGESTS = 3.0  # Once, for a user's runs that an earlier version or another Python stored.


@dataclass
class Allowance:
    """What one job may spend on checking."""

    seconds: float = 0.12
    """For each of its experiments."""
    vouched: list[object] = field(default_factory=list)
    """Built-in algorithms that have passed on one of its problems."""


class Stale(Exception):
    def __init__(self, label: str | None, evidence: str) -> None:
        """The label is None where the problem has changed."""
        self.label, self.evidence = label, evidence


def _first_rows(part: Runs | Snapshot, setting: Setting) -> np.ndarray:
    """The positions of some of these runs, all on functions of one length."""
    rows = np.flatnonzero((setting.numbers[0] <= part.instance) & (part.instance <= setting.numbers[-1]))
    bits = setting.pool.bits[part.instance[rows] - setting.numbers[0]]
    rows = rows[bits == bits[:1]]
    return rows[:: -(-len(rows) // _MOST_RUNS) or 1]


def _has_comparable_code(stored: Identity, present: Identity) -> bool:
    old, new = code_in(stored), code_in(present)
    return (bool(old), old.get(PYTHON)) == (bool(new), new.get(PYTHON))


def _edits(stored: Identity, present: Identity, moving: Sequence[str]) -> str | None:
    """`moving` are the names whose values change as the code runs, such as counters."""
    if not _has_comparable_code(stored, present):
        return None
    names = [name for name in changed_code(stored, present) if name not in moving]
    names = [name for name in names if "[" not in name or name.partition("[")[0] not in names]
    return f"{', '.join(names[:4])} {'has' if len(names) == 1 else 'have'} changed" if names else None


class Verifier:
    def __init__(
        self,
        problem: Problem,
        setting_for: Callable[[range], Setting],
        parts: Mapping[str, Sequence[Runs | Snapshot]],
        known: Instances | None,
        allowance: Allowance,
    ) -> None:
        """`parts` are the stored runs, finished or not, of each label that has any."""
        self._problem, self._setting_for = problem, cache(setting_for)
        self._parts, self._known, self._allowance = parts, known, allowance
        self._seconds = allowance.seconds / (1 + len(parts))
        self._seconds_a_call = 0.0

    def _small_setting(self, part: Runs | Snapshot) -> Setting:
        first, count = int(part.instance[0]), min(_MOST_RUNS, max(1, _MOST_NUMBERS // self._problem.size))
        return self._setting_for(range(first, min(first + count, int(part.instance[-1]) + 1)))

    def _as_runs(self, part: Runs | Snapshot, rows: np.ndarray, setting: Setting) -> Runs:
        if isinstance(part, Runs):
            return part.take(rows)
        saved = part.take(rows)
        task = Task(saved.label, None, saved.instance - setting.numbers[0], saved.repeat)
        books = {"spent": saved.spent, "limit": saved.limit, "best": saved.best, "champion": saved.champion}
        return runs_so_far(task, setting, books, saved.log)

    def _settings_to_check(self) -> Iterator[Setting]:
        """A user's code may read other data for each instance, so all of those are made again."""
        every = [part for own in self._parts.values() for part in own]
        if is_users_problem(self._problem):
            numbers = np.unique(np.concatenate([part.instance for part in every]))
            yield from map(self._setting_for.__wrapped__, ranges_covering(self._problem, numbers))
        else:
            yield self._small_setting(every[0])

    def _check_strings(self, setting: Setting, seconds: float) -> None:
        """A few at first, and then ever more while there is time."""
        pool, numbers, end = setting.pool, setting.numbers, time.monotonic() + seconds
        for part in (part for own in self._parts.values() for part in own):
            rows = np.flatnonzero((numbers[0] <= part.instance) & (part.instance <= numbers[-1]) & (part.spent > 0))
            if not len(rows):
                continue
            runs = self._as_runs(part, rows[:: -(-len(rows) // _MOST_STRINGS)], setting)
            strings = np.pad(runs.genome, [(0, 0), (0, pool.words)])[:, None, : pool.words]
            first, count = 0, 1 if pool.in_python else len(runs)
            while first < len(runs):
                some, began = slice(first, first + count), time.monotonic()
                values = values_of(pool, runs.instance[some] - numbers[0], strings[some], setting.device)[:, 0]
                self._seconds_a_call = (time.monotonic() - began) / len(values)
                if not same_values(runs.best[some], values, runs.value, not pool.is_own_code).all():
                    raise Stale(None, "a stored string now has another value")
                if pool.in_python and time.monotonic() > end:
                    return
                first, count = first + count, 2 * count

    def check_problem(self, stored: Identity, present: Identity) -> None:
        seconds = self._seconds if _has_comparable_code(stored, present) else _SECONDS_WITHOUT_DIGESTS
        for setting in self._settings_to_check():
            pool, known = setting.pool, self._known
            if known is not None and not pool.formula:
                rows = np.flatnonzero(np.isin(known.number, setting.numbers) & (known.fingerprint != 0))
                if (known.fingerprint[rows] != pool.fingerprint[known.number[rows] - setting.numbers[0]]).any():
                    raise Stale(None, "it makes other instances")
            self._check_strings(setting, seconds)
        if changed_code(stored, present):
            moving = differing(code_in(present), code_of(self._problem))
            if edits := _edits(stored, present, moving):
                raise Stale(None, edits)

    def _repeats(self, label: str, algorithm: object, seconds: float) -> bool:
        part = self._parts[label][0]
        setting = self._small_setting(part)
        rows = _first_rows(part, setting)[: 2 if setting.pool.in_python or is_black_box(algorithm) else None]
        stored = self._as_runs(part, rows, setting)
        task = Task(label, algorithm, stored.instance - setting.numbers[0], stored.repeat)
        horizon = int(stored.spent.max()) + 1
        if setting.pool.in_python:
            horizon = min(horizon, 2 + int(seconds / max(self._seconds_a_call, 1e-6) / len(task)))
        conduct, exactly = Conducts().of(algorithm, task.bits(setting)), not setting.pool.is_own_code
        again = run_again(task, setting, conduct, seconds, horizon)
        if agree(stored, again, exactly):
            return True
        # Another library's optimiser may not take a seed. Then only its digests can vouch for it.
        black_box = is_black_box(algorithm)
        return black_box and not agree(again, run_again(task, setting, conduct, seconds, horizon), exactly)

    def check_algorithm(self, label: str, algorithm: object, stored: Identity, present: Identity) -> None:
        built_in, kind = is_built_in(algorithm), (type(algorithm), parameters_of(algorithm))
        if built_in and kind in self._allowance.vouched:
            return
        seconds = self._seconds if _has_comparable_code(stored, present) else _SECONDS_WITHOUT_DIGESTS
        with nullcontext(list[str]()) if built_in else restoring(algorithm, items=True) as moving:
            repeats = self._repeats(label, algorithm, seconds)
        if edits := _edits(stored, present, moving):
            raise Stale(label, edits)
        if not repeats:
            raise Stale(label, "made again, they come out differently")
        if built_in:
            self._allowance.vouched.append(kind)
