"""A user's step gives one result, however it is run: fused or not, wrapped or bare, resumed or unbroken."""

import itertools
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from agreement import Unmarked
from helpers import same_runs
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import Restarts
from gpu_walsh.devices import get_device
from gpu_walsh.engine import driver
from gpu_walsh.engine.schedule import run_batches, whole_task
from gpu_walsh.engine.task import Setting, Task
from gpu_walsh.errors import Notice
from gpu_walsh.problems import NK, OneMax

pytestmark = pytest.mark.filterwarnings("ignore::gpu_walsh.errors.Notice", "ignore:invalid value")


def first(batch, rows=1):
    return ops.evaluate(batch, ops.uniform(batch, rows))


def moved(batch, x, rate):
    return ops.best(batch, x.fitness.shape[1], ops.evaluate(batch, ops.mutate(batch, x.genomes, rate)), x)


def run(algorithm, functions=12, evaluations=600, **more):
    return gw.run(algorithm, OneMax(40).pool(functions), evaluations, label="same", **more)


# Random steps


class Named(NamedTuple):
    x: object
    numbers: object
    plain: object


@dataclass
class Held:
    x: object
    numbers: object
    plain: object


SHAPES = [  # Each packs and unpacks. `turn` is false for the first state.
    (lambda x, n, p, turn: (x, n, p), lambda state: state),
    (lambda x, n, p, turn: Named(x, n, p), lambda state: state),
    (lambda x, n, p, turn: Held(x, n, p), lambda state: (state.x, state.numbers, state.plain)),
    (lambda x, n, p, turn: [[x, None], ("a", {1: n, 2: n}), p], lambda state: (state[0][0], state[1][1][2], state[2])),
    (
        lambda x, n, p, turn: dict([("x", x), ("n", n), ("p", p), ("spare", n * 0)][:: -1 if turn else 1]),
        lambda state: (state["x"], state["n"], state["p"]),
    ),
]
PLAINS = [lambda p: p, lambda p: max(p * 0.9, 0.05)]


def limited(batch, x, n):
    with batch.up_to(batch.spent + 3), batch.only(n[:, 0] < 0.8):
        batch.retire((batch.spent > 150) & (n[:, 1] < 0.02))
        return ops.walk(batch, x, 2), n


def in_place(batch, x, n):
    n *= 0.5
    n += ops.random(batch, 4) / 2
    return x, n


MOVES = [
    lambda batch, x, n: (moved(batch, x, n[:, 0] / 9), n),
    lambda batch, x, n: (ops.take(batch, x, (n * 8).astype(int) % 8 - 4), n[:, ::-1]),
    lambda batch, x, n: (ops.where(batch, n.mean(axis=1) < 0.4, moved(batch, x, 0.2), x), n),
    lambda batch, x, n: (ops.evaluate(batch, ops.cross_uniform(batch, x.genomes, ops.tournament(batch, x, 2))), n),
    lambda batch, x, n: (x, batch.xp.power(n, 0.5 + ops.random(batch, 4))),
    lambda batch, x, n: (x, 1 / (1 + batch.xp.exp(ops.costs(batch, x) - ops.costs(batch, x).mean(axis=1)[:, None]))),
    lambda batch, x, n: (x, (n + ops.random(batch, 4)) % 1),
    limited,
    in_place,
]


@dataclass(frozen=True)
class Drawn:
    shape: int
    plain: int
    moves: tuple[int, ...]

    def start(self, batch):
        return SHAPES[self.shape][0](first(batch, 4), ops.random(batch, 4), 0.3, False)

    @ops.fused
    def step(self, batch, state):
        x, numbers, plain = SHAPES[self.shape][1](state)
        for move in self.moves:
            x, numbers = MOVES[move](batch, x, numbers)
        return SHAPES[self.shape][0](moved(batch, x, plain * numbers[:, 0]), numbers, PLAINS[self.plain](plain), True)


def drawn(but=None):
    some = st.lists(st.sampled_from([place for place, move in enumerate(MOVES) if move is not but]), max_size=4).map(
        tuple
    )
    return st.builds(Drawn, st.integers(0, len(SHAPES) - 1), st.sampled_from([0, 0, 1]), some)


@pytest.mark.slow
@settings(max_examples=25)
@given(drawn())
def test_fused_equals_unfused_in_any_batch(algorithm):
    assert same_runs(run(algorithm), run(Unmarked(algorithm), batch=5))


@pytest.mark.slow
@settings(max_examples=15)
@given(drawn(but=limited))
def test_a_wrapper_that_never_restarts_changes_nothing(algorithm):
    assert same_runs(run(Restarts(algorithm)), run(algorithm))


