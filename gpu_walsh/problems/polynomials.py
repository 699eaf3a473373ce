"""Pools from models: QUBOs, spin glasses, cuts and polynomials of any order."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gpu_walsh import ragged
from gpu_walsh.errors import InputError, flag, whole_number
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_TERMS, Kind, PoolArrays
from gpu_walsh.problems.builders import term_pool
from gpu_walsh.problems.fixed_point import quantise
from gpu_walsh.problems.models import Meaning, Model, functions_in, model_of, with_fields
from gpu_walsh.problems.naming import Naming
from gpu_walsh.problems.quadratic import MAX_ENTRIES, Entries, Form, quadratic_pool

_FORMS = {Meaning.BITS: Form.QUBO, Meaning.SPINS: Form.ISING, Meaning.CUT: Form.CUT}
_REPEATED = (None, "add", "once")


def _without(model: Model, terms: np.ndarray) -> Model:
    kept = np.delete(np.arange(len(model.weights)), terms)
    start, places = ragged.take(model.start, kept)
    return replace(model, start=start, variables=model.variables[places], weights=model.weights[kept])


def _with_repeats_settled(model: Model, repeated: str | None) -> Model:
    """A pair that is listed both ways may be meant once or twice. In a graph, so may any edge that comes again."""
    terms = np.flatnonzero(np.diff(model.start) == 2)
    i, j, weights = model.variables[model.start[terms]], model.variables[model.start[terms] + 1], model.weights[terms]
    keys = np.minimum(i, j) * MAX_BITS + np.maximum(i, j)
    if repeated == "add" or not (model.is_a_list or repeated) or (np.diff(np.sort(keys)) != 0).all():
        return model
    order = np.lexsort((i, weights, keys))
    earlier, later = order[:-1], order[1:]
    again, equal = (keys[earlier] == keys[later]) & (i != j)[later], weights[earlier] == weights[later]
    if repeated == "once":
        doubtful, cause = again & ~equal, 'with different weights, so repeated="once" cannot choose. Mend that'
    else:
        doubtful = again if model.meaning is Meaning.CUT else again & equal & (i[earlier] != i[later])
        cause = 'more than once, or both ways. Say repeated="once" if it counts once, or repeated="add" if they add up'
    for term in later[doubtful][:1]:
        pair = tuple(model.names[end] if model.names else int(end) for end in (i[term], j[term]))
        raise InputError(f"The pair {pair} is listed {cause}.")
    return _without(model, terms[later[again]]) if repeated else model


def _refuse_fields_on_the_diagonal(model: Model) -> None:
    firsts = model.start[:-1][np.diff(model.start) == 2]
    if model.is_a_list and (model.variables[firsts] == model.variables[firsts + 1]).any():
        raise InputError(
            "A coupling of a spin with itself is a constant, though some mean a field by it. "
            "Give fields in fields=, and a constant as offset=."
        )


def _entries(model: Model) -> Entries:
    orders, padded = np.diff(model.start), np.append(model.variables, [-1, -1])
    i = np.where(orders > 0, padded[model.start[:-1]], -1)
    j = np.where(orders > 1, padded[model.start[:-1] + 1], i if model.meaning is Meaning.BITS else -1)
    return Entries(model.bits, i, j, model.weights)


def _distinct(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Each term's variables without repeats: x·x is x, and s·s is 1."""
    keys, counts = np.unique(ragged.owners(model.start) * MAX_BITS + model.variables, return_counts=True)
    terms, variables = np.divmod(keys[counts % 2 == 1] if model.meaning is Meaning.SPINS else keys, MAX_BITS)
    return ragged.starts(np.bincount(terms, minlength=len(model.weights))), variables


