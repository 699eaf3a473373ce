"""Many functions of bit strings, in the flat arrays that the kernels read.

A function is a Walsh polynomial, held as a constant, dense terms and factors:

- A dense term is a mask and a weight, evaluated by AND and popcount.
- A factor is a short list of variables with its values, and stands for all the terms over those variables.
  A function's factors are of one kind: single sparse terms (PARITY), clauses, or tables.

All values are integers to be minimised. Dividing by the function's `scale`, which is negative where the
problem is maximised, gives the problem's own units.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import hashing, ragged
from gpu_walsh.devices import on_host
from gpu_walsh.errors import InputError
from gpu_walsh.genomes import widen, words_for
from gpu_walsh.problems.naming import Naming

MAX_TERMS = 10_000_000
"""Terms, clauses or table entries in one function."""
MAX_ORDER = 20
"""Variables in one table."""
STATED_TOLERANCE = 1e-9
BENCHMARKS = '#include "benchmarks.cuh"'
_COARSE_SCALE = 1e6
_FORMULA_TOLERANCE = 1e-14


class Kind(IntEnum):
    PARITY = 0  # One value w: +w where an even number of the variables are set, else −w.
    CLAUSE = 1  # One value, added where no literal is true.
    TABLE = 2  # 2^k values; the first variable is the least significant bit of the row number.
    FORMULA = 3  # The one factor of a function that is no polynomial: see formulas.py.


@dataclass(frozen=True)
class Formula:
    """The code of functions that are no polynomials. With neither C nor Python, it is kernels/benchmarks.cuh."""

    bits: int
    source: str | None = None
    """A user's C, as it was given."""
    function: Callable[[np.ndarray], Any] | None = None
    vectorized: bool = False
    data: tuple[int, ...] = ()
    mean: float | None = None
    """Over all strings. It is estimated where it is not known."""
    bound: float | None = None


