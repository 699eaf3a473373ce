"""Users' Python objects as models: terms over numbered variables.

Objects of dimod, networkx, pandas and SciPy are known by what they have, so that none of these is imported. Each means
what its own library means by it. What could mean two things is refused.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import chain
from numbers import Number, Real
from typing import Any

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.errors import InputError, real_number, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.naming import names_for
from gpu_walsh.problems.quadratic import MAX_ENTRIES

_WEIGHTS = ("weight", "w", "value", "q", "bias", "coupling", "coefficient")
_ENDS = ({"i", "j"}, {"u", "v"}, {"source", "target"}, {"from", "to"}, {"row", "col"}, {"src", "dst"})


class Meaning(Enum):
    """Each has an example of how to write it."""

    BITS = "[(0, 0, -1), (0, 1, 2.5)]"
    SPINS = "[(0, 1, -1), (1, 2, 2.5)]"
    CUT = "[(0, 1), (1, 2)] or [(0, 1, 2.5), (1, 2, 1)]"


@dataclass(frozen=True)
class Model:
    """A sum of weights, each times a product of variables, or for a cut each on an edge."""

    meaning: Meaning
    bits: int
    start: np.ndarray
    """Term t has variables[start[t]:start[t + 1]]."""
    variables: np.ndarray
    weights: np.ndarray
    names: tuple[Hashable, ...] = ()
    is_a_list: bool = False
    """Whether its pairs were listed by hand, so that one that comes twice may be meant once."""
    is_reordered: bool = False
    """Whether its rows came in another order than that of their numbers."""
    is_a_matrix: bool = False
    """Then it has no other variables."""

    def plus(self, start: np.ndarray, variables: np.ndarray, weights: np.ndarray) -> "Model":
        return replace(
            self,
            bits=max(self.bits, int(variables.max(initial=-1)) + 1),
            start=ragged.join([self.start, start]),
            variables=np.concatenate([self.variables, variables]),
            weights=np.concatenate([self.weights, weights]),
        )

    def with_offset(self, offset: object) -> "Model":
        constant = real_number("offset", offset)
        return self.plus(np.zeros(2, int), np.zeros(0, int), np.array([constant])) if constant else self


def _numbers(given: Any) -> np.ndarray:
    if np.ma.is_masked(given):
        raise InputError("Weights cannot be masked. Fill them in, as with .filled(0).")
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        for odd in (each for each in array.ravel().tolist() if not isinstance(each, Number) or type(each) is complex):
            raise InputError(f"Weights must be real numbers, not {odd!r}.")
    return array.astype(float, copy=False)


def _of_pairs(meaning: Meaning, bits: int, i: np.ndarray, j: np.ndarray, weights: np.ndarray) -> Model:
    return Model(meaning, bits, 2 * np.arange(len(i) + 1), np.stack([i, j], axis=1).ravel().astype(np.int64), weights)


def _of_terms(meaning: Meaning, keys: Sequence[Sequence[Any]], weights: Any, declared: Iterable[Any] | None) -> Model:
    """`declared` are all the variables, where the owner lists them."""
    whole_number("The number of entries", len(keys), 0, MAX_ENTRIES)
    labels = list(chain.from_iterable(keys))
    every = labels if declared is None else list(declared)
    if names := names_for(every, complete=declared is not None):
        labels = list(map({name: bit for bit, name in enumerate(names)}.__getitem__, labels))
    variables = np.array(labels, np.int64)
    bits = len(names) or (int(variables.max(initial=-1)) + 1 if declared is None else len(every))
    return Model(meaning, bits, ragged.starts([*map(len, keys)] or np.zeros(0)), variables, _numbers(weights), names)


def _could_be_entries(rows: np.ndarray, meaning: Meaning) -> bool:
    if rows.shape[1] != 3 and (rows.shape[1], meaning) != (2, Meaning.CUT):
        return False
    ends = rows[:, :2]
    return bool(((ends == np.floor(ends)) & (ends >= 0) & (ends < MAX_BITS)).all())


def _is_plainly_a_matrix(square: np.ndarray, meaning: Meaning) -> bool:
    shaped = np.array_equal(square, square.T) or not np.tril(square, -1).any() or not np.triu(square, 1).any()
    return shaped and (meaning is Meaning.BITS or not square.diagonal().any())


def _of_matrix(matrix: Any, meaning: Meaning) -> Model:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"A matrix must be square, not {' × '.join(map(str, matrix.shape))}. Give entries as {meaning.value}."
        )
    bits = whole_number("The number of variables", matrix.shape[0], 1, MAX_BITS)
    if hasattr(matrix, "tocoo"):
        listed = matrix.tocoo(copy=True)
        listed.data = _numbers(listed.data)
        matrix = listed.tocsr()  # That adds up entries which are repeated.
    if meaning is Meaning.CUT and (matrix != matrix.T).sum():
        i, j = matrix.nonzero()
        if (i < j).any() and (i > j).any():
            raise InputError("A graph's matrix must be symmetric or triangular. Give edges as tuples (i, j, weight).")
        matrix = matrix + matrix.T
    i, j = matrix.nonzero()
    if meaning is Meaning.CUT:
        i, j = i[i < j], j[i < j]
    weights = np.asarray(matrix[i, j], float).ravel() if len(i) else np.zeros(0)
    return replace(_of_pairs(meaning, bits, i, j, weights), is_a_matrix=True)


def _refuse_keys_as_weights(weights: np.ndarray) -> None:
    if len(weights) and not weights.any():
        raise InputError("Every edge has the weight 0. If those are a multigraph's keys, pass the graph itself.")


def _of_array(rows: np.ndarray, meaning: Meaning, listed: bool = False) -> Model:
    """A matrix, or with `listed` or by its shape a row for each entry."""
    if rows.ndim != 2 or not _could_be_entries(rows, meaning):
        if listed:
            raise InputError(f"Give entries as {meaning.value}, with variables from 0 to {MAX_BITS - 1:,}.")
        return _of_matrix(rows, meaning)
    if not listed and len(rows) == rows.shape[1]:
        if _is_plainly_a_matrix(rows, meaning):
            return _of_matrix(rows, meaning)
        raise InputError(
            f"This {len(rows)} × {len(rows)} array could be a matrix, or {len(rows)} entries. For a matrix, pass "
            f"scipy.sparse.coo_array(it). For entries, pass tuples, as in {meaning.value}."
        )
    weights = rows[:, 2] if rows.shape[1] == 3 else np.ones(len(rows))
    if meaning is Meaning.CUT:
        _refuse_keys_as_weights(weights)
    bits = int(rows[:, :2].max(initial=-1)) + 1
    return replace(_of_pairs(meaning, bits, rows[:, 0], rows[:, 1], weights), is_a_list=True)


def _weight_of_edge(data: Any, meaning: Meaning) -> Any:
    """networkx gives a dict of attributes, or None. For a cut, an edge with no weight has the weight 1."""
    weight = data.get("weight") if isinstance(data, Mapping) else data
    return 1 if weight is None and meaning is Meaning.CUT else weight


def _of_rows(rows: Sequence[Any], meaning: Meaning) -> Model:
    lengths = {len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in rows}
    if len(lengths) == 1 and min(lengths) > 0 and isinstance(rows[0][0], Real) and isinstance(rows[0][-1], Real):
        array = np.array(rows, None if all(isinstance(row[0], Real) for row in rows[1:2]) else object)
        if array.dtype.kind in "biuf":
            return _of_array(array.astype(float), meaning, listed=isinstance(rows[0], tuple) and max(lengths) <= 3)
    if not lengths <= ({2, 3} if meaning is Meaning.CUT else {3}):
        raise InputError(f"Give a square matrix, or entries as {meaning.value}.")
    weights = [_weight_of_edge(row[2], meaning) if len(row) == 3 else 1 for row in rows]
    if meaning is Meaning.CUT:
        _refuse_keys_as_weights(_numbers(weights))
    return replace(_of_terms(meaning, [row[:2] for row in rows], weights, None), is_a_list=True)


def _pairs_row_numbers_with_names(keys: Sequence[Sequence[Any]]) -> bool:
    """As a square DataFrame's stack() does, if only its columns have labels."""
    rows, columns = ({key[side] for key in keys if len(key) == 2} for side in (0, 1))
    return len(rows) == len(columns) > 1 and rows == set(range(len(rows))) and not _are_numbers(columns)