def _of_any_order(model: Model, maximize: bool) -> PoolArrays:
    count = whole_number("The number of terms", len(model.weights), 0, MAX_TERMS)
    bits, whole, (start, variables) = np.array([model.bits]), np.array([0, count]), _distinct(model)
    orders = np.diff(start)
    if model.meaning is Meaning.SPINS:  # A Walsh function is −1 where its bit is set, and a spin is 1 there.
        return term_pool(bits, whole, start, variables, model.weights * (-1.0) ** orders, maximize)
    # A product of bits counts where the clause of their negations fails, so no term need be expanded.
    values, scale = quantise(model.weights, whole)
    sign, factors = -1 if maximize else 1, np.count_nonzero(orders)
    return PoolArrays.assemble(
        bits,
        sign * scale,
        Kind.CLAUSE,
        constant=sign * values[orders == 0].sum(keepdims=True),
        factor_start=np.array([0, factors]),
        link_start=ragged.starts(orders[orders > 0]),
        links=(2 * variables + 1).astype(np.int32),
        value_start=np.arange(factors + 1),
        values=sign * values[orders > 0],
    )


def _pool(models: list[Model], maximize: bool) -> PoolArrays:
    quadratic = [np.diff(model.start).max(initial=0) <= 2 for model in models]
    if all(quadratic) and len({model.meaning for model in models}) == 1:
        return quadratic_pool([_entries(model) for model in models], _FORMS[models[0].meaning], maximize)
    return PoolArrays.concatenate(
        [
            _pool([model], maximize) if is_quadratic else _of_any_order(model, maximize)
            for model, is_quadratic in zip(models, quadratic, strict=True)
        ]
    )


def _one_each(name: str, given: Any, is_one: bool, count: int) -> list[Any]:
    if not is_one and (not hasattr(given, "__len__") or len(given) != count):
        raise InputError(f"{name} must be given once, or once for each of the {count:,} functions.")
    return [given] * count if is_one else list(given)


def _are_fields_of_one(fields: Any) -> bool:
    if hasattr(fields, "columns"):
        raise InputError("Give fields as one column of the DataFrame, or as a list of them.")
    if hasattr(fields, "items") or not hasattr(fields, "__len__") or not len(fields):
        return True
    return isinstance(fields[0], Real | str)


def from_models(
    given: Any,
    meaning: Meaning,
    maximize: bool,
    bits: int | None,
    offset: Any = 0,
    repeated: str | None = None,
    fields: Any = None,
    squares: bool = False,
) -> PoolArrays:
    """With `squares`, a spin that comes twice in a term is plainly meant so."""
    if repeated not in _REPEATED:
        raise InputError(f'repeated must be "add" or "once", not {repeated!r}.')
    try:
        models = [_with_repeats_settled(model_of(each, meaning), repeated) for each in functions_in(given)]
        if fields is not None:
            if any(model.meaning is not Meaning.SPINS for model in models):
                raise InputError("fields are for spins, and this model has bits.")
            each_own = _one_each("fields", fields, _are_fields_of_one(fields), len(models))
            models = list(map(with_fields, models, each_own))
        elif meaning is Meaning.SPINS and not squares:
            for model in models:
                _refuse_fields_on_the_diagonal(model)
    except InputError:
        raise
    except (TypeError, ValueError, IndexError, KeyError) as error:
        raise InputError(
            f"Give square matrices, dicts by tuples of variables, or lists such as {meaning.value}."
        ) from error
    models = list(map(Model.with_offset, models, _one_each("offset", offset, isinstance(offset, Real), len(models))))
    whole_number("The number of entries", max(len(model.weights) for model in models), 0, MAX_ENTRIES)
    if bits is not None:
        length = whole_number("bits", bits, max(1, *(model.bits for model in models)), MAX_BITS)
        models = [replace(model, bits=length) for model in models]
    for model in models:
        whole_number("The number of variables", model.bits, 1, MAX_BITS)
    namings = tuple(Naming(model.names, model.meaning is Meaning.SPINS) for model in models)
    return replace(_pool(models, flag("maximize", maximize)), namings=namings)
