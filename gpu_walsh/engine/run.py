"""One algorithm on one pool, for those who want the runs themselves."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gpu_walsh.data.runs import Runs
from gpu_walsh.devices import Device, choose_device
from gpu_walsh.engine.algorithm import Algorithm, check_algorithm, check_length, default_label, is_black_box
from gpu_walsh.engine.black_box import BlackBox
from gpu_walsh.engine.schedule import run_batches, whole_task
from gpu_walsh.engine.task import Setting
from gpu_walsh.errors import InputError, whole_number
from gpu_walsh.limits import MAX_BUDGET, MAX_FUNCTIONS, MAX_REPEATS
from gpu_walsh.problems.pool import Pool


def run(
    algorithm: Algorithm | BlackBox,
    pool: Pool,
    evaluations: int = 7_550,
    *,
    seed: int = 0,
    device: str | Device = "auto",
    repeats: int = 1,
    target: ArrayLike | Literal["optimum"] | None = "optimum",
    label: str | None = None,
    batch: int | None = None,
    threads: int | None = None,
) -> Runs:
    """Run an algorithm `repeats` times on each function, with a budget of `evaluations` a run.

    A run stops early at its `target`: the optimum by default, exact or stated, or one value, or one per function.
    With None, every run uses its whole budget. Results depend on `seed` and `label`, and never on
    `device`, `batch` or `threads`.
    """
    repeats = whole_number("repeats", repeats, 1, min(MAX_REPEATS, MAX_FUNCTIONS // len(pool)))
    label = label or default_label(algorithm)
    check_algorithm(algorithm, label)
    check_length(algorithm, label, int(pool.bits.max()))
    task = whole_task(label, algorithm, len(pool), range(repeats))
    budget = whole_number("evaluations", evaluations, 1, MAX_BUDGET)
    size = None if batch is None else whole_number("batch", batch, 1, MAX_FUNCTIONS)
    try:
        optimum = isinstance(target, str) and target == "optimum"
        goals = pool.goal if optimum else np.broadcast_to(np.array(target, float), len(pool))
    except ValueError:
        raise InputError('target must be "optimum", None, one number or one per function.') from None
    if not isinstance(device, Device):
        device = choose_device(device, threads).suited_to(len(task), pool.in_python or is_black_box(algorithm)).device
    setting = Setting(pool, device, seed, budget, goals, pool.instances)
    return Runs.concatenate(list(run_batches([task], setting, size)))