def _of_mapping(given: Any, meaning: Meaning) -> Model:
    keys, weights = [], []
    for key, weight in given.items():
        if not isinstance(key, tuple | frozenset):
            raise InputError(
                f"Each key must be a tuple of variables, such as (0, 1) or ({key!r},), not {key!r}. "
                + ("Fields go in fields=, after the couplings." if meaning is Meaning.SPINS else "")
                + ("Make a graph of neighbours' lists with networkx.Graph(it)." if meaning is Meaning.CUT else "")
            )
        keys.append(key[:2] if isinstance(weight, Mapping) else key if type(key) is tuple else sorted(key, key=repr))  # type: ignore[index]
        weights.append(_weight_of_edge(weight, meaning))
    if meaning is Meaning.CUT and any(len(key) != 2 for key in keys):
        raise InputError("Each key must be an edge (i, j).")
    if hasattr(given, "unstack") and _pairs_row_numbers_with_names(keys):
        raise InputError("This Series pairs row numbers with column names. Pass the matrix itself, or label its rows.")
    return replace(_of_terms(meaning, keys, weights, None), is_a_list=True)


def _of_table(frame: Any, spelled: list[str], meaning: Meaning) -> Model:
    ends = [place for place, name in enumerate(spelled) if name not in _WEIGHTS]
    weights = [place for place, name in enumerate(spelled) if name in _WEIGHTS]
    if len(ends) != 2 or len(weights) > 1 or not (weights or set(spelled) in _ENDS):
        raise InputError(
            f"A DataFrame must be a matrix with the same labels on its rows and columns, or have only the columns i, j "
            f"and weight. This one has {', '.join(map(str, list(frame.columns)[:6]))}."
        )
    return _of_rows([*zip(*(frame.iloc[:, place].tolist() for place in ends + weights), strict=True)], meaning)


