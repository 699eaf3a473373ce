"""The pool as users see it: the arrays, with the ways to make them and with their optima."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.errors import InputError, flag, whole_number
from gpu_walsh.genomes import unpack, words_for
from gpu_walsh.problems import builders, formulas
from gpu_walsh.problems.arrays import PoolArrays
from gpu_walsh.problems.expansion import terms_of
from gpu_walsh.problems.models import Meaning, functions_in, has_an_offset
from gpu_walsh.problems.naming import Naming
from gpu_walsh.problems.optimum import solve
from gpu_walsh.problems.polynomials import from_models


class Pool(PoolArrays):
    @staticmethod
    def from_terms(
        masks: Iterable[Iterable[int]], weights: Iterable[ArrayLike], bits: ArrayLike, maximize: bool = False
    ) -> Pool:
        """f(x) = Σ weight · (−1)^popcount(x & mask), with one list of masks and of weights per function."""
        return Pool.of(builders.from_terms(masks, weights, bits, maximize))

    @staticmethod
    def from_clauses(
        clauses: Iterable[Iterable[Sequence[int]]], bits: ArrayLike, weights: Iterable[ArrayLike] | None = None
    ) -> Pool:
        """The number (or weight) of satisfied clauses, maximised. Literals are signed and count from 1."""
        return Pool.of(builders.from_clauses(clauses, bits, weights))

    @staticmethod
    def from_tables(
        variables: Iterable[Iterable[Sequence[int]]],
        tables: Iterable[Iterable[ArrayLike]],
        bits: ArrayLike,
        maximize: bool = False,
    ) -> Pool:
        """A sum of tables. Variables count from 0, and the first is the most significant in a row's number."""
        return Pool.of(builders.from_tables(variables, tables, bits, maximize))

    @staticmethod
    def from_qubo(
        matrices: Any, maximize: bool = False, bits: int | None = None, *, offset: Any = 0, repeated: str | None = None
    ) -> Pool:
        """x'Qx + offset. Each Q is a matrix, a list of tuples (i, j, q), a dict {(i, j): q} or a model of dimod.

        `repeated` says whether a pair that is listed both ways counts "once", or is to "add" up.
        """
        return Pool.of(from_models(matrices, Meaning.BITS, maximize, bits, offset, repeated))

    @staticmethod
    def from_ising(
        couplings: Any,
        fields: Any = None,
        maximize: bool = False,
        bits: int | None = None,
        *,
        offset: Any = 0,
        repeated: str | None = None,
    ) -> Pool:
        """s'Js + h's + offset, where s is 1 for a bit that is set and otherwise −1. J is given as Q is."""
        return Pool.of(from_models(couplings, Meaning.SPINS, maximize, bits, offset, repeated, fields))

    @staticmethod
    def from_graph(graphs: Any, maximize: bool = True, bits: int | None = None, *, repeated: str | None = None) -> Pool:
        """The weight of the cut. Each graph is a matrix, a list of edges (i, j) or (i, j, weight), or networkx's."""
        return Pool.of(from_models(graphs, Meaning.CUT, maximize, bits, repeated=repeated))

    @staticmethod
    def from_polynomial(polynomials: Any, spins: bool = False, maximize: bool = False, bits: int | None = None) -> Pool:
        """Each is a dict from tuples of variables to the weights of their products. They are 0 or 1, or `spins`."""
        meaning = Meaning.SPINS if flag("spins", spins) else Meaning.BITS
        polynomials = functions_in(polynomials)
        if not all(hasattr(each, "items") or hasattr(each, "vartype") or has_an_offset(each) for each in polynomials):
            raise InputError("Give each polynomial as a dict, as in {(0, 1, 2): -1, (0,): 2, (): 5}.")
        return Pool.of(from_models(polynomials, meaning, maximize, bits, repeated="add", squares=True))

    @staticmethod
    def from_source(code: str, bits: int, maximize: bool = False, optimum: float | None = None) -> Pool:
        """C that reads the bits x[0] to x[n − 1], and sets the double y or returns the value."""
        return Pool.of(formulas.from_source(code, bits, maximize)).with_optimum(np.array(optimum, float))

    @staticmethod
    def from_function(
        f: Callable[[np.ndarray], Any],
        bits: int | None = None,
        maximize: bool | None = None,
        optimum: float | None = None,
        vectorized: bool | None = None,
    ) -> Pool:
        """A Python function of an array of zeros and ones, minimised by default, or a problem of `ioh`.

        It is called with one string at a time, unless it is `vectorized`, or can take only an array of strings.
        """
        return Pool.of(formulas.from_function(f, bits, maximize, vectorized)).with_optimum(np.array(optimum, float))

    @cached_property
    def _solved(self) -> np.ndarray:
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

    @property
    def best_possible(self) -> np.ndarray:
        """For each function, a value that no string beats. A run that stops there loses nothing."""
        return np.where(self.exact, self.optimum, self.bound)

    @property
    def goal(self) -> np.ndarray:
        """For each function, the value that counts as optimal, or else its bound."""
        stated = self.optimum + self.tolerance(self.optimum) * np.sign(self.scale)
        return np.where(self.optimum_label == "stated", stated, self.best_possible)

    def terms(self, function: int) -> tuple[list[int], list[float]]:
        """One function written out in full, as the masks and weights that `from_terms` takes."""
        return terms_of(self, function)

    def variables(self, function: int = 0) -> list[Hashable]:
        """The name of each of a function's bits, or else its number."""
        function = whole_number("function", function, 0, len(self) - 1)
        names = self.namings[function].names if self.namings else ()
        return [*names, *(f"bit {bit}" if names else bit for bit in range(len(names), self.bits[function]))]

    def assignment(self, genome: ArrayLike, function: int | None = None) -> dict[Hashable, int]:
        """One string of words, such as runs.genome[0], by its variables' names. Spins are −1 or 1."""
        if function is None and (len(set(self.namings)) > 1 or len(np.unique(self.bits)) > 1):
            raise InputError("This pool's functions have different variables. Say which one the string is for.")
        names, words = self.variables(function or 0), np.asarray(genome)
        if words.dtype != np.uint64 or words.ndim != 1 or len(words) < words_for(len(names)):
            raise InputError("Give one string as words, such as runs.genome[0] or report.best_string().")
        naming, bits = self.namings[function or 0] if self.namings else Naming(), unpack(words, len(names)).astype(int)
        return dict(zip(names, (2 * bits - 1 if naming.spins else bits).tolist(), strict=True))