@pytest.mark.slow
@settings(max_examples=15)
@given(drawn())
def test_restarts_are_those_of_each_run_alone(algorithm):
    together = run(Restarts(algorithm, after=70, growth=1.3), functions=4)
    assert same_runs(together, run(Restarts(Unmarked(algorithm), after=70, growth=1.3), functions=4, batch=1))


@pytest.mark.slow
@settings(max_examples=20)
@given(drawn(), st.booleans())
def test_resumed_equals_unbroken(algorithm, wrapped):
    algorithm, pool, saved = Restarts(algorithm, after=200) if wrapped else algorithm, OneMax(40).pool(6), []

    def keep(snapshot):
        arrays = {name: value.copy() for name, value in vars(snapshot).items() if isinstance(value, np.ndarray)}
        saved.append(type(snapshot)(**vars(snapshot) | arrays | {"state": [each.copy() for each in snapshot.state]}))

    setting = Setting(pool, get_device("cpu", 1), 0, 2000, pool.goal, pool.instances, keep)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "SECONDS_BETWEEN_SAVES", -1)
        patch.setattr(driver, "_WORK_PER_SAVE", -1)
        (unbroken,) = run_batches([whole_task("same", algorithm, 6, range(1))], setting)
    assert saved
    for snapshot in (saved[0], saved[-1]):
        task = Task("same", algorithm, snapshot.instance, snapshot.repeat, snapshot)
        assert same_runs(gw.Runs.concatenate(list(run_batches([task], setting, 4))), unbroken.take(snapshot.instance))


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [Drawn(4, 0, (1, 4, 5, 7, 8)), Drawn(2, 1, (2, 5, 6, 7))])
def test_the_gpu_gives_the_same_runs(gpu, algorithm):
    for each in (algorithm, Unmarked(algorithm), Restarts(algorithm, after=50)):
        assert same_runs(*(run(each, 3, 150, device=device) for device in ("cpu", "cuda")))


class AboveMean:
    def start(self, batch):
        return ops.best(batch, 50, first(batch, 50))

    def step(self, batch, x):
        costs = ops.costs(batch, x) / 3
        return moved(batch, x, batch.xp.where(costs[:, 0] >= costs.mean(axis=1), 0.2, 0.005))


@pytest.mark.slow
def test_an_unfused_mean_is_the_same_on_the_gpu(gpu):
    assert same_runs(*(gw.run(AboveMean(), gw.random_pool(12), 2500, device=device) for device in ("cpu", "cuda")))


# What a step keeps outside its state


def rate_at(step):
    return 0.3 if step < 40 else 0.02


class InState:
    def start(self, batch):
        return first(batch), batch.xp.zeros(batch.runs, int)

    @ops.fused
    def step(self, batch, state):
        return moved(batch, state[0], batch.xp.where(state[1] < 40, 0.3, 0.02)), state[1] + 1


def keeping(reset, advance):
    class Keeping:
        def start(self, batch):
            reset(self)
            return first(batch)

        @ops.fused
        def step(self, batch, x):
            return moved(batch, x, rate_at(advance(self)))

    return Keeping()


def in_a_closure():
    steps = 0

    def reset(_):
        nonlocal steps
        steps = -1

    def advance(_):
        nonlocal steps
        steps += 1
        return steps

    return keeping(reset, advance)


STEPS, CALLS = [], itertools.count()
KEEPERS = {
    "self": lambda: keeping(lambda own: vars(own).update(t=-1), lambda own: vars(own).update(t=own.t + 1) or own.t),
    "an iterator": lambda: keeping(lambda own: vars(own).update(t=itertools.count()), lambda own: next(own.t)),
    "a generator": lambda: keeping(lambda own: vars(own).update(t=(k for k in range(10**9))), lambda own: next(own.t)),
    "a global": lambda: keeping(lambda _: STEPS.clear(), lambda _: STEPS.append(0) or len(STEPS) - 1),
    "a closure": in_a_closure,
}


@pytest.mark.slow
@pytest.mark.parametrize("place", KEEPERS)
def test_a_schedule_outside_the_state_is_followed_and_named(place):
    with pytest.warns(Notice, match="cannot be fused.*it changes (self.t|STEPS|steps), which is no part of its state"):
        assert same_runs(run(KEEPERS[place](), batch=3, threads=2), run(InState()))
    for more in ({}, {"after": 90}):
        assert same_runs(run(Restarts(KEEPERS[place](), **more), 3), run(Restarts(InState(), **more), 3))


@pytest.mark.filterwarnings("error::gpu_walsh.errors.Notice")
def test_what_start_or_the_first_step_sets_up_does_not_hinder_fusing():
    class Cached(InState):
        def start(self, batch):
            self.rates = None
            return super().start(batch)

        @ops.fused
        def step(self, batch, state):
            if self.rates is None:
                self.rates = batch.xp.asarray([0.3, 0.02])
            return moved(batch, state[0], self.rates[(state[1] >= 40) * 1]), state[1] + 1

    assert same_runs(run(Cached(), batch=5), run(InState()))


