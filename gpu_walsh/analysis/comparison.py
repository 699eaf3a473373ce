"""The three use cases of Yang, Cheong and Yu, beside the usual figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis import duels
from gpu_walsh.analysis.curves import Convergence, Curves, Surface
from gpu_walsh.analysis.deadlines import Deadlines, deadlines
from gpu_walsh.analysis.description import Skipped, as_evidence, outcomes_of, rests_on_repeats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.give_up import GiveUp, give_up
from gpu_walsh.analysis.regret import Checkpoint, Scale, Scores, common_budget
from gpu_walsh.analysis.verdicts import Duel, Gate, Standing, decide
from gpu_walsh.data import Dataset
from gpu_walsh.options import Questions

_TOTAL_BUDGET = 1e9


@dataclass(frozen=True)
class Effort:
    algorithm: str
    figures: Inline[stats.Effort]
    mean_of_successes: float | None
    """Over the successful runs alone, as in Yang, Cheong and Yu's Table 3."""
    deviation_of_successes: float | None

    @staticmethod
    def of(label: str, outcomes: stats.Outcomes) -> "Effort":
        own = np.sort(outcomes.evaluations[outcomes.solved])
        mean, deviation = float(own.mean()) if len(own) else None, float(own.std(ddof=1)) if len(own) > 1 else None
        return Effort(label, stats.effort(outcomes), mean, deviation)


@dataclass(frozen=True)
class FirstByRun:
    share: float | None
    duel: Inline[Duel]


@dataclass(frozen=True)
class Disagreement:
    """A use case puts a pair in the other order from the mean (or from ERT, where runs failed)."""

    use_case: str
    use_case_prefers: str
    usual_figure: str
    usual_figure_prefers: str
    beyond_noise: bool


@dataclass(frozen=True)
class Comparison:
    efforts: list[Effort]
    win_rates: list[stats.WinRate]
    on_repeats: bool
    first: list[Duel]
    """By run where `on_repeats`, and otherwise by instance."""
    reliable: list[Duel]
    cheap: list[Duel]
    give_up: list[GiveUp]
    deadlines: Deadlines
    values: Checkpoint | None
    """Where no target is known, or none is reached: the best values within the budget."""
    surfaces: list[Surface]
    convergence: list[Convergence]
    disagreements: list[Disagreement]
    skipped: list[Skipped]

    @property
    def first_by_run(self) -> list[FirstByRun]:
        return [FirstByRun(duel.figure_a, duel) for duel in self.first if self.on_repeats and duel.figure_a is not None]

    @property
    def deadline_standing(self) -> tuple[str, Standing] | None:
        """At the hardest requirement that tells the leader from some other, or else at the hardest."""
        found = [(name, each) for name, own in reversed(self.deadlines.duels.items()) if (each := Standing.of(own))]
        return max(found, key=lambda item: bool(item[1].beats or item[1].usually_beats), default=None)


def _give_up_duels(entries: list[GiveUp], outcomes: duels.Outcomes) -> Iterator[Duel]:
    """These are no tests: one is better only where the two intervals lie apart."""
    for one, other in combinations(entries, 2):
        a, b, first, second = one.algorithm, other.algorithm, one.following_advice, other.following_advice
        if np.array_equal(outcomes[a].counts[0], outcomes[b].counts[0]):
            high, low = (first, second) if first.value > second.value else (second, first)
            apart = (high.low or 0) > (low.high or np.inf)
            yield Duel(
                a=a,
                b=b,
                instances=len(outcomes[a].counts[0]),
                figure_a=first.value,
                figure_b=second.value,
                lead=first.value - second.value,
                p_value=1.0,
                better=(a if high is first else b) if apart else None,
            )


