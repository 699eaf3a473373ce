"""One verdict from several problems: each pair's wins, ties and losses by the problems' own tests."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis.aocc import progress
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.verdicts import Match, Measure, Verdict, decide, in_order
from gpu_walsh.stats.permutation import Deviate
from gpu_walsh.stats.units import FEW_INSTANCES

_TIMES = 40


@dataclass(frozen=True)
class Ranked:
    algorithm: str
    mean_rank: float
    mean_rank_by_size: dict[str, float]
    aocc: stats.Estimate
    ecdf: list[float]


@dataclass(frozen=True)
class Cell:
    problem: str
    algorithm: str
    aocc: float
    regret: float | None
    rank: float


@dataclass(frozen=True)
class Suite:
    verdict: Verdict
    at_size: dict[str, list[Match]]
    by_aocc: bool
    """Whether ranks are by AOCC, as in a comparison, or else by the final regret."""
    functions: int
    """The problems, with the sizes of one function counted once."""
    ranking: list[Ranked]
    cells: list[Cell]
    evaluations: list[int]
    """Where the ECDFs are read."""
    friedman: float | None
    wilcoxon: dict[tuple[str, str], float]
    """With Holm's correction. Both tests are over the functions, where there are enough."""


def places_by_function(problems: Sequence[Findings]) -> list[list[int]]:
    """For each function, the places of its sizes."""
    places = defaultdict(list)
    for place, each in enumerate(problems):
        places[each.dataset.function or place].append(place)
    return list(places.values())


def _pooled(problems: Sequence[Findings], labels: list[str]) -> list[Match]:
    """The problems' tests, with the same say for each function. A lead on a few, against the others, wins nothing."""
    tests, matches, mixed = [{own.pair: own for own in each.verdict.pairs} for each in problems], [], {}
    functions = places_by_function(problems)
    for a, b in combinations(labels, 2):
        own = [[tests[place][a, b] for place in sizes if (a, b) in tests[place]] for sizes in functions]
        winners = Counter(each.better for sizes in own for each in sizes)
        deviate = Deviate.pooled(by_function := [Deviate.pooled(each.deviate for each in sizes) for sizes in own])
        found = Match(a=a, b=b, instances=winners.total(), lead=-deviate.z, p_value=deviate.p_value)
        matches.append(replace(found, wins=winners[a], ties=winners[None], losses=winners[b]))
        leads = -sum(np.sign(each.z) for each in by_function)
        mixed[a, b] = float((winners[a] - winners[b]) * found.lead < 0 or leads * found.lead <= 0)
    return decide(matches, gate=mixed)


def _sizes(problems: Sequence[Findings], functions: list[list[int]]) -> dict[str, list[int]]:
    """The problems of each size, where functions come in several. Sizes may be rounded, as a trap's is."""
    names = [each.dataset.size or str(each.dataset.instances.bits.max()) for each in problems]
    if len(functions) in (1, len(problems)):
        return {}
    groups = defaultdict(list)
    for place, name in enumerate(names):
        nearby = (other for other in names if name.isdigit() and other.isdigit() and 0 <= int(other) - int(name) < 5)
        groups[max(nearby, key=names.count, default=name) if names.count(name) == 1 else name].append(place)
    return {name: own for name, own in groups.items() if len(own) > 1}


def rank_suite(problems: Sequence[Findings]) -> Suite | None:
    """Of the algorithms that ran on every problem."""
    if not (labels := sorted(set.intersection(*(set(each.dataset.labels) for each in problems)))):
        return None
    budgets, by_aocc = {each.verdict.evaluations for each in problems}, problems[0].questions.efforts
    longest = max(e.verdict.evaluations or max(own.reach for own in e.description.algorithms) for e in problems)
    times = np.unique(np.rint(np.geomspace(1, longest, _TIMES)))
    made = progress(problems, labels, times)
    areas = np.array([made[label].areas for label in labels]).T
    rows = [{row.algorithm: row.regret for own in each.checkpoints[-1:] for row in own.rows} for each in problems]
    regrets = [[found.value if (found := own.get(label)) else None for label in labels] for own in rows]
    costs = (-areas if by_aocc else np.nan_to_num(np.array(regrets, float))).round(12)
    ranks, functions = np.array([stats.midranks(row) for row in costs]), places_by_function(problems)

    def by_label(figures: np.ndarray) -> dict[str, float]:
        return dict(zip(labels, figures.mean(axis=0).tolist(), strict=True))

    mean_ranks = by_label(np.array([ranks[own].mean(axis=0) for own in functions]))
    sizes = _sizes(problems, functions)
    by_size = {name: {size: by_label(ranks[own])[name] for size, own in sizes.items()} for name in labels}
    names = sorted(labels, key=mean_ranks.__getitem__)
    ranking = [Ranked(name, mean_ranks[name], by_size[name], made[name].aocc, made[name].ecdf) for name in names]
    cells = [
        Cell(each.dataset.title, label, float(areas[row, column]), regrets[row][column], float(ranks[row, column]))
        for row, each in enumerate(problems)
        for column, label in enumerate(labels)
    ]
    pairs, matches = list(combinations(labels, 2)), _pooled(problems, labels)
    matches = [replace(each, figure_a=mean_ranks[each.a], figure_b=mean_ranks[each.b]) for each in matches]
    leader = in_order(matches, names)[0]
    order = sorted(names, key=lambda name: name != leader)
    verdict = Verdict.of(Measure.PROBLEMS, budgets.pop() if len(budgets) == 1 else None, matches, order)
    friedman, wilcoxon = None, {}
    if len(functions) >= FEW_INSTANCES and pairs:
        means = np.array([costs[own].mean(axis=0) for own in functions])
        friedman = stats.friedman_test(means)
        p_values = [stats.signed_rank_test((a - b).round(12))[1] for a, b in combinations(means.T, 2)]
        wilcoxon = dict(zip(pairs, stats.holm(p_values), strict=True))
    at_size = {size: _pooled([problems[place] for place in own], labels) for size, own in sizes.items()}
    return Suite(verdict, at_size, by_aocc, len(functions), ranking, cells, [*map(int, times)], friedman, wilcoxon)
