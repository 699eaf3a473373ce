"""Populations: evaluating genomes, and choosing who survives."""

from typing import NamedTuple

import numpy as np

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.operators.checks import dense, row_count, rows_and_words

_SPARE = 8  # Lists are written a pack at a time.
_LOOKUP_WORDS = 513  # See kernels/lookup.cuh.


class Population(NamedTuple):
    genomes: Array
    fitness: Array

    def first(self, count: int | None) -> "Population":
        """The first `count` rows; with None, all."""
        return Population(self.genomes[:, :count], self.fitness[:, :count])


def _empty_fitness(batch: Batch, rows: int) -> Array:
    return batch.as_fitness(batch.xp.empty((batch.runs, rows), np.int64))


def empty_population(batch: Batch, rows: int, words: int) -> Population:
    return Population(batch.xp.empty((batch.runs, rows, words), np.uint64), _empty_fitness(batch, rows))


def evaluate(
    batch: Batch,
    genomes: Array,
    count: int | Array | None = None,
    *,
    near: Population | None = None,
    copies_free: bool = False,
    drop_copies: bool = False,
) -> Population:
    """Evaluate the rows in order, each for one evaluation. Rows past `count` cost nothing and are WORST.

    Given `near`, values are worked out from its first row's, which is quicker for a few rows that differ little.
    With `copies_free`, a row that equals one of its rows costs nothing. With `drop_copies`, it is WORST too.
    """
    rows, _ = rows_and_words(batch, genomes)
    evaluated = Population(dense(batch, genomes), _empty_fitness(batch, rows))
    arguments = {
        "problem": batch.resident.problem,
        "ledger": batch.ledger,
        "function": batch.functions,
        "wanted": batch.per_run(rows if count is None else count, np.int64),
        **evaluated._asdict(),
    }
    if near is None:
        if copies_free or drop_copies:
            raise TensorError("copies_free and drop_copies need the parents, as near=….")
        memo = batch.memo(_LOOKUP_WORDS if batch.resident.one_word and batch.device.lanes > 1 else 0)
        batch.device.launch(batch.resident.evaluator, "evaluate", **arguments, memo=memo)
    else:
        rows_and_words(batch, near.genomes)
        arguments |= {"parents": dense(batch, near.genomes), "parent_fitness": dense(batch, near.fitness)}
        arguments |= {"touches": batch.resident.touches, "copies_free": int(copies_free or drop_copies)}
        arguments |= {"drop_copies": int(drop_copies)}
        batch.device.launch(batch.resident.file("search"), "evaluate_near", **arguments)
    return evaluated


def costs(batch: Batch, population: Population) -> Array:
    """float64[runs, rows] in the problem's own units, negated where it is maximised, so that lower is better."""
    found, resident = (
        batch.xp.empty((batch.runs, rows_and_words(batch, population.genomes)[0]), np.float64),
        batch.resident,
    )
    given = {"scale": batch.per_function(resident.scale), "fitness": dense(batch, population.fitness)}
    batch.device.launch("select", "costs", **given, found=found, ranked=int(bool(resident.formula)))
    return found


def values(batch: Batch, population: Population) -> Array:
    """float64[runs, rows]: the function's values, as reports show them."""
    return -costs(batch, population) if batch.resident.maximize else costs(batch, population)


def mean_cost(batch: Batch, population: Population) -> Array:
    """float64[runs]. Unlike xp.mean on a GPU, it adds in one order everywhere."""
    terms, rows = costs(batch, population), population.fitness.shape[1]
    while (half := terms.shape[1] // 2) > 0:
        terms = batch.xp.concatenate([terms[:, :half] + terms[:, half : 2 * half], terms[:, 2 * half :]], axis=1)
    return terms[:, 0] / rows


def join(batch: Batch, first: Population, second: Population) -> Population:
    """The rows of both."""
    return Population(*(batch.xp.concatenate(both, axis=1) for both in zip(first, second, strict=True)))


def take(batch: Batch, population: Population, rows: Array) -> Population:
    """The rows whose numbers are in int64[runs, count]."""
    genomes = batch.xp.take_along_axis(population.genomes, rows[:, :, None], axis=1)
    return Population(genomes, batch.xp.take_along_axis(population.fitness, rows, axis=1))


def _survivors(
    kernel: str, batch: Batch, parents: Population, children: Population, size: int, **sizes: int
) -> Population:
    survivors = empty_population(batch, size, parents.genomes.shape[2])
    batch.device.launch(
        "survive",
        kernel,
        parents=dense(batch, parents.genomes),
        parent_fitness=dense(batch, parents.fitness),
        children=dense(batch, children.genomes),
        child_fitness=dense(batch, children.fitness),
        genomes=survivors.genomes,
        fitness=survivors.fitness,
        **sizes,
    )
    return survivors


def best(batch: Batch, count: int, parents: Population, children: Population | None = None) -> Population:
    """The best `count` rows of one population or two, best first. Ties go to parents, then to earlier rows."""
    if children is not None and parents.fitness.size == 0:
        parents, children = children, None
    rows, words = rows_and_words(batch, parents.genomes)
    if children is None:
        children = empty_population(batch, 0, words)
    else:
        rows += rows_and_words(batch, children.genomes)[0]
    return _survivors("best", batch, parents, children, row_count(count, rows), room=rows + _SPARE)


def keep_elite(batch: Batch, elite: int, parents: Population, children: Population) -> Population:
    """The children and the best `elite` parents. The worst children make room, if the population would grow."""
    old, new = rows_and_words(batch, parents.genomes)[0], rows_and_words(batch, children.genomes)[0]
    elite = row_count(elite, old, least=0)
    size = max(new, min(old, new + elite))
    return _survivors("keep_elite", batch, parents, children, size, elite=elite, room=max(old, new) + _SPARE)