def test_a_change_that_comes_late_is_noticed_too():
    class Late:
        def start(self, batch):
            self.rate = 0.3
            return first(batch), 0

        def step(self, batch, state):
            self.rate = 0.02 if state[1] == 40 else self.rate
            return moved(batch, state[0], self.rate), state[1] + 1

    algorithm = Late()
    algorithm.rate = 0.3
    assert same_runs(run(algorithm, 6000, 80, batch=2000, threads=2), run(InState(), 6000, 80))


def test_the_checks_leave_no_trace_in_a_log():
    log = []
    run(keeping(lambda _: None, lambda _: log.append(0) or 0), evaluations=50, target=None)
    assert len(log) == 49


@pytest.mark.parametrize("second", [lambda age: age, lambda age: age[:]])
def test_arrays_that_share_memory_go_on_sharing_it(second):
    class Aliased:
        def start(self, batch):
            age = batch.xp.zeros(batch.runs, int)
            return first(batch), age, second(age)

        @ops.fused
        def step(self, batch, state):
            x, age, other = state
            age += 1
            return moved(batch, x, batch.xp.where((other <= 40) | (other != age), 0.3, 0.02)), age, other

    assert same_runs(run(Aliased()), run(InState()))


def stepping(rate, start=first):
    class Stepping:
        def start(self, batch):
            return start(batch)

        @ops.fused
        def step(self, batch, x):
            return moved(batch, x, rate(batch, x))

    return Stepping()


def swallowing(batch, x):
    try:
        return batch.xp.tanh(batch.spent / 5000)
    except BaseException:
        return 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "cause"),
    [(swallowing, "tanh"), (lambda batch, x: 0.02 if type(x.genomes).__name__ != "Traced" else 0.0, "tried both ways")],
)
def test_a_recording_that_differs_from_the_step_is_not_used(rate, cause):
    with pytest.warns(Notice, match=cause):
        assert same_runs(run(stepping(rate)), run(Unmarked(stepping(rate))))


def test_a_rare_draw_from_pythons_generator_is_not_frozen():
    algorithm = stepping(
        lambda *_: 0.5 if random.random() < 0.03 else 0.0, lambda batch: random.seed(2) or first(batch)
    )
    assert same_runs(run(algorithm), run(Unmarked(algorithm)))


@pytest.mark.parametrize(
    "rate",
    [
        lambda batch, x: np.random.default_rng().random(batch.runs) / 9,
        lambda batch, x: batch.xp.where(x.fitness[:, 0] == x.fitness.min(), 0.01, 0.1),
        lambda batch, x: 1 / (5 + batch.runs),
        lambda batch, x: 1 / (1 + next(CALLS)),
    ],
)
def test_runs_that_depend_on_their_batch_or_on_chance_are_refused(rate):
    with pytest.raises(gw.InputError, match="made again alone"):
        run(stepping(rate))


@pytest.mark.slow
def test_a_step_for_one_run_works_in_batches_of_one():
    alone = stepping(lambda batch, x: 0.3 if batch.spent.max() <= 40 else 0.02)
    assert same_runs(run(alone, batch=1), run(InState()))


def test_a_fitness_that_is_not_the_strings_own_is_refused():
    class Stale:
        start = staticmethod(first)

        def step(self, batch, x):
            return ops.walk(batch, x._replace(genomes=ops.mutate(batch, x.genomes, 0.2)), 9)

    with pytest.raises(gw.InputError, match="for a string that is worth"):
        gw.run(Stale(), NK(30).pool(3), 300)


# Errors, contexts and sizes


