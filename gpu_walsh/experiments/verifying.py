"""Whether stored runs are still those of this problem and these algorithms. Some are made again to see."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from gpu_walsh.data import Instances, Runs
from gpu_walsh.data.held import Held
from gpu_walsh.data.snapshot import Snapshot
from gpu_walsh.devices import Device
from gpu_walsh.engine.algorithm import is_black_box, is_built_in
from gpu_walsh.engine.conduct import Conducts
from gpu_walsh.engine.driver import runs_so_far
from gpu_walsh.engine.evaluate import values_of
from gpu_walsh.engine.probing import same_values
from gpu_walsh.engine.repeating import agree, run_again
from gpu_walsh.engine.task import Setting, Task
from gpu_walsh.experiments.blocks import make_block, ranges_covering
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.identity import code_of, is_users_problem, parameters_of
from gpu_walsh.reach import ABSENT, LIBRARY, differing, digest_of_file, restoring
from gpu_walsh.store.key import PYTHON, Identity, changed_code, code_in
from gpu_walsh.store.memory import Earlier

_MOST_RUNS = 8
_MOST_NUMBERS = 2**16  # In the instances that are made for the check, unless one alone has more.
_MOST_STRINGS = 4096
_MOST_READ = 50_000  # Runs of one algorithm.
_SECONDS_WITHOUT_DIGESTS = 3.0  # Once, for a user's runs that an earlier version or another Python stored.


@dataclass
class Allowance:
    """What one job may spend on checking."""

    seconds: float = 0.12
    """For each of its experiments."""
    vouched: list[object] = field(default_factory=list)
    """Built-in algorithms that have passed on one of its problems."""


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
    tallies = {name for name in moving if not (code_in(present).get(name) or "").startswith(LIBRARY)}
    names = [name for name in changed_code(stored, present) if name not in tallies]
    names = [name for name in names if "[" not in name or name.partition("[")[0] not in names]
    return f"{', '.join(names[:4])} {'has' if len(names) == 1 else 'have'} changed" if names else None


def _changed_file(stored: dict[str, str]) -> str | None:
    changed = (path for path, digest in stored.items() if digest_of_file(path) not in (None, ABSENT, digest))
    return next((f"the file {path} has changed" for path in changed), None)


def _lost_file(stored: dict[str, str], read_now: dict[str, str | None]) -> str | None:
    """To be asked after the replay, which may have made a file again, or have found it in another place."""
    missed = {path for path, digest in stored.items() if digest not in (ABSENT, *read_now.values())}
    return next((f"the file {path} is gone" for path in sorted(missed) if digest_of_file(path) == ABSENT), None)


def _some_of(held: Iterator[Held], most: float) -> list[Held]:
    found, count = [], 0
    while count < most and (each := next(held, None)):
        found.append(each)
        count += len(each.runs.instance)
    return found


def verify(
    experiment: Experiment, earlier: Earlier, known: Instances | None, device: Device, allowance: Allowance
) -> None:
    """Checks the problem on any stored runs, and each of the experiment's algorithms on its own."""
    most = math.inf if is_users_problem(experiment.problem) else _MOST_READ
    held = {label: own for label in sorted(earlier.algorithms) if (own := _some_of(earlier.held(label), most))}
    samples = [each for own in held.values() for each in own] or _some_of(earlier.held(None), most)
    verifier = _Verifier(experiment, known, device, allowance.seconds / (1 + max(1, len(held))))

    def check(label: str | None, replay: Callable[[], str | None]) -> None:
        files = earlier.files_read[label]
        if evidence := _changed_file(files) or replay() or _lost_file(files, experiment.files_read(label)):
            raise experiment.stale(earlier.folder, label, evidence)

    if samples:
        check(None, partial(verifier.against_problem, samples, earlier.problem))
    for label, own in held.items():
        algorithm = experiment.algorithms[label]
        kind = (type(algorithm), parameters_of(algorithm)) if is_built_in(algorithm) else None
        if kind not in allowance.vouched:
            check(label, partial(verifier.against_algorithm, label, own[0], earlier.algorithms[label]))
            allowance.vouched += [kind] if kind else []