def _of_labelled_matrix(matrix: np.ndarray, labels: list[Any], meaning: Meaning) -> Model:
    names = names_for(labels, complete=True)
    order = np.array([labels.index(name) for name in names or range(len(labels))] if names != tuple(labels) else [])
    model = _of_matrix(matrix[np.ix_(order, order)] if len(order) else matrix, meaning)
    return replace(model, names=names, is_reordered=bool((np.diff(order) < 0).any()))


def _of_frame(frame: Any, meaning: Meaning) -> Model:
    """A matrix whose rows and columns are matched by their labels, or a table of entries."""
    if frame.columns.name is not None and set(frame.index) != set(frame.columns):  # A pivot leaves out what is empty.
        every = frame.index.union(frame.columns)
        frame = frame.reindex(index=every, columns=every, fill_value=0)
    rows, columns = list(frame.index), list(frame.columns)
    spelled = [str(each).strip().lower() for each in columns]
    if columns == list(range(len(columns))) and (len(rows) != len(columns) or rows == columns):
        return _of_rows(frame.to_numpy(object).tolist(), meaning)
    places = {str(label): place for place, label in enumerate(columns)}
    is_square = len(rows) == len(columns) == len(places)
    if is_square and set(map(str, rows)) == places.keys():
        matrix = _numbers(frame.to_numpy())[:, [places[str(label)] for label in rows]]
        return _of_labelled_matrix(matrix, rows, meaning)
    is_a_table = "weight" in spelled or any(ends <= set(spelled) for ends in _ENDS)
    has_only_a_header = rows == list(range(len(rows))) and not any(name.isdecimal() for name in spelled)
    if is_square and len(rows) > 3 and has_only_a_header and not is_a_table:
        return _of_labelled_matrix(_numbers(frame.to_numpy()), columns, meaning)
    return _of_table(frame, spelled, meaning)


