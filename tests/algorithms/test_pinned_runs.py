"""One seed gives the runs that it always gave. The digests were made by 0.3.0, or by the version that revised them.

Where a change to an algorithm's runs is meant, raise its `revision`, and add the new digests under the new name.
"""

import hashlib
import json

import agreement
import numpy as np
import pytest
from helpers import DATA

import gpu_walsh as gw
from gpu_walsh import algorithms, problems
from gpu_walsh.data.runs import ARRAYS

PINNED = DATA / "pinned_runs.json"
POOLS = agreement.POOLS | {
    "python": lambda count: gw.Pool.concatenate([gw.Pool.from_function(lambda x: x @ np.arange(17) % 23, 17)] * count),
    "weighted_clauses": lambda count: gw.Pool.from_clauses([[[1, -2], [2, 30], [-1]]] * count, 30, [[1, 2, 4]] * count),
    **{name.lower(): getattr(problems, name)(36).pool for name in ("QUBO", "Ising", "OneMax", "LeadingOnes", "Jump")},
    "labs": problems.LABS(25).pool,
    "queens": problems.PBO(23, 36).pool,
}
CASES = agreement.ALGORITHMS | {
    "fast_p3": (algorithms.FastP3(), 1200),
    "restarts_of_dsmga2": (algorithms.Restarts(algorithms.DSMGA2(population=6)), 4000),
}


def name_of(case):
    revision = getattr(CASES[case][0], "revision", 1)
    return case if revision == 1 else f"{case}, revision {revision}"


def digests(case):
    algorithm, budget = CASES[case]
    found = {}
    for family, make in POOLS.items():
        runs = gw.run(algorithm, make(3), budget, device="cpu", target=None)
        found[family] = hashlib.sha256(b"".join(getattr(runs, name).tobytes() for name in ARRAYS)).hexdigest()[:8]
    return found


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_an_algorithm_gives_its_pinned_runs(case):
    assert digests(case) == json.loads(PINNED.read_text())[name_of(case)]


def test_every_algorithm_is_pinned():
    assert set(algorithms.__all__) - {type(algorithm).__name__ for algorithm, _ in CASES.values()} == set()
