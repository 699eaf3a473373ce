"""The pool: many functions of bit strings, in the flat arrays that the kernels read.

A function is a Walsh polynomial, held as a constant, dense terms and factors:

- A dense term is a mask and a weight, evaluated by AND and popcount.
- A factor is a short list of variables with its values, and stands for all the terms over those variables.
  A function's factors are of one kind: single sparse terms (PARITY), clauses, or tables.

All values are integers to be minimised. Dividing by the function's `scale`, which is negative where the
problem is maximised, gives the problem's own units.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh import ragged
from gpu_walsh.errors import InputError
from gpu_walsh.genomes import widen, words_for

MAX_FUNCTIONS = 100_000_000
MAX_TERMS = 10_000_000
"""Terms, clauses or table entries in one function."""
MAX_ORDER = 20
"""Variables in one clause or table."""


class Kind(IntEnum):
    PARITY = 0  # One value w: +w where an even number of the variables are set, else −w.
    CLAUSE = 1  # One value, added where no literal is true.
    TABLE = 2  # 2^k values; the first variable is the least significant bit of the row number.


_PER_FUNCTION = ("instances", "names", "bits", "kind", "scale", "constant", "given", "proven")


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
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
    term_start: np.ndarray
    masks: np.ndarray
    weights: np.ndarray
    factor_start: np.ndarray
    link_start: np.ndarray
    links: np.ndarray
    """Twice a variable's number, plus 1 where a clause negates it."""
    value_start: np.ndarray
    values: np.ndarray

    @staticmethod
    def from_terms(
        masks: Iterable[Iterable[int]], weights: Iterable[ArrayLike], bits: ArrayLike, maximize: bool = False
    ) -> Pool:
        """f(x) = Σ weight · (−1)^popcount(x & mask), with one list of masks and of weights per function."""
        from gpu_walsh.problems import builders

        return builders.from_terms(masks, weights, bits, maximize)

    @staticmethod
    def from_clauses(
        clauses: Iterable[Iterable[Sequence[int]]], bits: ArrayLike, weights: Iterable[ArrayLike] | None = None
    ) -> Pool:
        """The number (or weight) of satisfied clauses, maximised. Literals are signed and count from 1."""
        from gpu_walsh.problems import builders

        return builders.from_clauses(clauses, bits, weights)

    @staticmethod
    def from_tables(
        variables: Iterable[Iterable[Sequence[int]]],
        tables: Iterable[Iterable[ArrayLike]],
        bits: ArrayLike,
        maximize: bool = False,
    ) -> Pool:
        """A sum of tables. Variables count from 0, and the first is the most significant in a row's number."""
        from gpu_walsh.problems import builders

        return builders.from_tables(variables, tables, bits, maximize)

    @staticmethod
    def assemble(bits: np.ndarray, scale: np.ndarray, kind: Kind = Kind.PARITY, **arrays: np.ndarray) -> Pool:
        """A pool from checked arrays. Those not given are empty."""
        count, nothing = len(bits), np.zeros(0, np.int64)
        defaults = {
            "instances": np.arange(count),
            "names": np.zeros(count, "U1"),
            "constant": np.zeros(count, np.int64),
            "given": np.full(count, np.nan),
            "proven": np.zeros(count, bool),
            "masks": np.zeros((0, words_for(bits.max())), np.uint64),
            "links": np.zeros(0, np.int32),
            **dict.fromkeys(("weights", "values"), nothing),
            **dict.fromkeys(("term_start", "factor_start"), np.zeros(count + 1, np.int64)),
            **dict.fromkeys(("link_start", "value_start"), np.zeros(1, np.int64)),
        }
        return Pool(bits=bits.astype(np.int32), kind=np.full(count, kind, np.uint8), scale=scale, **defaults | arrays)

    @staticmethod
    def concatenate(pools: Sequence[Pool]) -> Pool:
        """One pool of all the functions, numbered afresh."""
        if len({pool.maximize for pool in pools}) != 1:
            raise InputError("A pool needs functions that are all maximised or all minimised. Run them apart.")
        words = max(pool.masks.shape[1] for pool in pools)
        arrays = {}
        for name in (field.name for field in fields(Pool)):
            parts = [widen(pool.masks, words) if name == "masks" else getattr(pool, name) for pool in pools]
            arrays[name] = ragged.join(parts) if name.endswith("_start") else np.concatenate(parts)
        return Pool(**arrays | {"instances": np.arange(len(arrays["bits"]))})

    def __len__(self) -> int:
        return len(self.bits)

    def __repr__(self) -> str:
        return f"<Pool of {len(self):,} functions of up to {self.bits.max(initial=0)} bits>"

    def __getitem__(self, which: int | slice | ArrayLike) -> Pool:
        """Some of the functions. Runs on them give the same results as in the whole pool."""
        rows = np.atleast_1d(self._positions[which])  # type: ignore[index]
        term_start, terms = ragged.take(self.term_start, rows)
        factor_start, factors = ragged.take(self.factor_start, rows)
        link_start, links = ragged.take(self.link_start, factors)
        value_start, values = ragged.take(self.value_start, factors)
        return Pool(
            **{name: getattr(self, name)[rows] for name in _PER_FUNCTION},
            term_start=term_start,
            masks=self.masks[terms],
            weights=self.weights[terms],
            factor_start=factor_start,
            link_start=link_start,
            links=self.links[links],
            value_start=value_start,
            values=self.values[values],
        )

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.arange(len(self))

    @property
    def maximize(self) -> bool:
        return bool(self.scale[0] < 0)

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
        least = ragged.reduce(np.minimum, self.values, self.value_start)
        kind = np.repeat(self.kind, np.diff(self.factor_start))
        least = np.select([kind == Kind.PARITY, kind == Kind.CLAUSE], [-np.abs(least), np.minimum(least, 0)], least)
        dense = ragged.reduce(np.add, np.abs(self.weights), self.term_start)
        return self.in_units(self.constant - dense + ragged.reduce(np.add, least, self.factor_start))

    @cached_property
    def _solved(self) -> np.ndarray:
        from gpu_walsh.problems.optimum import solve

        return solve(self, np.isnan(self.given))[0]

    @cached_property
    def optimum(self) -> np.ndarray:
        """Each function's optimum; NaN where `optimum_label` says "unknown"."""
        return np.where(np.isnan(self.given), self._solved, self.given)

    @property
    def exact(self) -> np.ndarray:
        """Where `optimum` is certain."""
        return self.proven | ~np.isnan(self._solved)

    @property
    def optimum_label(self) -> np.ndarray:
        """For each function: exact, stated or unknown."""
        return np.select([self.exact, ~np.isnan(self.given)], ["exact", "stated"], "unknown")

    def with_optimum(self, optimum: ArrayLike) -> Pool:
        """The same functions with optima that the caller states: one number, or one per function."""
        stated = np.array(optimum, float)
        if stated.shape not in ((), (len(self),)) or np.isinf(stated).any():
            raise InputError(f"State one finite optimum, or one for each of the {len(self):,} functions.")
        stated = np.broadcast_to(stated, len(self))
        return replace(self, given=stated, proven=self.proven & (stated == self.given))

    def terms(self, function: int) -> tuple[list[int], list[float]]:
        """One function written out in full, as the masks and weights that `from_terms` takes."""
        from gpu_walsh.problems.expansion import terms_of

        return terms_of(self, function)

    @cached_property
    def residences(self) -> dict[Any, Any]:
        """The pool's copy on each device that has used it (see engine/resident.py)."""
        return {}