def _of_dimod(model: Any, meaning: Meaning) -> Model:
    """It says itself whether its variables are bits or spins."""
    own = {"BINARY": Meaning.BITS, "SPIN": Meaning.SPINS}.get(getattr(model.vartype, "name", ""))
    if meaning is Meaning.CUT:
        raise InputError("A model of dimod is no graph. Pass it to from_qubo.")
    if own is None:
        raise InputError("A model of dimod must be a BinaryQuadraticModel or a BinaryPolynomial.")
    if not hasattr(model, "quadratic"):
        keys = [sorted(key, key=repr) for key in model]
        return _of_terms(own, keys, list(model.values()), sorted(model.variables, key=repr))
    terms = {(name,): bias for name, bias in model.linear.items()} | dict(model.quadratic.items())
    return _of_terms(own, list(terms), list(terms.values()), model.variables).with_offset(model.offset)


def _of_graph(graph: Any, meaning: Meaning) -> Model:
    if meaning is not Meaning.CUT:
        raise InputError('A graph does not say which attribute is meant. Pass its entries: graph.edges(data="weight").')
    if graph.is_directed():
        raise InputError(
            "A cut is of an undirected graph. If opposite edges are one, pass graph.to_undirected(). If their weights "
            'add up, pass list(graph.edges(data="weight")) with repeated="add".'
        )
    edges = list(graph.edges(data="weight", default=1))
    return _of_terms(meaning, [edge[:2] for edge in edges], [edge[2] for edge in edges], graph.nodes)


def _refuse_edges_without_their_weights(given: Any) -> None:
    """networkx's graph.edges(vertices) leaves them out, where graph.edges has them."""
    if getattr(given, "_data", None) is False and any(own.get("weight", 1) != 1 for own in given._viewer.values()):
        raise InputError('These edges have lost their weights. Pass graph.edges(vertices, data="weight").')


def _is_labelled(given: Any) -> bool:
    """A mapping, or a Series of pandas."""
    return hasattr(given, "items") and not hasattr(given, "columns") and not hasattr(given, "tocoo")


def has_an_offset(given: Any) -> bool:
    """dimod's to_qubo gives (Q, offset), and its to_ising (h, J, offset)."""
    shaped = isinstance(given, tuple) and len(given) in (2, 3) and isinstance(given[-1], Real)
    return shaped and all(isinstance(each, Mapping) for each in given[:-1])


def _are_numbers(labels: Iterable[Any]) -> bool:
    return all(isinstance(label, Real) for label in labels)


def with_fields(model: Model, fields: Any) -> Model:
    if not _is_labelled(fields):
        own = _numbers(fields)
        if model.names or model.is_reordered:
            raise InputError("These spins have labels, so give fields as a dict by name.")
        if own.ndim != 1 or len(own) < model.bits:
            raise InputError(f"fields must have one number for each of the {model.bits:,} spins, or be a dict.")
        return model.plus(np.arange(len(own) + 1), np.arange(len(own)), own)
    labels, weights = [label for label, _ in fields.items()], _numbers([weight for _, weight in fields.items()])
    if not len(model.weights) and labels and all(type(label) is tuple and len(label) == 2 for label in labels):
        raise InputError("These fields look like couplings. Give the couplings first, and then fields=.")
    if not model.names and model.bits and not _are_numbers(labels):
        raise InputError("The couplings number their spins, so fields must go by the same numbers.")
    strangers = set(labels) - set(model.names or range(model.bits))
    if strangers and (model.is_a_matrix or (model.names and len(strangers) == len(labels) and _are_numbers(labels))):
        raise InputError(
            f"fields has {min(strangers, key=repr)!r}, which the couplings lack. Give both the same labels."
        )
    names = names_for([*model.names, *labels], complete=False) or model.names
    if model.names:
        names = tuple(dict.fromkeys([*model.names, *labels]))
    bits = {name: bit for bit, name in enumerate(names)}
    variables = np.array([bits[label] for label in labels] if names else labels, np.int64)
    return replace(model.plus(np.arange(len(labels) + 1), variables, weights), names=names)