def _row_hashes(items: np.ndarray, start: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
    hashes = np.zeros(len(start) - 1, np.uint64)
    if len(items):
        masks = np.zeros((len(items), 0), np.uint64) if masks is None else np.ascontiguousarray(masks)
        on_host("row_hashes", first=start[:-1], end=start[1:], items=items, masks=masks, hash=hashes)
    return hashes


_PER_FUNCTION = ("instances", "names", "bits", "kind", "scale", "constant", "given", "proven", "feasible")


@dataclass(frozen=True, eq=False, repr=False)
class PoolArrays:
    instances: np.ndarray
    """Each function's number. It keys the random numbers, and stays the same in a slice of the pool."""
    names: np.ndarray
    """File names; empty strings for generated functions."""
    bits: np.ndarray
    kind: np.ndarray
    scale: np.ndarray
    constant: np.ndarray
    given: np.ndarray
    """The optimum that came with the function, or NaN."""
    proven: np.ndarray
    """Whether `given` is known to be right, and not merely stated."""
    feasible: np.ndarray
    """The worst value of a string that breaks no hard constraint, or NaN."""
    term_start: np.ndarray
    masks: np.ndarray
    weights: np.ndarray
    factor_start: np.ndarray
    link_start: np.ndarray
    links: np.ndarray
    """Twice a variable's number, plus 1 where a clause negates it."""
    value_start: np.ndarray
    values: np.ndarray
    formula: Formula | None = None
    namings: tuple[Naming, ...] = ()
    """For each function, unless all its bits go by their numbers."""

    @classmethod
    def assemble(cls, bits: np.ndarray, scale: np.ndarray, kind: Kind = Kind.PARITY, **arrays: Any) -> Self:
        """A pool from checked arrays. Those not given are empty."""
        count, nothing = len(bits), np.zeros(0, np.int64)
        defaults = {
            "instances": np.arange(count),
            "names": np.zeros(count, "U1"),
            "constant": np.zeros(count, np.int64),
            **dict.fromkeys(("given", "feasible"), np.full(count, np.nan)),
            "proven": np.zeros(count, bool),
            "masks": np.zeros((0, words_for(bits.max())), np.uint64),
            "links": np.zeros(0, np.int32),
            **dict.fromkeys(("weights", "values"), nothing),
            **dict.fromkeys(("term_start", "factor_start"), np.zeros(count + 1, np.int64)),
            **dict.fromkeys(("link_start", "value_start"), np.zeros(1, np.int64)),
        }
        given: dict[str, Any] = defaults | arrays
        return cls(bits=bits.astype(np.int32), kind=np.full(count, kind, np.uint8), scale=scale, **given)

    @classmethod
    def concatenate(cls, pools: Sequence[PoolArrays]) -> Self:
        """One pool of all the functions, numbered afresh."""
        if len({pool.maximize for pool in pools}) != 1:
            raise InputError("A pool needs functions that are all maximised or all minimised. Run them apart.")
        words = max(pool.masks.shape[1] for pool in pools)
        arrays = {}
        if len({pool.formula for pool in pools}) != 1:
            raise InputError("Functions that are no polynomials can share a pool only with their own kind.")
        for name in (field.name for field in fields(cls) if field.name not in ("formula", "namings")):
            parts = [widen(pool.masks, words) if name == "masks" else getattr(pool, name) for pool in pools]
            arrays[name] = ragged.join(parts) if name.endswith("_start") else np.concatenate(parts)
        named = any(pool.namings for pool in pools)
        namings = tuple(each for pool in pools if named for each in pool.namings or [Naming()] * len(pool))
        return cls(**arrays | {"instances": np.arange(len(arrays["bits"]))}, formula=pools[0].formula, namings=namings)

    @classmethod
    def of(cls, arrays: PoolArrays) -> Self:
        return cls(**{field.name: getattr(arrays, field.name) for field in fields(cls)})

    def __getstate__(self) -> dict[str, np.ndarray]:
        """What was worked out from the arrays is not worth sending to another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.bits)

    def __repr__(self) -> str:
        return f"<Pool of {len(self):,} functions of up to {self.bits.max(initial=0)} bits>"

    def __getitem__(self, which: int | slice | ArrayLike) -> Self:
        """Some of the functions. Runs on them give the same results as in the whole pool."""
        rows = np.atleast_1d(self._positions[which])  # type: ignore[index]
        term_start, terms = ragged.take(self.term_start, rows)
        factor_start, factors = ragged.take(self.factor_start, rows)
        link_start, links = ragged.take(self.link_start, factors)
        value_start, values = ragged.take(self.value_start, factors)
        return type(self)(
            **{name: getattr(self, name)[rows] for name in _PER_FUNCTION},
            term_start=term_start,
            masks=self.masks[terms],
            weights=self.weights[terms],
            factor_start=factor_start,
            link_start=link_start,
            links=self.links[links],
            value_start=value_start,
            values=self.values[values],
            formula=self.formula,
            namings=tuple(self.namings[row] for row in rows) if self.namings else (),
        )

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.arange(len(self))

    @property
    def maximize(self) -> bool:
        return bool(self.scale[0] < 0)

    @property
    def in_python(self) -> bool:
        return bool(self.formula and self.formula.function)

    @property
    def is_own_code(self) -> bool:
        """Whether the function is a user's C or Python."""
        return bool(self.formula and (self.formula.source or self.formula.function))

    @cached_property
    def words(self) -> int:
        """Words in the longest genome."""
        return words_for(self.bits.max())

    def in_units(self, fitness: np.ndarray) -> np.ndarray:
        """One engine value per function → the problem's own units."""
        return fitness / self.scale + 0.0

    @cached_property
    def mean(self) -> np.ndarray:
        """Each function's mean over all strings, which is its constant Walsh coefficient."""
        if self.formula:
            return np.full(len(self), self.formula.mean, float)
        shares = ragged.reduce(np.add, self.values, self.value_start) * 0.5 ** np.diff(self.link_start)
        factors = ragged.reduce(np.add, shares, self.factor_start)
        return self.in_units(self.constant + np.where(self.kind == Kind.PARITY, 0, factors))

    @cached_property
    def all_even(self) -> np.ndarray:
        """The integer value where every term has even parity, clauses and tables aside. The evaluator starts here."""
        sparse = ragged.reduce(np.add, self.values, self.value_start[self.factor_start]) * (self.kind == Kind.PARITY)
        return self.constant + ragged.reduce(np.add, self.weights, self.term_start) + sparse

    @cached_property
    def bound(self) -> np.ndarray:
        """The value with every term and factor at its best. No string beats it, and one that meets it is optimal."""
        if self.formula:
            return np.full(len(self), self.formula.bound, float)
        least = ragged.reduce(np.minimum, self.values, self.value_start)
        kind = np.repeat(self.kind, np.diff(self.factor_start))
        least = np.select([kind == Kind.PARITY, kind == Kind.CLAUSE], [-np.abs(least), np.minimum(least, 0)], least)
        dense = ragged.reduce(np.add, np.abs(self.weights), self.term_start)
        return self.in_units(self.constant - dense + ragged.reduce(np.add, least, self.factor_start))

    @cached_property
    def quadratic(self) -> bool:
        """Whether it has factors, and all are terms of order 1 or 2."""
        return bool(len(self.links) and (self.kind == Kind.PARITY).all() and np.diff(self.link_start).max() <= 2)

    def tolerance(self, stated: np.ndarray) -> np.ndarray:
        """A stated optimum has been through decimal text, so a value this close to it counts as equal.

        However large the optimum, this stays far below the smallest weight, and below the step of a coarse scale.
        """
        if self.formula:  # Its values are summed in floats, in some order.
            return np.nan_to_num(_FORMULA_TOLERANCE * np.abs(stated))
        unit = np.abs(self.scale)
        most = np.iinfo(np.int64).max
        smallest = np.full(len(self), most)
        for weights, start in ((self.weights, self.term_start), (self.values, self.value_start[self.factor_start])):
            least = ragged.reduce(np.minimum, np.where(weights == 0, most, np.abs(weights)), start)
            smallest = np.where(least > 0, np.minimum(smallest, least), smallest)
        ceiling = np.minimum(1e-3 * smallest, np.where(unit <= _COARSE_SCALE, 0.25, np.inf)) / unit
        return np.nan_to_num(np.minimum(STATED_TOLERANCE * np.abs(stated), ceiling))

    @cached_property
    def fingerprint(self) -> np.ndarray:
        """For each function, a number that its copies share and no other function does."""
        terms = _row_hashes(self.weights.view(np.uint64), self.term_start, self.masks)
        links = _row_hashes(self.links.astype(np.uint64), self.link_start[self.factor_start])
        values = _row_hashes(self.values.view(np.uint64), self.value_start[self.factor_start])
        code = self.formula.source or BENCHMARKS if self.formula and not self.in_python else ""
        whole = np.full(len(self), zlib.crc32(code.encode()), np.uint64)
        for part in (self.bits, self.kind, self.scale.view(np.uint64), self.constant, terms, links, values):
            whole = hashing.draw(whole, part)
        return whole | np.uint64(1)

    def with_optimum(self, optimum: ArrayLike) -> Self:
        """The same functions with optima that the caller states: one number, or one per function."""
        stated = np.array(optimum, float)
        if stated.shape not in ((), (len(self),)) or np.isinf(stated).any():
            raise InputError(f"State one finite optimum, or one for each of the {len(self):,} functions.")
        stated = np.broadcast_to(stated, len(self))
        slack = self.tolerance(stated)
        for function in np.flatnonzero(np.sign(self.scale) * (self.bound - stated) > slack)[:1]:
            raise InputError(
                f"The optimum of {self.names[function] or f'function {function}'} cannot be {stated[function]:.15g}: "
                f"no string can pass {self.bound[function]:.15g}. Mend it, or leave it out."
            )
        return replace(self, given=stated, proven=self.proven & (stated == self.given))

    def towards(self, maximize: bool) -> Self:
        """The same functions, in this direction. What was known of the other direction is dropped."""
        if maximize == self.maximize:
            return self
        negated = {name: -getattr(self, name) for name in ("scale", "constant", "weights", "values")}
        unknown = np.full(len(self), np.nan)
        return replace(self, **negated, given=unknown, feasible=unknown, proven=np.zeros(len(self), bool))
