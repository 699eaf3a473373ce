"""Definitions in plain Python, and a batch to call operators on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import stats

import gpu_walsh as gw
from gpu_walsh import hashing
from gpu_walsh.data.runs import ARRAYS
from gpu_walsh.devices import get_device
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.resident import Resident
from gpu_walsh.store.stored import gather

DATA = Path(__file__).parent / "data"
CASES = DATA / "cases"


def walsh(masks, weights, x):
    return sum(-w if (x & m).bit_count() % 2 else w for m, w in zip(masks, weights, strict=True))


def satisfied(clauses, x):
    return sum(any((x >> abs(literal) - 1 & 1) == (literal > 0) for literal in clause) for clause in clauses)


def as_words(strings, bits):
    """Nested lists of Python integers → uint64[..., words]."""
    strings = np.array(strings, object)
    return np.stack([(strings >> at & 2**64 - 1).astype(np.uint64) for at in range(0, bits, 64)], axis=-1)


def as_int(words):
    return sum(int(word) << 64 * i for i, word in enumerate(words))


def one_max(bits):
    return gw.Pool.from_terms([[0, *(1 << i for i in range(bits))]], [[bits / 2] + [-0.5] * bits], bits, maximize=True)


def make_batch(runs, bits, pool=None, budget=10**9, device="cpu"):
    device, pool = get_device(device), pool or one_max(bits)
    keys = hashing.draw(hashing.root_key(0, "test"), np.arange(runs))
    never = np.full(runs, -(2**62))
    return Batch(device, Resident.of(pool, device), bits, np.zeros(runs, np.int64), keys, never, budget, 1000 * runs)


def fits(counts, shares):
    """Whether counts could come from these shares, by χ² with thin cells pooled."""
    counts, expected = np.ravel(counts), np.ravel(shares) / np.sum(shares) * np.sum(counts)
    if counts[expected == 0].any():
        return False
    thin = expected < 10
    counts, expected = (np.append(counts[~thin], counts[thin].sum()), np.append(expected[~thin], expected[thin].sum()))
    return stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


def same_runs(a, b, genome=True):
    names = [name for name in ARRAYS if genome or name != "genome"]
    return all(np.array_equal(getattr(a, name), getattr(b, name)) for name in names)


def spawn(line, folder, *more, **environment):
    """gpu-walsh in a process of its own."""
    arguments = [Path(sys.executable).with_name("gpu-walsh"), *line.split(), *more]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(arguments, cwd=folder, env=os.environ | environment, **pipes)


def finish(process):
    output = process.communicate(timeout=300)[0]
    return process.returncode, output


def records(folder):
    """Every array of a finished experiment, however its files divide them."""
    instances, runs = gather([Path(folder)])[0][0].load()
    stored = {label: {name: getattr(own, name).tobytes() for name in ARRAYS} for label, own in runs.items()}
    return stored | {"instances": {name: column.tobytes() for name, column in instances.columns.items()}}


def numbers(summary, *names):
    """Parts of a summary, without the problem's name and with rounding noise removed."""
    entries = {name: [{k: v for k, v in entry.items() if k != "problem"} for entry in summary[name]] for name in names}
    return json.loads(json.dumps(entries), parse_float=lambda text: float(f"{float(text):.9g}"))


def contents(folder):
    """Every file's bytes."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}
