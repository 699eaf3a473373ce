"""One algorithm's runs as the use cases see them, and the Kaplan–Meier weights that they share."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.stats.intervals import sample_of


def _flags(name: str, values: ArrayLike, count: int) -> np.ndarray:
    flags = np.asarray(values)
    if flags.shape not in ((), (count,)) or flags.dtype.kind not in "biuf" or ((flags != 0) & (flags != 1)).any():
        raise ValueError(f"{name} must be true or false for each of the {count} runs.")
    return np.broadcast_to(flags.astype(bool), count)


def shuffled_places(instance: np.ndarray, *content: np.ndarray, rng: int = 0) -> np.ndarray:
    """Numbers each instance's runs 0, 1, 2, … at random, whatever the order of the rows."""
    by_content = np.lexsort((*content, instance))
    order = by_content[np.lexsort((np.random.default_rng(rng).random(len(instance)), instance[by_content]))]
    places = np.empty(len(instance), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(instance[order], instance[order])
    return places


def matching(instance: np.ndarray, other: np.ndarray, *content: np.ndarray) -> np.ndarray:
    """A random choice of one side's runs, with no more on any instance than the other side has.

    Tests by instance need equal numbers: the side with more runs is likelier to have a rare success.
    """
    if np.array_equal(instance, other) or np.array_equal(np.sort(instance), other := np.sort(other)):
        return np.ones(len(instance), bool)
    counts = np.searchsorted(other, instance, "right") - np.searchsorted(other, instance)
    # With one seed for all data, a design would always keep the same order statistics.
    return shuffled_places(instance, *content, rng=zlib.crc32(np.sort(content[0]).tobytes())) < counts


class Outcomes:
    """For each run: the evaluations to its first success, or those spent if it had none.

    An unsolved run is censored: it would have needed more. One that `converged` is known never to succeed.
    Runs that share an `instance` are not independent of each other; by default each run has its own.
    """

    def __init__(
        self,
        evaluations: ArrayLike,
        solved: ArrayLike = True,
        instance: ArrayLike | None = None,
        converged: ArrayLike = False,
    ) -> None:
        self.evaluations = sample_of("evaluations", evaluations)
        count = len(self.evaluations)
        if (self.evaluations <= 0).any():
            raise ValueError("evaluations must be above 0: the first evaluation is number 1.")
        self.solved = _flags("solved", solved, count)
        self.converged = _flags("converged", converged, count) & ~self.solved
        self.instance = np.arange(count) if instance is None else np.asarray(instance)
        if self.instance.shape != (count,):
            raise ValueError(f"instance must name one instance for each of the {count} runs.")

    def __len__(self) -> int:
        return len(self.evaluations)

    @property
    def censored(self) -> np.ndarray:
        return ~(self.solved | self.converged)

    @cached_property
    def budget(self) -> float:
        """The longest that a run went on before it was cut off; inf if none was."""
        return float(self.evaluations[self.censored].max()) if self.censored.any() else np.inf

    def take(self, runs: np.ndarray) -> "Outcomes":
        """The runs where this mask is true."""
        columns = self.evaluations, self.solved, self.instance, self.converged
        return self if runs.all() else Outcomes(*(column[runs] for column in columns))

    @cached_property
    def lower_bound(self) -> np.ndarray:
        """A solved run's evaluations, and for any other run a number of evaluations that would not have been enough.

        A converged run never succeeds. But where others were cut off it counts only as far as they went:
        else a late success of a rival with a larger budget would beat it, while the reverse could not be seen.
        """
        return np.where(self.converged, np.maximum(self.evaluations, self.budget), self.evaluations)

    def matched(self, other: "Outcomes") -> "Outcomes | None":
        """The runs that `matching` chooses. None where the two share no instance."""
        chosen = matching(self.instance, other.instance, self.evaluations, self.solved, self.converged)
        return self.take(chosen) if chosen.any() else None

    @cached_property
    def unit(self) -> np.ndarray:
        """Each run's independent unit: its instance or, where there is only one instance, the run itself.

        Units are numbered by what they hold, so that neither row order nor names can change a result.
        """
        unit = np.unique(self.instance, return_inverse=True)[1]
        unit = unit if unit.any() else np.arange(len(self))
        content = np.stack([self.evaluations.view(np.uint64), self.solved + np.uint64(2) * self.converged])
        mixed = (content[0] ^ content[0] >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) + content[1]
        digests = np.zeros(unit.max() + 1, np.uint64)
        np.add.at(digests, unit, mixed * (mixed >> np.uint64(29) | np.uint64(1)))
        number = np.empty(len(digests), np.int64)
        number[np.argsort(digests, kind="stable")] = np.arange(len(digests))
        return number[unit]

    def totals(self, per_run: ArrayLike) -> np.ndarray:
        """The sum over each unit."""
        return np.bincount(self.unit, np.broadcast_to(per_run, len(self)))

    @cached_property
    def curve(self) -> "Curve":
        times, place = np.unique(self.evaluations, return_inverse=True)
        ending = np.bincount(place)
        at_risk = ending[::-1].cumsum()[::-1]
        censored = np.bincount(place, self.censored)
        # Where runs end together, successes come before censoring. Before the last time some always go on.
        stays = 1 - censored[:-1] / (at_risk - ending + censored)[:-1]
        weight = 1 / np.cumprod(np.append(1, stays))
        cost, horizon = np.cumsum(np.diff(times, prepend=0) * weight), times[-1] if censored[-1] else np.inf
        return Curve(times, place, weight, cost, self.solved, horizon)


@dataclass(frozen=True, eq=False)
class Curve:
    """The Kaplan–Meier estimate, written as weights: a run that is still watched stands in for censored ones.

    With converged runs this is the Aalen–Johansen estimate: they cost what they spent, and never succeed.
    """

    times: np.ndarray
    """The distinct evaluation counts, ascending."""
    place: np.ndarray
    """Each run's position in `times`."""
    weight: np.ndarray
    cost: np.ndarray
    """The weighted cost of a run that lasts until each time."""
    solved: np.ndarray
    horizon: float
    """The curve is known this far: to the longest run if that was censored, else for ever."""

    def contributions(self, last: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each run's weighted success and cost, when given up at times[last]."""
        return self.weight[self.place] * (self.solved & (self.place <= last)), self.cost[np.minimum(self.place, last)]

    def totals(self, runs: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """For a threshold at each time: these runs' summed successes, n·F(θ), and costs, n·E[min(X, θ)]."""
        place, size = self.place[runs], len(self.times)
        ending = np.bincount(place, minlength=size)
        successes = np.cumsum(np.bincount(place, self.solved[runs], size) * self.weight)
        return successes, np.cumsum(ending * self.cost) + (len(place) - ending.cumsum()) * self.cost

    @cached_property
    def distribution(self) -> np.ndarray:
        """F at each time."""
        return (self.totals()[0] / len(self.place)).clip(max=1)
