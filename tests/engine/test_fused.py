"""A fused step must give the very runs that calling it from Python gives."""

import copy
import functools
import gc
import tracemalloc
import weakref
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

import agreement
import numpy as np
import pytest
from agreement import Unmarked
from helpers import make_batch, same_runs

import gpu_walsh as gw
from gpu_walsh import operators as ops
from gpu_walsh.algorithms import EGA, VGA
from gpu_walsh.engine.algorithm import is_fused
from gpu_walsh.engine.recording import record
from gpu_walsh.engine.stepper import Stepper
from gpu_walsh.operators import Population
from gpu_walsh.tracing.nodes import Unfusable

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be fused")

FUSED = {name: case for name, case in agreement.ALGORITHMS.items() if is_fused(case[0])}
FUSED |= {"vga_no_elite": (VGA(elite=0), 400), "ega_small_elite": (EGA(population=9, elite=2), 400)}


def agrees(algorithm, pool, evaluations, device="cpu"):
    both = (algorithm, Unmarked(copy.copy(algorithm)))
    return same_runs(*(gw.run(each, pool, evaluations, label="same", device=device) for each in both))


def recorded(algorithm):
    batch = make_batch(3, 20)
    try:
        return bool(record(algorithm, batch, algorithm.start(batch)))
    except Unfusable:
        return False


def test_all_but_the_model_builders_are_fused():
    assert set(agreement.ALGORITHMS) - set(FUSED) == {"p3", "dsmga2", "two_edge", "gomea"}


@pytest.mark.slow
@pytest.mark.parametrize("name", FUSED)
def test_a_built_in_step_is_recorded_and_changes_no_result(name):
    algorithm, budget = FUSED[name]
    assert recorded(algorithm)
    for family, make in agreement.POOLS.items():  # Many runs reach their optimum, and leave the batch.
        assert agrees(algorithm, make(21), 10 * budget), family


def vary(batch, population):
    return ops.evaluate(batch, ops.mutate(batch, population.genomes, 0.1))


def two_populations(batch):
    return tuple(ops.evaluate(batch, ops.uniform(batch, 6)) for _ in range(2))


def in_place(batch, a, b):
    a.genomes[:, 0] = b.genomes[:, 0]
    return vary(batch, a), vary(batch, b)


RECORDABLE = {
    "one part stays": lambda batch, a, b: (a, ops.best(batch, 6, a, vary(batch, b))),
    "reads the old state last": lambda batch, a, b: (vary(batch, b), vary(batch, a)),
    "views": lambda batch, a, b: (ops.best(batch, 6, vary(batch, a.first(5).first(2)), b.first(-1)), vary(batch, b)),
    "parts swap": lambda batch, a, b: (vary(batch, b), a),
    "one array twice": lambda batch, a, b: (vary(batch, a),) * 2,
    "a view in the state": lambda batch, a, b: (vary(batch, ops.best(batch, 9, a, b)).first(6), b),
    "arithmetic": lambda batch, a, b: (vary(batch, Population(a.genomes ^ b.genomes, a.fitness)), b),
    "equality": lambda batch, a, b: (ops.walk(batch, a, 1 + (a.fitness[:, 0] == b.fitness[:, 0])), b),
    "inequality": lambda batch, a, b: (ops.walk(batch, a, 1 + (a.fitness[:, 0] != b.fitness[:, 0])), b),
    "a schedule": lambda batch, a, b: (ops.evaluate(batch, ops.mutate(batch, a.genomes, 1 / batch.spent)), b),
    "a conversion": lambda batch, a, b: (
        ops.walk(batch, vary(batch, a), ops.sometimes(batch, 2, b.fitness[:, 0] % 2)),
        b,
    ),
    "reversed rows": lambda batch, a, b: (vary(batch, Population(a.genomes[:, ::-1], a.fitness)), b),
}
NOT_RECORDABLE = {
    "grows": lambda batch, a, b: (ops.best(batch, a.fitness.shape[1] + 1, a, vary(batch, b)), b),
    "a type test": lambda batch, a, b: (vary(batch, a if isinstance(a.genomes, np.ndarray) else b), b),
    "in place": in_place,
}


@dataclass
class Marked:
    change: object

    def start(self, batch):
        return two_populations(batch)

    @ops.fused
    def step(self, batch, state):
        return self.change(batch, *state)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*RECORDABLE, *NOT_RECORDABLE])
def test_the_mark_is_safe_on_any_step(name):
    algorithm = Marked((RECORDABLE | NOT_RECORDABLE)[name])
    assert recorded(algorithm) == (name in RECORDABLE)
    assert agrees(algorithm, agreement.POOLS["nk"](5), 700)


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDABLE)
def test_a_recording_is_replayed_on_cuda_too(gpu, name):
    assert agrees(Marked(RECORDABLE[name]), agreement.POOLS["trap"](3), 150, device="cuda")