class _Verifier:
    """Its checks give what they find against the stored runs, or None."""

    def __init__(self, experiment: Experiment, known: Instances | None, device: Device, seconds: float) -> None:
        self._experiment, self._problem, self._known, self._device = experiment, experiment.problem, known, device
        self._seconds, self._seconds_a_call = seconds, 0.0
        self._cached_setting = cache(self._setting_for)

    def _setting_for(self, numbers: range) -> Setting:
        own = self._experiment
        return own.setting(make_block(own.problem, own.seed, own.target, numbers, self._known), self._device)

    def _small_setting(self, part: Runs | Snapshot) -> Setting:
        first, count = int(part.instance[0]), min(_MOST_RUNS, max(1, _MOST_NUMBERS // self._problem.size))
        return self._cached_setting(range(first, min(first + count, int(part.instance[-1]) + 1)))

    def _as_runs(self, held: Held, rows: np.ndarray, setting: Setting) -> Runs:
        saved = held.runs.take(rows)
        if isinstance(saved, Runs):
            return saved
        task = Task(saved.label, None, saved.instance - setting.numbers[0], saved.repeat)
        books = {"spent": saved.spent, "limit": saved.limit, "best": saved.best, "champion": saved.champion}
        return runs_so_far(task, replace(setting, budget=held.budget), books, saved.log)

    def _settings_to_check(self, samples: list[Held]) -> Iterator[Setting]:
        """A user's code may read other data for each instance, so all of those are made again."""
        if is_users_problem(self._problem):
            numbers = np.unique(np.concatenate([each.runs.instance for each in samples]))
            yield from map(self._setting_for, ranges_covering(self._problem, numbers))
        else:
            yield self._small_setting(samples[0].runs)

    def _strings_keep_their_values(self, samples: list[Held], setting: Setting, seconds: float) -> bool:
        """A few at first, and then ever more while there is time."""
        pool, numbers, end = setting.pool, setting.numbers, time.monotonic() + seconds
        for held in samples:
            part = held.runs
            rows = np.flatnonzero((numbers[0] <= part.instance) & (part.instance <= numbers[-1]) & (part.spent > 0))
            if not len(rows):
                continue
            runs = self._as_runs(held, rows[:: -(-len(rows) // _MOST_STRINGS)], setting)
            strings = np.pad(runs.genome, [(0, 0), (0, pool.words)])[:, None, : pool.words]
            first, count = 0, 1 if pool.in_python else len(runs)
            while first < len(runs):
                some, began = slice(first, first + count), time.monotonic()
                values = values_of(pool, runs.instance[some] - numbers[0], strings[some], setting.device)[:, 0]
                self._seconds_a_call = (time.monotonic() - began) / len(values)
                if not same_values(runs.best[some], values, runs.value, not pool.is_own_code).all():
                    return False
                if pool.in_python and time.monotonic() > end:
                    return True
                first, count = first + count, 2 * count
        return True

    def against_problem(self, samples: list[Held], stored: Identity) -> str | None:
        present = self._experiment.key.problem
        seconds = self._seconds if _has_comparable_code(stored, present) else _SECONDS_WITHOUT_DIGESTS
        for setting in self._settings_to_check(samples):
            pool = setting.pool
            if self._known is not None and not pool.formula:
                known = self._known.within(range(setting.numbers[0], setting.numbers[-1] + 1))
                now = pool.fingerprint[known.number - setting.numbers[0]]
                if ((known.fingerprint != now) & (known.fingerprint != 0)).any():
                    return "it makes other instances"
            if not self._strings_keep_their_values(samples, setting, seconds):
                return "a stored string now has another value"
        if not changed_code(stored, present):
            return None
        return _edits(stored, present, moving=differing(code_in(present), code_of(self._problem)))

    def _repeats(self, label: str, algorithm: object, held: Held, seconds: float) -> bool:
        setting = replace(self._small_setting(held.runs), budget=held.budget)
        rows = _first_rows(held.runs, setting)[: 2 if setting.pool.in_python or is_black_box(algorithm) else None]
        stored = self._as_runs(held, rows, setting)
        task = Task(label, algorithm, stored.instance - setting.numbers[0], stored.repeat)
        horizon = int(stored.spent.max()) + 1
        if setting.pool.in_python:
            horizon = min(horizon, 2 + int(seconds / max(self._seconds_a_call, 1e-6) / len(task)))
        conduct, exactly = Conducts().of(algorithm, task.bits(setting)), not setting.pool.is_own_code
        again = run_again(task, setting, conduct, seconds, horizon)
        if agree(stored, again, exactly):
            return True
        # Another library's optimiser may not take a seed. Then only its digests can vouch for it.
        return is_black_box(algorithm) and not agree(
            again, run_again(task, setting, conduct, seconds, horizon), exactly
        )

    def against_algorithm(self, label: str, held: Held, stored: Identity) -> str | None:
        algorithm, present = self._experiment.algorithms[label], self._experiment.identities[label]
        seconds = self._seconds if _has_comparable_code(stored, present) else _SECONDS_WITHOUT_DIGESTS
        with nullcontext(list[str]()) if is_built_in(algorithm) else restoring(algorithm, items=True) as moving:
            repeats = self._repeats(label, algorithm, held, seconds)
        return _edits(stored, present, moving) or (None if repeats else "made again, they come out differently")
