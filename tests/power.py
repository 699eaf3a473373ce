"""How often the verdict names a winner on real runs, beside the test that a researcher would otherwise use."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

import gpu_walsh as gw
from gpu_walsh.algorithms import GOMEA, P3, RHC, Annealing, OnePlusOne
from gpu_walsh.analysis.ranking import Ranks
from gpu_walsh.analysis.regret import Scale, Scores
from gpu_walsh.problems import LABS, NK, Ising, MaxSat, OneMax

POPULATION = 3000


def paired_t(a, b):
    return stats.ttest_rel(a, b).pvalue if np.ptp(a - b) else 1


def unpaired_t(a, b):
    return stats.ttest_ind(a, b).pvalue


def mann_whitney(a, b):
    return stats.mannwhitneyu(a, b).pvalue


def wilcoxon(a, b):
    method = "exact" if len(a) <= 13 else "asymptotic"  # Where SciPy draws the line.
    return stats.wilcoxon((a - b)[a != b], method=method).pvalue if (a != b).any() else 1


class Case(NamedTuple):
    job: object
    first: object
    second: object
    problem: object
    budget: int
    standard: object


CASES = {
    "Paired": Case(gw.characterize, RHC(), OnePlusOne(), NK(bits=40), 2000, paired_t),
    "One instance": Case(gw.compare, RHC(), OnePlusOne(always_flip=True), OneMax(60), 10**4, mann_whitney),
    "Ties": Case(gw.characterize, RHC(), Annealing(), Ising(bits=36), 500, wilcoxon),
    "Censored": Case(gw.compare, P3(), GOMEA(), MaxSat(bits=30), 2000, wilcoxon),
    "Near-solved": Case(gw.characterize, RHC(), OnePlusOne(always_flip=True), OneMax(60), 400, mann_whitney),
    "Unknown optimum": Case(gw.characterize, RHC(), Annealing(), LABS(70), 1000, unpaired_t),
}


@cache
def _runs(kind):
    """Of both algorithms, and of a copy of the first."""
    case = CASES[kind]
    algorithms = {"a": case.first, "b": case.second, "copy": case.first}
    more = {"pilots": 0} if case.job is gw.compare else {}
    return case.job(algorithms, case.problem, functions=POPULATION, budget=case.budget, **more).datasets[0]


def _p_values(kind, rows):
    """The verdict's and the standard test's for the two algorithms, and the verdict's for the two copies."""
    case, whole = CASES[kind], _runs(kind)
    traces = {name: replace(runs.take(rows), instance=np.arange(len(rows))) for name, runs in whole.traces.items()}
    dataset = replace(whole, instances=whole.instances.take(rows), traces=traces)
    contest = scores = Scores(Scale(dataset), case.budget)
    a, b = scores.regrets["a"], scores.regrets["b"]
    if case.job is gw.compare:
        contest, (a, b) = Ranks(dataset, case.budget), (dataset.tables[name].evaluations for name in "ab")
    return contest.match("a", "b").p_value, case.standard(a, b), contest.match("a", "copy").p_value


def rates(kind, runs, studies):
    """The verdict's power, the standard test's, and how often equal algorithms get a winner."""
    rng = np.random.default_rng(runs)
    samples = (np.sort(rng.choice(POPULATION, runs, replace=False)) for _ in range(studies))
    return np.mean([np.less(_p_values(kind, rows), 0.05) for rows in samples], axis=0)
