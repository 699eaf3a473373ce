"""The best peer: hand-tuned JAX, with packed genomes and counter-based random numbers.

It takes shortcuts that gpu-walsh does not: at most six flips a genome, and single-precision ranking.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from benchmarks.jax_runner import prepare
from benchmarks.workload import BITS, CROSSOVER, GENERATIONS, MUTATION, SIZE, Workload
from gpu_walsh.devices import Device

WORD, PAIRS = np.uint64, SIZE // 2


def values(genomes: Array, masks: Array, weights: Array) -> Array:
    """Written out term by term, which XLA fuses into one loop."""
    terms = (jnp.where(lax.population_count(genomes & m) & WORD(1), -w, w) for m, w in zip(masks, weights, strict=True))
    return sum(terms)


def _scramble(z: Array) -> Array:
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ z >> WORD(shift)) * WORD(factor)
    return z ^ z >> WORD(31)


def _draws(key: Array, generation: Any, purpose: int, count: int) -> Array:
    index = generation * WORD(512) + np.arange(count, dtype=WORD) + WORD(64 * purpose)
    return _scramble(key + index * WORD(0x9E3779B97F4A7C15))


def _fraction(draws: Array, third: int = 0) -> Array:
    return (draws >> WORD(40 - 32 * third) & WORD(2**24 - 1)).astype(np.int32).astype(np.float32) / np.float32(2**24)


def _offspring(key: Array, generation: Array, mothers: Array, fathers: Array) -> Array:
    draws = _draws(key, generation, 0, PAIRS)
    head = (WORD(2) << ((draws & WORD(2**32 - 1)) * WORD(BITS - 1) >> WORD(32))) - WORD(1)
    swapped = jnp.where(_fraction(draws) < CROSSOVER, (mothers ^ fathers) & head, WORD(0))
    flips, place = jnp.zeros(SIZE, WORD), jnp.full(SIZE, -1, np.int32)
    for gap in range(6):
        uniform = _fraction(_draws(key, generation, 1 + gap // 2, SIZE), gap % 2)
        place += 1 + (jnp.log(1 - uniform) * np.float32(1 / np.log1p(-MUTATION))).astype(np.int32)
        flips |= WORD(1) << jnp.minimum(place, BITS).astype(WORD)
    return jnp.concatenate([mothers ^ swapped, fathers ^ swapped]) ^ (flips & WORD(2**BITS - 1))


def _survivors(genomes: Array, fitness: Array, ranking: str) -> tuple[Array, Array]:
    if ranking == "top_k":
        rows = lax.top_k(-fitness.astype(np.float32), SIZE)[1]
    elif ranking == "argsort":
        rows = jnp.argsort(fitness)[:SIZE]
    else:  # Counting, which can suit a GPU.
        own = jnp.arange(len(fitness))
        keys = (fitness * 2**24).astype(np.int64) * 128 + own
        rows = jnp.zeros_like(own).at[(keys[:, None] > keys).sum(axis=1)].set(own, unique_indices=True)[:SIZE]
    return genomes[rows], fitness[rows]


def _run(ranking: str | None, seed: Array, masks: Array, weights: Array) -> tuple[Array, Array]:
    """VGA with this way of ranking, or TGA with None."""
    key = _scramble(seed + WORD(1))

    def generation(state: tuple[Array, Array], number: Array) -> tuple[tuple[Array, Array], None]:
        genomes, fitness = state
        if ranking:
            children = lax.optimization_barrier(_offspring(key, number, genomes[:PAIRS], genomes[: PAIRS - 1 : -1]))
            scores = values(children, masks, weights)
            return _survivors(jnp.concatenate([genomes, children]), jnp.concatenate([fitness, scores]), ranking), None
        wheel = jnp.cumsum((fitness.max() - fitness).astype(np.float32) + 1)
        spins = _fraction(_draws(key, number, 4, SIZE)) * wheel[-1]
        parents = genomes[sum((edge <= spins).astype(np.int32) for edge in wheel[:-1])]
        children = _offspring(key, number, parents[:PAIRS], parents[PAIRS:])
        children = lax.optimization_barrier(jnp.where(np.arange(SIZE) == 0, genomes[fitness.argmin()], children))
        return (children, values(children, masks, weights)), None

    genomes = _draws(key, WORD(0), 0, SIZE) & WORD(2**BITS - 1)
    state = genomes, values(genomes, masks, weights)
    state = _survivors(*state, ranking) if ranking else state
    (genomes, fitness), _ = lax.scan(generation, state, np.arange(1, GENERATIONS + 1, dtype=WORD))
    return genomes[fitness.argmin()], fitness.min()


def evaluators(device: Device, work: Workload, genomes: np.ndarray) -> list[Callable[[], object]]:
    once, (found,) = prepare(device, lambda *a: (values(*a),), [genomes], 2048, work.counts, (work.masks, work.weights))
    work.check("JAX", genomes, found)
    return [once]


def algorithms(device: Device, work: Workload, name: str) -> list[Callable[[], object]]:
    """On a GPU, VGA has three ways of ranking, and the fastest counts."""
    rankings: list[str | None] = (
        [None] if name == "TGA" else ["top_k", "argsort", "count"][: 1 if device.name == "cpu" else 3]
    )
    calls = []
    for ranking in rankings:
        seeds = np.arange(len(work.pool), dtype=WORD)
        once, outputs = prepare(device, partial(_run, ranking), [seeds], 512, work.counts, (work.masks, work.weights))
        work.check("JAX", *outputs)
        calls.append(once)
    return calls
