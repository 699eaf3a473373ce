"""evosax has no GA for bit strings, so this is its SimpleGA with one-point crossover and bit flips put in."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from evosax.algorithms import SimpleGA

import gpu_walsh as gw
from benchmarks.jax_runner import prepare
from benchmarks.timing import seconds
from benchmarks.workload import BITS, CROSSOVER, EVALUATIONS, GENERATIONS, MUTATION, SIZE, Workload
from gpu_walsh.devices import Device


class _BitStringGA(SimpleGA):
    def _ask(self, key: jax.Array, state: Any, params: Any) -> tuple[jax.Array, Any]:
        choose, decide, place, flip = jax.random.split(key, 4)
        elite = state.population[jax.lax.top_k(-state.fitness, self.num_elites)[1]]
        mothers, fathers = elite[jax.random.randint(choose, (2, SIZE), 0, self.num_elites)]
        cuts = jax.random.randint(place, (SIZE, 1), 1, BITS) * jax.random.bernoulli(decide, CROSSOVER, (SIZE, 1))
        noise = jax.lax.bitcast_convert_type(jax.random.bits(flip, (SIZE, BITS // 2), np.uint32), np.uint16)
        children = jnp.where(np.arange(BITS) < cuts, mothers, fathers) ^ (
            noise.reshape(SIZE, BITS) < int(MUTATION * 2**16)
        )
        return children.at[0].set(state.best_solution), state


def _run(seed: jax.Array, low: jax.Array, high: jax.Array, weights: jax.Array) -> tuple[jax.Array, jax.Array]:
    ga = _BitStringGA(SIZE, jnp.zeros(BITS, np.uint8))

    def score(strings: jax.Array) -> jax.Array:
        halves = (strings.reshape(SIZE, 2, -1).astype(np.int32) << np.arange(BITS // 2, dtype=np.int32)).sum(axis=2)
        odd = (
            jax.lax.population_count(halves[:, 0] & a ^ halves[:, 1] & b) & 1 for a, b in zip(low, high, strict=True)
        )
        return sum(jnp.where(sign, -weight, weight) for sign, weight in zip(odd, weights, strict=True))

    def generation(state: Any, key: jax.Array) -> tuple[Any, None]:
        strings, state = ga.ask(key, state, ga.default_params)
        return ga.tell(key, strings, score(strings), state, ga.default_params)[0], None

    first, *_ = keys = jax.random.split(jax.random.key(seed), GENERATIONS + 1)
    strings = jax.random.bernoulli(first, shape=(SIZE, BITS)).astype(np.uint8)
    state, _ = jax.lax.scan(generation, ga.init(first, strings, score(strings), ga.default_params), keys[1:])
    return state.best_solution, state.best_fitness


def rate(device: Device) -> float:
    work = Workload.of(1024 if device.name == "cpu" else 65_536)
    halves = [part.astype(np.int32) for part in np.divmod(work.masks, np.uint64(2 ** (BITS // 2)))[::-1]]
    jax.config.update("jax_enable_x64", False)  # Its state is in single precision.
    try:
        once, (strings, best) = prepare(device, _run, [np.arange(len(work.pool)), *halves, work.weights], 64)
        elapsed = seconds(once, patience=4)
    finally:
        jax.config.update("jax_enable_x64", True)
    work.check("evosax", gw.pack(strings), best)
    return len(work.pool) * EVALUATIONS / elapsed
