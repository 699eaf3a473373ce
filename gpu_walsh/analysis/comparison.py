"""The three use cases of Yang, Cheong and Yu, beside the usual figures."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.analysis import duels
from gpu_walsh.analysis.curves import Convergence, Curves, Surface
from gpu_walsh.analysis.deadlines import Deadlines, deadlines
from gpu_walsh.analysis.description import Skipped, as_evidence, functions_of, outcomes_of, rests_on_repeats
from gpu_walsh.analysis.fields import Inline
from gpu_walsh.analysis.give_up import GiveUp, give_up
from gpu_walsh.analysis.verdicts import LEVEL, Duel, Gate, decide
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
    by_instance: list[Duel]
    by_run: list[Duel]
    """Who is first, where the evidence is repeats."""
    reliable: list[Duel]
    cheap: list[Duel]
    give_up: list[GiveUp]
    yields: list[Duel]
    """No tests: one is better only where the two intervals lie apart."""
    deadlines: Deadlines
    surfaces: list[Surface]
    convergence: list[Convergence]
    skipped: list[Skipped]

    @property
    def first(self) -> list[Duel]:
        return self.by_run or self.by_instance

    @property
    def sides(self) -> list[list[Duel]]:
        every = self.by_instance, self.by_run, self.reliable, self.cheap, *self.deadlines.duels.values()
        return [each for each in every if each]

    def judged(self, gate: Gate) -> "Comparison":
        own = {name: decide(vars(self)[name], gate) for name in ("by_instance", "by_run", "reliable", "cheap")}
        winners = {duel.pair: duel.better for duel in own["by_instance"]}
        win_rates = [each if winners.get((each.a, each.b)) else replace(each, winner=None) for each in self.win_rates]
        in_time = replace(self.deadlines, duels={name: decide(own, gate) for name, own in self.deadlines.duels.items()})
        own["yields"] = [each if gate.get(each.pair, 1) < LEVEL else replace(each, better=None) for each in self.yields]
        return replace(self, win_rates=win_rates, deadlines=in_time, **own)  # type: ignore[arg-type]

    @property
    def disagreements(self) -> list[Disagreement]:
        use_cases = {"win rate": self.first, "give-up threshold": self.yields}
        use_cases |= {f"{name} deadline": own for name, own in self.deadlines.duels.items()}
        usual = {duel.pair: duel for duel in self.cheap if duel.figure_a and duel.figure_b}
        complete, found = {effort.algorithm for effort in self.efforts if effort.figures.mean}, []
        for name, duel in ((name, duel) for name, own in use_cases.items() for duel in own if duel.pair in usual):
            if duel.lead * usual[duel.pair].lead < 0:
                ahead, other = duel.pair if duel.lead > 0 else duel.pair[::-1]
                figure = "mean" if set(duel.pair) <= complete else "ERT"
                found.append(Disagreement(name, ahead, figure, other, beyond_noise=duel.better == ahead))
        return found


def _by_yield(one: GiveUp, other: GiveUp, instances: int) -> Duel:
    duel = duels.between(one.algorithm, other.algorithm, instances, one.solved.value, other.solved.value, 1.0)
    high, low = (one, other) if duel.lead > 0 else (other, one)
    return replace(duel, better=high.algorithm if (high.solved.low or 0) > (low.solved.high or np.inf) else None)


def compare(dataset: Dataset, asked: Questions, budget: int) -> Comparison:
    """It is still to be judged."""
    tables, pairs = dataset.tables, list(combinations(dataset.labels, 2))
    win_rates = stats.win_rates({label: outcomes_of(table) for label, table in tables.items()})
    outcomes = {a: outcomes_of(replace(own, instance=functions_of(dataset, own.instance))) for a, own in tables.items()}
    evidence = {label: as_evidence(dataset, own) for label, own in outcomes.items()}
    on_repeats = rests_on_repeats(dataset)
    total_budget, in_time = asked.total_budget or _TOTAL_BUDGET, deadlines(dataset, asked, budget)
    advice = {label: give_up(label, own, total_budget, dataset.target_known) for label, own in evidence.items()}
    ran = {label: np.unique(own.instance) for label, own in outcomes.items()}
    curves = Curves(dataset) if dataset.traces else None
    return Comparison(
        efforts=[Effort.of(label, own) for label, own in evidence.items()],
        win_rates=win_rates,
        by_instance=[duel for each in win_rates if (duel := duels.first_by_instance(each))],
        by_run=[duel for pair in pairs if on_repeats and (duel := duels.first_by_run(outcomes, *pair))],
        reliable=[duel for pair in pairs if (duel := duels.in_time(outcomes, dict.fromkeys(pair, budget), *pair))],
        cheap=[duel for pair in pairs if (duel := duels.cheap(outcomes, *pair))],
        give_up=list(advice.values()),
        yields=[_by_yield(advice[a], advice[b], len(ran[a])) for a, b in pairs if np.array_equal(ran[a], ran[b])],
        deadlines=in_time,
        surfaces=[curves.surface(dataset.traces[label]) for label in dataset.labels] if curves else [],
        convergence=[curves.convergence(dataset.traces[label]) for label in dataset.labels] if curves else [],
        skipped=([] if pairs else [Skipped("win rate", "it needs two algorithms")]) + in_time.skipped,
    )
