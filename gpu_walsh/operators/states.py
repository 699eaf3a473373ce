"""Whole states, chosen or started afresh run by run."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch, SplitBatch
from gpu_walsh.engine.state import State, arrays_in, form_of, is_entangled, unflatten
from gpu_walsh.tracing.nodes import Unfusable
from gpu_walsh.tracing.traced import Traced


def _one_for_all(batch: Batch, condition: Array, yes: State, no: State, obstacle: str) -> State:
    """For states that cannot be merged. Where the runs want different ones, each needs a batch of its own."""
    if type(condition) is Traced:
        raise Unfusable(obstacle)
    if not (condition & batch.unfinished).any():
        return no
    if (condition | ~batch.unfinished).all():
        return yes
    raise SplitBatch(1, obstacle)


def _merged(batch: Batch, condition: Array, yes: State, no: State) -> State:
    wanted, present = arrays_in(yes), arrays_in(no)
    outlines = [form_of(each) | {path: a.shape for path, a in arrays_in(each).items()} for each in (yes, no)]
    if outlines[0] != outlines[1]:
        obstacle = "a plain number or a shape in its state differs from run to run. Keep such numbers in arrays"
        return _one_for_all(batch, condition, yes, no, obstacle)
    pairs = {(id(array), id(present[path])): (array, present[path]) for path, array in wanted.items()}
    chosen = {key: batch.xp.where(condition[(..., *[None] * (a.ndim - 1))], a, b) for key, (a, b) in pairs.items()}
    return unflatten(no, {path: chosen[id(array), id(present[path])] for path, array in wanted.items()})


def where(batch: Batch, condition: Array, yes: State, no: State) -> State:
    """Run by run, one of two arrays, populations or whole states. `condition` is bool[runs]."""
    if getattr(condition, "shape", None) != (batch.runs,):
        raise TensorError("where needs its condition as bool[runs]. Index a single row's fitness with [:, 0].")
    shapes = [{path: array.shape for path, array in arrays_in(each).items()} for each in (yes, no)]
    if shapes[0] != shapes[1] or any(shape[0] != batch.runs for shape in shapes[0].values()):
        raise TensorError("where needs two states whose arrays have the same shapes, with a row for each run.")
    return _merged(batch, condition.astype(bool) if condition.dtype != bool else condition, yes, no)


def started(batch: Batch, algorithm: Any) -> State:
    """The first state of an algorithm that may be restarted."""
    before = batch.stream
    state = algorithm.start(batch)
    batch.draws_to_start[id(algorithm)] = batch.stream - before
    return state


def _would_change_types(fresh: State, state: State) -> bool:
    present = arrays_in(state)
    return any(
        path in present and np.result_type(array.dtype, present[path].dtype) != present[path].dtype
        for path, array in arrays_in(fresh).items()
    )


def restarted(batch: Batch, algorithm: Any, due: Array, state: State) -> State:
    """The state, with the runs that are due started afresh. The others go on as if nothing had happened."""
    if hasattr(algorithm, "restart"):  # For a state that changes its shape.
        with batch.only(due):
            return algorithm.restart(batch, state, due)
    watched = not batch.trusted and type(due) is not Traced
    if watched and not (due & batch.unfinished).any():  # A user's start may reset more than the state.
        batch.stream += batch.draws_to_start[id(algorithm)]
        return state
    with batch.only(due), batch.collecting_retirements() as retired:
        fresh = algorithm.start(batch)
    if retired:
        batch.retire(due & reduce(or_, retired))
    if watched and batch.restless:
        return _one_for_all(batch, due, fresh, state, "it keeps something outside its state, which a restart resets")
    if _would_change_types(fresh, state) or (watched and (is_entangled(fresh) or is_entangled(state))):
        return _one_for_all(batch, due, fresh, state, "its first state cannot be merged with a later one")
    return _merged(batch, due, fresh, state)
