"""A .dat file's rows, checked against what their listing says of them."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.data import Runs
from gpu_walsh.errors import InputError
from gpu_walsh.formats.ioh.listings import Listing
from gpu_walsh.formats.text import fault

_HEADER = re.compile(rb'(?im)^(?:\xef\xbb\xbf)?[ \t]*(?:evaluations\b|"function evaluation").*$')
_SUITES = {"pbo": True, "bbob": False}
_SIX_PLACES = 1e-6
_close = partial(np.isclose, rtol=2e-5, atol=_SIX_PLACES, equal_nan=True)  # A file may have only six digits.


class Dat:
    """Its runs match the listing's by position. Any after those were still going when the logger ended."""

    def __init__(self, file: Path, data: bytes, listing: Listing) -> None:
        self._file, self._data, self._listing, self._listed = file, data, listing, listing.runs
        headers = list(_HEADER.finditer(data))
        if not headers:
            problem = "the file is empty, or cut off" if len(data) < 20 else "expected the header 'evaluations raw_y'"
            raise fault(file, 1, problem)
        self.unlisted = max(0, len(headers) - len(self._listed))
        if self.unlisted:
            self._data = data[: headers[len(self._listed)].start()]
        rows = self._rows(self._columns(headers[0][0]))
        heads = np.flatnonzero(rows[:, 0] < 0)
        self._row_numbers = np.flatnonzero(rows[:, 0] >= 0)
        self.evaluation, self.value = rows[self._row_numbers, 0], rows[self._row_numbers, 1]
        self._transformed = rows[self._row_numbers, -1] if rows.shape[1] > 2 else None
        self.start = np.append(heads, len(rows)) - np.arange(len(heads) + 1)
        if heads[0]:
            raise fault(file, 1, "expected the header 'evaluations raw_y' above the first row")
        if len(heads) < len(self._listed) or self.start[-1] == self.start[-2]:
            raise self._fault(-1, f"it is cut off in run {len(heads)}, of the {len(self._listed)} that are listed")
        for run in np.flatnonzero(np.diff(self.start) == 0)[:1]:
            raise fault(file, None, f"run {run + 1} has no rows")
        self.run = ragged.owners(self.start)
        backwards = np.append(False, (np.diff(self.evaluation) < 0) & (np.diff(self.run) == 0))
        for row in np.flatnonzero(backwards | (self.evaluation < 1))[:1]:
            raise self._fault(row, "evaluations must count upward from 1 within a run")

    def _columns(self, header: bytes) -> tuple[int, ...]:
        """The evaluation, the value and, in the older form, the best transformed value."""
        if header.lstrip(b"\xef\xbb\xbf \t").startswith(b'"'):
            return (0, 2, 4) if b"af(x)+b" in header else (0, 2)
        if b"raw_y" not in (names := header.lower().split()):
            raise fault(self._file, 1, "the header has no column raw_y")
        return 0, names.index(b"raw_y")

    def _rows(self, columns: tuple[int, ...]) -> np.ndarray:
        """With a row of −1 for each header."""
        data = _HEADER.sub(b"-1 " * (columns[-1] + 1), self._data)
        try:
            rows = np.loadtxt(io.BytesIO(data), usecols=columns, ndmin=2, comments=None)
            if np.isfinite(rows[:, 0]).all():
                return rows
        except ValueError:
            pass
        lines = data.splitlines()
        for line, text in enumerate(lines, 1):
            try:
                if cells := text.split():
                    int(float(cells[0])), [float(cells[place]) for place in columns]
            except (ValueError, IndexError, OverflowError):
                if line == len(lines) and not data.endswith(b"\n"):
                    raise fault(self._file, line, "the file is cut off in this line") from None
                raise fault(self._file, line, "expected an evaluation number and a value") from None
        raise fault(self._file, None, "its rows cannot be read as numbers")

    def _fault(self, row: int, problem: str) -> InputError:
        filled = [line for line, text in enumerate(self._data.splitlines(), 1) if text.strip()]
        if row == len(self.value) - 1 and not self._data.endswith(b"\n"):
            problem = "the file is cut off in this line"
        return fault(self._file, filled[-1 if row < 0 else self._row_numbers[row]], problem)

    def _against(self, maximize: bool) -> np.ndarray:
        """The rows that speak against this direction."""
        sign = -1 if maximize else 1
        if self._listing.old:  # Its values are the best so far.
            worse = sign * self.value[1:] > sign * self.value[:-1]
            return 1 + np.flatnonzero(worse & (np.diff(self.run) == 0))
        best = self._listed["best"][self.run]
        return np.flatnonzero((sign * self.value < sign * best) & ~_close(self.value, best))

    def direction(self, given: bool | None) -> bool:
        """As the listing says, if the rows bear that out. Where it does not say, as the rows show."""
        stated, possible = self._listing.maximize, [each for each in (True, False) if not len(self._against(each))]
        if stated is None:
            stated = possible[0] if len(possible) == 1 and given is None else given
        if stated is None:
            stated = _SUITES.get(self._listing.suite.lower())
        if stated is None:
            raise fault(self._file, None, "nothing shows whether higher is better. Add maximize=true or maximize=false")
        if stated in possible:
            return stated
        row = int(self._against(stated)[0])
        if possible:
            said, shown = ("maximised", "minimised") if stated else ("minimised", "maximised")
            raise self._fault(row, f"the log is said to be {said}, but its rows and best values are {shown}. Mend that")
        raise self._mismatch(row)

    def _mismatch(self, row: int) -> InputError:
        run, kind = self.run[row], ".info" if self._listing.old else ".json"
        listed = f"{self._listed['evals'][run]:.0f} evaluations and a best of {self._listed['best'][run]:.10g}"
        return self._fault(row, f"run {run + 1} disagrees with its {kind}, which lists {listed}. Are the files a pair?")

    def _check(self) -> None:
        last, listed = self.start[1:] - 1, self._listed
        if self._listing.old:
            known = listed["best"] if self._transformed is None else self._transformed[last]
            wrong = last[~_close(known, listed["best"])]
        else:
            at_best = self.evaluation == listed["best_evals"][self.run]
            unequal = ~_close(self.value, listed["best"][self.run])
            wrong = np.flatnonzero(at_best & unequal | (self.evaluation > listed["evals"][self.run]))
        if len(wrong):
            raise self._mismatch(int(wrong[0]))
        if not self._listing.old and self.evaluation[-1] < listed["best_evals"][-1]:
            raise self._fault(-1, f"it is cut off before the best value of run {len(listed)}")

    def _with_listed_bests(self, sign: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Run, evaluation and value. A .dat file rounds to a few places and may skip rows; the .json does neither."""
        best, when = self._listed["best"], self._listed["best_evals"]
        known = np.isfinite(best) & (when >= 1)
        with np.errstate(invalid="ignore"):
            distance = np.abs(self.value - best[self.run])
        places = np.where(distance <= _SIX_PLACES, 1e-13 * np.abs(self.value), np.inf)
        shown = _close(self.value, best[self.run]) & (distance <= places)
        missing = known & (np.bincount(self.run, shown, len(best)) == 0)
        if not missing.any():
            return self.run, self.evaluation, self.value
        earlier = (self.evaluation < when[self.run]) & (sign * self.value > sign * best[self.run])
        kept = earlier | ~missing[self.run]
        rounded = [float(f"{value:.13g}") for value in best[missing].tolist()]  # So that equal sums stay equal.
        added = np.flatnonzero(missing), when[missing], np.array(rounded)
        run, evaluation, value = (
            np.append(own[kept], more) for own, more in zip((self.run, self.evaluation, self.value), added, strict=True)
        )
        order = np.argsort(run, kind="stable")
        return run[order], evaluation[order], value[order]

    def runs(self, maximize: bool) -> Runs:
        """A row is an improvement only if it beats all before it. One that is not finite is an infeasible string."""
        self._check()
        sign, listed = -1 if maximize else 1, self._listed
        run, evaluation, value = self._with_listed_bests(sign)
        cost = np.where(np.isfinite(value), sign * value, np.inf)
        level = np.unique(cost, return_inverse=True)[1] - run * (len(cost) + 1)  # Each run lies below the last.
        improves = np.diff(np.minimum.accumulate(level), prepend=len(cost)) < 0
        improves &= np.isfinite(cost) | (np.bincount(run, np.isfinite(cost)) == 0)[run]
        return Runs(
            label=self._listing.algorithm,
            maximize=maximize,
            instance=listed["number" if self._listing.pool else "instance"].astype(np.int64),
            repeat=listed["repeat"].astype(np.int64),
            spent=np.maximum(listed["evals"], self.evaluation[self.start[1:] - 1]).astype(np.int64),
            converged=listed["converged"] == 1,
            genome=np.zeros((len(listed), 0), np.uint64),
            start=ragged.starts(np.bincount(run[improves], minlength=len(listed))),
            evaluation=evaluation[improves].astype(np.int64),
            value=sign * cost[improves] + 0.0,
        )
