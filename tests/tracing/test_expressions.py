"""Random array expressions give the same bits fused and unfused, on both devices."""

import random
import warnings

import numpy as np
import pytest
from agreement import Unmarked
from helpers import make_batch

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.engine.stepper import Stepper
from gpu_walsh.errors import Notice

FLOATS = [
    lambda xp, a, b, i: a + b,
    lambda xp, a, b, i: a * b - 0.25,
    lambda xp, a, b, i: a / (abs(b) + 0.5),
    lambda xp, a, b, i: xp.where(a < b, a, i),
    lambda xp, a, b, i: xp.minimum(a, b[:, :1]) + xp.maximum(b, 0.3),
    lambda xp, a, b, i: xp.exp(xp.minimum(a, 3.0)),
    lambda xp, a, b, i: xp.log(abs(a) + 0.001) + xp.sqrt(abs(b)),
    lambda xp, a, b, i: xp.power(abs(a) + 1, 0.3) + a**2,
    lambda xp, a, b, i: a - b.max(axis=1, keepdims=True) + i.sum(axis=1)[:, None],
    lambda xp, a, b, i: xp.floor(a * 7) + b[:, ::-1],
    lambda xp, a, b, i: xp.take_along_axis(a, i % 5, axis=1),
    lambda xp, a, b, i: xp.concatenate([a[:, 2:], b[:, :2]], axis=1),
]
INTEGERS = [
    lambda xp, a, i, j: (i ^ j) & 1023,
    lambda xp, a, i, j: i // (j % 7 - 8) + (i << 3 >> 1) % 99,
    lambda xp, a, i, j: (a.clip(-9, 9) * 100).astype(np.int64) - j,
    lambda xp, a, i, j: xp.where((i > j) | ~(a > 0.5), -i, j),
    lambda xp, a, i, j: a.argmin(axis=1)[:, None] + i.min(axis=1, keepdims=True) + j,
]


class Expressions:
    def __init__(self, seed, length=12):
        self.seed, self.length = seed, length

    def start(self, batch):
        return ops.random(batch, 5), ops.integers(batch, 1000, 5)

    @ops.fused
    def step(self, batch, state):
        pick = random.Random(self.seed).choice
        floats, integers = (
            [state[0], ops.normal(batch, 5)],
            [state[1], ops.integers(batch, 50, 5) + batch.spent[:, None]],
        )
        for _ in range(self.length):
            floats.append(pick(FLOATS)(batch.xp, floats[-1], pick(floats), pick(integers)).clip(-1e6, 1e6))
            integers.append(pick(INTEGERS)(batch.xp, pick(floats), integers[-1], pick(integers)))
        children = ops.flip(batch, ops.uniform(batch, 1), integers[-1] % 9)
        ops.evaluate(batch, ops.mutate(batch, children, abs(floats[-1][:, 0]) / 1e6))
        batch.retire((batch.spent > 40) & (integers[-1][:, 0] % 3 == 0))
        return floats[-1], integers[-1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_fused_equals_unfused(seed):
    states = []
    for algorithm in (Expressions(seed), Unmarked(Expressions(seed))):
        batch = make_batch(9, 20)
        stepper = Stepper(algorithm, batch)
        states.append([array.tobytes() for array in stepper.advance(algorithm.start(batch), 4)])
        assert stepper.fused == isinstance(algorithm, Expressions)
    assert states[0] == states[1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_gpu_agrees(gpu, seed):
    cpu, cuda = (gw.run(Expressions(seed, 4), gw.random_pool(3), 200, device=device) for device in ("cpu", "cuda"))
    assert np.array_equal(cpu.value, cuda.value) and np.array_equal(cpu.spent, cuda.spent) and cpu.converged.any()


def test_exp_and_log_are_within_two_units_of_the_last_place():
    xp, x = make_batch(1, 8).xp, np.random.default_rng(0).uniform(-700, 700, 100_000)
    assert np.allclose(xp.exp(x), np.exp(x), rtol=5e-16, atol=0)
    assert np.allclose(xp.log(np.exp(x)), np.log(np.exp(x)), rtol=5e-16, atol=0)


def test_a_step_that_cannot_be_fused_says_so_once_with_its_line():
    class Asks:
        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 2))

        @ops.fused
        def step(self, batch, state):
            rate = 0.1 if batch.spent.max(axis=0) else 0.2
            return ops.evaluate(batch, ops.mutate(batch, state.genomes, rate))

    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        gw.run(Asks(), gw.random_pool(6), 100, batch=2, threads=1)
    assert len(caught) == 1 and f"line {Asks.step.__code__.co_firstlineno + 2}" in str(caught[0].message)