@dataclass
class Counter:
    count: int = field(default=2, compare=False)


@dataclass
class HiddenCounter:
    def __post_init__(self):
        self.counts = [2]


def count_on(counter):
    """The counter, one further on, and its count."""
    if isinstance(counter, Counter):
        return Counter(counter.count + 1), counter.count
    if isinstance(counter, HiddenCounter):
        counter.counts.append(0)
        return counter, len(counter.counts)
    counter += 1
    return counter, int(counter)


@pytest.mark.parametrize("counter", [lambda: 2, lambda: np.int64(2), lambda: np.array(2), Counter, HiddenCounter])
def test_a_counter_in_the_state_goes_on_counting(counter):
    class Cooling:
        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 4)), counter()

        @ops.fused
        def step(self, batch, state):
            later, count = count_on(state[1])
            return ops.evaluate(batch, ops.mutate(batch, state[0].genomes, 1 / count)), later

    assert not recorded(Cooling()) and agrees(Cooling(), gw.random_pool(5), 500)


def test_a_dict_may_change_its_order():
    class Reordering:
        def start(self, batch):
            return dict(zip("ab", two_populations(batch), strict=True))

        @ops.fused
        def step(self, batch, state):
            return {"b": vary(batch, state["b"]), "a": ops.best(batch, 6, state["a"], vary(batch, state["a"]))}

    assert agrees(Reordering(), agreement.POOLS["nk"](5), 700)


def test_a_long_step_holds_few_arrays_at_once():
    class Long:
        def start(self, batch):
            return ops.evaluate(batch, ops.uniform(batch, 20_000))

        @ops.fused
        def step(self, batch, state):
            for _ in range(100):
                state = vary(batch, state)
            return state

    assert recorded(Long())
    tracemalloc.start()
    gw.run(Long(), gw.random_pool(1), 100_000, target=None, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * 20_000 * 8


def test_a_finished_batch_is_freed_without_the_garbage_collector():
    logs = []

    class Watched(EGA):
        step = EGA.step

        def start(self, batch):
            logs.append(weakref.ref(batch.log))
            return super().start(batch)

    gc.disable()
    try:
        gw.run(Watched(), gw.random_pool(3), 500, device="cpu")
        assert [log() for log in logs] == [None]
    finally:
        gc.enable()


def test_a_long_replay_can_be_interrupted():
    def interrupt():
        if batch.spent.sum() > 100:
            raise CancelledError

    batch = make_batch(2, 20)
    state, batch.check = VGA().start(batch), interrupt
    with pytest.raises(CancelledError):
        Stepper(VGA(), batch).advance(state, 10**6)
    assert 0 < batch.spent.sum() < 2 * 10**6


@pytest.mark.slow
def test_a_replay_goes_on_from_where_it_paused():
    assert agrees(VGA(population=1000, mutation=0.1), gw.random_pool(3), 3_000_000)


def test_python_sees_only_a_few_of_the_steps(capsys):
    class Counted(VGA):
        @ops.fused
        def step(self, batch, state):
            print("step")
            return super().step(batch, state)

    assert (gw.run(Counted(), gw.random_pool(3), 50_000, target=None, device="cpu").spent == 50_000).all()
    assert 0 < capsys.readouterr().out.count("step") < 20


def test_a_subclass_does_not_inherit_the_mark():
    class Wrapping(VGA):
        @functools.wraps(VGA.step)
        def step(self, batch, state):
            return super().step(batch, state)

    class Inheriting(VGA):
        pass

    class Asking(VGA):
        step = VGA.step

    assert [is_fused(kind()) for kind in (VGA, Wrapping, Inheriting, Asking)] == [True, False, False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda batch, a, b: (ops.evaluate(batch, ops.mutate(batch, a.genomes, 2)), b), "from 0 to 1"),
        (lambda batch, a, b: (ops.evaluate(batch, ops.roulette(batch, a.genomes, a.fitness)), b), "uint32"),
        (lambda batch, a, b: (a, b), "evaluates nothing"),
        (lambda batch, a, b: (ops.evaluate(batch, a.genomes, 0), b), "evaluates nothing"),
    ],
)
def test_a_faulty_step_gets_the_same_message_as_without_the_mark(change, message):
    errors = []
    for algorithm in (Marked(change), Unmarked(Marked(change))):
        with pytest.raises(gw.InputError, match=message) as caught:
            gw.run(algorithm, gw.random_pool(2), 100, label="same", target=None, device="cpu")
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_the_first_state_is_not_written_to():
    table = np.arange(8, dtype=np.uint64).reshape(1, 8, 1)

    class FromTable:
        def start(self, batch):
            return ops.evaluate(batch, table)

        @ops.fused
        def step(self, batch, state):
            return vary(batch, state)

    gw.run(FromTable(), gw.random_pool(1), 100, target=None, device="cpu", threads=1)
    assert table.ravel().tolist() == list(range(8))