def _of_exported(given: tuple[Any, ...], meaning: Meaning) -> Model:
    """dimod's labels may be any numbers, and then are names."""
    fields = given[0] if len(given) == 3 else {}
    labels = [*chain.from_iterable(key for key in given[-2] if isinstance(key, tuple)), *fields]
    if any(isinstance(label, Real) and not (0 <= float(label) < MAX_BITS and label % 1 == 0) for label in labels):
        terms = {**given[-2], **{(label,): weight for label, weight in fields.items()}}
        return _of_terms(meaning, list(terms), list(terms.values()), dict.fromkeys(labels)).with_offset(given[-1])
    model = replace(_of_mapping(given[-2], meaning), is_a_list=False).with_offset(given[-1])
    return with_fields(model, fields) if fields else model


def model_of(given: Any, meaning: Meaning) -> Model:
    if has_an_offset(given):
        if meaning is not (Meaning.SPINS if len(given) == 3 else Meaning.BITS):
            raise InputError("Give (Q, offset) to from_qubo, and (h, J, offset) to from_ising.")
        return _of_exported(given, meaning)
    if hasattr(given, "vartype"):
        return _of_dimod(given, meaning)
    if hasattr(given, "is_directed"):
        return _of_graph(given, meaning)
    _refuse_edges_without_their_weights(given)
    if hasattr(given, "tocoo"):
        return _of_matrix(given, meaning)
    if hasattr(given, "columns"):
        return _of_frame(given, meaning)
    if _is_labelled(given):
        return _of_mapping(given, meaning)
    if hasattr(given, "shape") and np.asarray(given).dtype.kind not in "OU":
        return _of_array(_numbers(given), meaning)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"Give a square matrix, or entries as {meaning.value}, not {given!r:.40}.")
    rows = given.tolist() if isinstance(given, np.ndarray) else list(given)
    return _of_rows(sorted(rows, key=repr) if isinstance(given, set | frozenset) else rows, meaning)


def _is_one_function(items: Sequence[Any]) -> bool:
    """Whether these are its rows, and not whole functions. A row begins with a number or with a name."""
    first = items[0]
    if has_an_offset(first) or not (isinstance(first, list | tuple) or getattr(first, "ndim", 0) == 1):
        return False
    if hasattr(first, "items") or not len(first) or not isinstance(first[0], Hashable):
        return False
    if not isinstance(first[0], tuple):
        return True
    if isinstance(first, tuple) and len(first) == 2:
        raise InputError(
            "These could be the edges of one graph whose vertices are tuples, or several graphs of two edges. "
            "Put each graph's edges in a list, and those in another: [edges]."
        )
    return isinstance(first, tuple) and not isinstance(first[-1], tuple)


def functions_in(given: Any) -> list[Any]:
    """One function, or a list of them, as a list."""
    _refuse_edges_without_their_weights(given)
    known = has_an_offset(given) or any(hasattr(given, name) for name in ("vartype", "is_directed", "tocoo", "items"))
    if (
        known
        or getattr(given, "ndim", 3) < 3
        or isinstance(given, str | set | frozenset)
        or not isinstance(given, Iterable)
    ):
        return [given]
    if not (items := list(given)):
        raise InputError("Give at least one function.")
    if not _is_one_function(items):
        return items
    is_nested = isinstance(given, tuple) and all(isinstance(row, tuple) for row in items)  # As a matrix may be.
    return [list(map(list, items)) if is_nested else items]
