"""All the results on one problem."""

from dataclasses import dataclass, replace
from itertools import combinations

from gpu_walsh.analysis.characterization import Characterized, characterize
from gpu_walsh.analysis.comparison import Comparison, compare
from gpu_walsh.analysis.description import LIKE_BUDGETS, Description, common_budget, describe
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.ranking import Ranks
from gpu_walsh.analysis.regret import Checkpoint, Scale, Scores, scores_within
from gpu_walsh.analysis.sequential import Settled, settle_pairs
from gpu_walsh.analysis.verdicts import Measure, Verdict, decide, gate_for, in_order
from gpu_walsh.data import Dataset
from gpu_walsh.options import Questions


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    questions: Questions
    description: Description
    verdict: Verdict
    checkpoints: list[Checkpoint]
    """In a comparison there is one, at the budget, if the values are known."""
    characterization: list[Characterized]
    comparison: Comparison | None
    settled: list[Settled]
    """With functions=auto, each pair's verdict."""
    method: Method | None


def examine(dataset: Dataset, questions: Questions, method: Method | None = None) -> Findings:
    """Answers these questions of a settled dataset."""
    checkpoints, characterized, scale, problem = [], [], Scale(dataset), describe(dataset)
    stated, searched = (method.budget, method.searched) if method else (None, [])
    budget = questions.checkpoints[-1] if questions.checkpoints else common_budget(dataset, stated)
    has_budget = stated or questions.checkpoints or any(each.budgets for each in problem.algorithms)
    for evaluations in questions.checkpoints:
        checkpoints.append((scores := Scores(scale, evaluations, searched)).checkpoint())
        characterized.append(characterize(scores))
    # Where budgets differ, each algorithm's own values are shown, and only the ranks compare them.
    by_pair = (reach := max(each.reach for each in problem.algorithms)) > LIKE_BUDGETS * budget
    if not questions.checkpoints and (values := scores_within(dataset, int(reach) if by_pair else budget)):
        checkpoints.append(replace(values.checkpoint(), matches=[]) if by_pair else values.checkpoint())
    if settled := settle_pairs(dataset, questions, budget, searched):
        measure, matches = Measure.WIN_RATE, [pair.match(len(settled)) for pair in settled]
    elif questions.efforts:
        ranks, pairs = Ranks(dataset, budget, searched), combinations(dataset.labels, 2)
        measure, matches = ranks.measure, decide([match for pair in pairs if (match := ranks.match(*pair))])
    else:
        measure, matches = scores.measure, decide(checkpoints[-1].matches)
    names = [row.algorithm for row in checkpoints[-1].ranked] if checkpoints else dataset.labels
    verdict = Verdict.of(measure, budget if has_budget and not by_pair else None, matches, in_order(matches, names))

    comparison = compare(dataset, questions, budget) if questions.efforts else None
    sides = [each.matches for each in checkpoints[: None if questions.efforts else -1]]
    gate = gate_for(matches, [] if settled else [*sides, *(comparison.sides if comparison else ())], searched)
    checkpoints = [replace(each, matches=decide(each.matches, gate)) for each in checkpoints]
    whole = [entry for entries in characterized for entry in entries] if all(characterized) else []
    comparison = comparison and comparison.judged(gate)
    return Findings(dataset, questions, problem, verdict, checkpoints, whole, comparison, settled, method)