def _disagreements(cheap: list[Duel], use_cases: dict[str, list[Duel]], efforts: list[Effort]) -> list[Disagreement]:
    complete = {effort.algorithm for effort in efforts if effort.figures.mean}
    by_pair = {name: {duel.pair: duel for duel in own} for name, own in use_cases.items()}
    found = []
    for usual in (duel for duel in cheap if duel.figure_a and duel.figure_b):
        by_mean, other = usual.pair if usual.lead > 0 else usual.pair[::-1]
        figure = "mean" if set(usual.pair) <= complete else "ERT"
        for name, own in by_pair.items():
            if (duel := own.get(usual.pair)) and duel.lead * usual.lead < 0:
                found.append(Disagreement(name, other, figure, by_mean, beyond_noise=duel.ahead == other))
    return found


def _with_verdicts(win_rates: list[stats.WinRate], judged: list[Duel]) -> list[stats.WinRate]:
    by_pair = {duel.pair: duel for duel in judged}
    results = []
    for each in win_rates:
        if duel := by_pair.get((each.a, each.b)):
            needed = None if duel.better else each.instances_needed
            each = replace(each, adjusted_p_value=duel.adjusted_p_value, winner=duel.better, instances_needed=needed)
        results.append(each)
    return results


def compare(dataset: Dataset, asked: Questions, gate: Gate | None = None) -> Comparison:
    outcomes = {label: outcomes_of(table) for label, table in dataset.tables.items()}
    pairs, on_repeats = list(combinations(dataset.labels, 2)), rests_on_repeats(dataset)
    win_rates = stats.win_rates(outcomes)
    by_instance = [duel for each in win_rates if (duel := duels.first_by_instance(each))]
    first = [duel for pair in pairs if (duel := duels.first_by_run(outcomes, *pair))] if on_repeats else by_instance
    first_of = {duel.pair: duel for duel in first}
    in_time = deadlines(dataset, asked)
    values = None
    nothing_solved = dataset.traces and not any(own.solved.any() for own in outcomes.values())
    if dataset.maximize is not None and (nothing_solved or not dataset.target_known):
        values = Scores(Scale(dataset), common_budget(dataset)).checkpoint()

    sides = {
        "reliable": [duel for pair in pairs if (duel := duels.reliable(outcomes, *pair))],
        "cheap": [duel for pair in pairs if (duel := duels.cheap(outcomes, *pair, first_of.get(pair)))],
        **in_time.duels,
    }
    if values:
        sides["values"] = values.duels
    if on_repeats:
        sides["by instance"] = by_instance
    first, *answers = decide(first, *sides.values(), gate=gate)
    judged = dict(zip(sides, answers, strict=True))
    in_time = replace(in_time, duels={name: judged[name] for name in in_time.duels})

    evidence = {label: as_evidence(dataset, own) for label, own in outcomes.items()}
    efforts = [Effort.of(label, own) for label, own in evidence.items()]
    total_budget = asked.total_budget or _TOTAL_BUDGET
    advice = [give_up(label, own, total_budget, dataset.target_known) for label, own in evidence.items()]
    use_cases = {"win rate": first, "give-up threshold": list(_give_up_duels(advice, outcomes))}
    use_cases |= {f"{name} deadline": own for name, own in in_time.duels.items()}
    curves, traces = (
        Curves(dataset) if dataset.traces else None,
        [dataset.traces[label] for label in sorted(dataset.traces)],
    )
    return Comparison(
        efforts=efforts,
        win_rates=_with_verdicts(win_rates, judged.get("by instance", first)),
        on_repeats=on_repeats,
        first=first,
        reliable=judged["reliable"],
        cheap=judged["cheap"],
        give_up=advice,
        deadlines=in_time,
        values=values and values.judged(judged["values"]),
        surfaces=[curves.surface(runs) for runs in traces] if curves else [],
        convergence=[curves.convergence(runs) for runs in traces] if curves else [],
        disagreements=_disagreements(judged["cheap"], use_cases, efforts),
        skipped=([] if pairs else [Skipped("win rate", "it needs two algorithms")]) + in_time.skipped,
    )
