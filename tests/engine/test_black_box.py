import random

import numpy as np
import pytest
from helpers import one_max, same_runs, walsh

import gpu_walsh as gw


class Guesser:
    def __init__(self, tries=10**9):
        self.tries = tries

    def optimize(self, f):
        rng = random.Random(f.seed)
        for _ in range(self.tries):
            try:
                f([rng.getrandbits(1) for _ in range(f.bits)])
            except Exception:  # As a library might.
                continue


def test_an_objective_counts_and_records():
    pool, rng = gw.random_pool(3, bits=70), random.Random(0)
    f, strings = gw.Objective(pool, 2, budget=30), [rng.getrandbits(70) for _ in range(30)]
    values = [f([x >> i & 1 for i in range(70)]) for x in strings]
    assert values == [walsh(*pool.terms(2), x) for x in strings]
    assert f.improvements == [(i + 1, v) for i, v in enumerate(values) if v < min(values[:i], default=np.inf)]
    with pytest.raises(gw.Finished):
        f([0] * 70)


@pytest.mark.parametrize("x", [[0, 1], [0.5] * 4, [2, 0, 0, 0], "0101"])
def test_a_point_that_is_no_bit_string_is_refused(x):
    with pytest.raises(ValueError, match="4 zeros and ones"):
        gw.Objective(one_max(4))(x)


@pytest.mark.slow
def test_an_optimiser_gets_the_same_books_as_an_algorithm():
    runs = gw.run(Guesser(), one_max(5), 60, repeats=400)
    hits = runs.first_hit(5)
    assert np.array_equal(runs.spent, np.minimum(hits, 60)) and not runs.converged.any()
    assert np.isfinite(hits).mean() == pytest.approx(1 - (31 / 32) ** 60, abs=0.06)
    assert np.array_equal(np.bitwise_count(runs.genome[:, 0]), runs.best)
    assert same_runs(runs, gw.run(Guesser(), one_max(5), 60, repeats=400, batch=9))
    assert gw.run(Guesser(tries=3), one_max(50), 60).converged.all()