def from_table(length, step=1):
    return lambda batch, x: batch.constant("rates", lambda: np.full(length, 0.05))[step * batch.spent]


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("rate", "message"),
    [
        (from_table(30), "IndexError.*out of bounds for axis 0 with size 30"),
        (from_table(30, -1), "IndexError.*out of bounds"),
        (lambda batch, x: (ops.take(batch, x, batch.spent[:, None] // 30), 0.1)[1], "IndexError.*axis 1 with size 1"),
        (lambda batch, x: 0.1 / batch.xp.power(1, 30 - batch.spent), "ValueError: Integers to negative"),
    ],
)
def test_an_error_is_one_fused_or_not(request, device, rate, message):
    if device == "cuda":
        request.getfixturevalue("gpu")
    for algorithm in (stepping(rate), Unmarked(stepping(rate))):
        with pytest.raises(gw.InputError, match=rf"test_own_steps.py, line \d+\): {message}"):
            run(algorithm, 2, 40, device=device)


def test_what_a_run_that_has_ended_would_index_is_no_error():
    class Scheduled(InState):
        @ops.fused
        def step(self, batch, state):
            """Each run retires at the end of its table, at a step of its own."""
            place = state[1] + ops.bits_of(batch, state[0].genomes)[:, 0, :9].sum(axis=1)
            batch.retire(place >= 30)
            ops.evaluate(batch, ops.mutate(batch, state[0].genomes, batch.xp.full(30, 0.1)[place]))
            return state[0], state[1] + 1

    assert same_runs(run(Scheduled()), run(Unmarked(Scheduled()))) and run(Scheduled()).converged.all()


@pytest.mark.parametrize(
    "context", [lambda b: b.up_to(b.spent + 5), lambda b: b.only(b.spent < 0), lambda b: b.up_to(99)]
)
def test_retire_works_inside_any_context(context):
    class Retiring:
        start = staticmethod(first)

        @ops.fused
        def step(self, batch, x):
            x = ops.walk(batch, x, 5)
            with context(batch), context(batch):
                batch.retire(batch.spent > 20)
            return x

    for algorithm in (Retiring(), Unmarked(Retiring())):
        runs = run(algorithm)
        assert (runs.spent == 21).all() and runs.converged.all()


@pytest.mark.slow
def test_where_pairs_a_dict_by_key_and_chooses_plain_numbers_run_by_run():
    class Choosing:
        def start(self, batch):
            return defaultdict(int, x=first(batch), rate=0.3)

        def step(self, batch, state):
            later = defaultdict(int, rate=0.02, x=state["x"])
            state = ops.where(batch, ops.values(batch, state["x"])[:, 0] > 25, later, state)
            return defaultdict(int, x=moved(batch, state["x"], state["rate"]), rate=state["rate"])

    with pytest.warns(Notice, match="one at a time"):
        chosen = run(Choosing())
    assert same_runs(chosen, run(stepping(lambda batch, x: batch.xp.where(ops.values(batch, x)[:, 0] > 25, 0.02, 0.3))))


@pytest.mark.slow
@pytest.mark.filterwarnings("error::gpu_walsh.errors.Notice")
def test_long_sums_and_long_chains_fuse():
    def rate(batch, x):
        total = (batch.xp.ones((batch.runs, 600_000)) * ops.random(batch)).sum(axis=1) / 6e6
        for _ in range(400):
            total = total * 0.999 + 0.0001
        return total

    assert same_runs(run(stepping(rate), 2, 12), run(Unmarked(stepping(rate)), 2, 12))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::gpu_walsh.errors.Notice")
@pytest.mark.parametrize(
    "late",
    [
        lambda batch, x: 1 + 2 * (x.fitness[:, 0] > x.fitness.min()),
        lambda batch, x: len(x.fitness),
        lambda batch, x: batch.xp.arange(batch.runs) % 3 + 1,
    ],
)
def test_a_dependence_between_runs_that_begins_late_is_refused(late):
    class Envious:
        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 1))

        @ops.fused
        def step(self, batch, x):
            flips = batch.xp.where(batch.spent > 2000, late(batch, x), 1)
            return ops.best(batch, 1, ops.evaluate(batch, ops.flip(batch, x.genomes, flips)), x)

    with pytest.raises(gw.InputError, match="made again alone"):
        gw.run(Envious(), gw.problems.OneMax(2000).pool(1), 4000, repeats=8)


def test_a_schedule_that_start_does_not_reset_is_refused_though_it_shows_late(monkeypatch):
    class Cooling:
        steps = 0

        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 1))

        def step(self, batch, x):
            self.steps += 1
            rate = 0.3 if self.steps > 1000 and batch.spent.max() > 300 else 0.002
            return ops.best(batch, 1, ops.evaluate(batch, ops.mutate(batch, x.genomes, rate)), x)

    monkeypatch.setattr("gpu_walsh.engine.inspection._LEAST_SECONDS", 0)
    with pytest.raises(gw.InputError, match="let start reset"):
        gw.run(Cooling(), OneMax(500).pool(9), 900)


def test_a_step_that_catches_an_index_error_runs_unfused():
    class Scheduled:
        def start(self, batch):
            return first(batch)

        @ops.fused
        def step(self, batch, x):
            try:
                flips = batch.xp.asarray([3, 2])[batch.spent // 100]
            except IndexError:
                flips = 1
            return ops.evaluate(batch, ops.flip(batch, x.genomes, flips))

    pool = OneMax(90).pool(3)
    assert same_runs(gw.run(Scheduled(), pool, 400, label="a"), gw.run(Unmarked(Scheduled()), pool, 400, label="a"))
