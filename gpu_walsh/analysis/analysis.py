"""All the results that a report is made from."""

from dataclasses import dataclass, field

from gpu_walsh.analysis.characterization import Characterized, characterize
from gpu_walsh.analysis.comparison import Comparison, compare
from gpu_walsh.analysis.description import Description, describe
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.questions import Questions, Requirements
from gpu_walsh.analysis.regret import Checkpoint, Scale, Scores
from gpu_walsh.analysis.scaling import Scaling, fit_scaling
from gpu_walsh.analysis.sequential import Settled, settle_pairs
from gpu_walsh.analysis.suite import Suite, rank_suite
from gpu_walsh.analysis.sweep import Sweep
from gpu_walsh.analysis.tuning import Race, Tuning, judge_tuning
from gpu_walsh.analysis.verdicts import decide
from gpu_walsh.data import Dataset

SUITE, SCALE, TUNE = "suite", "scale", "tune"


@dataclass(frozen=True)
class Findings:
    """On one problem."""

    dataset: Dataset
    questions: Questions
    description: Description
    checkpoints: list[Checkpoint]
    characterization: list[Characterized]
    comparison: Comparison | None
    settled: list[Settled]
    """With functions=auto, each pair's verdict."""
    method: Method | None


@dataclass(frozen=True)
class Analysis:
    problems: list[Findings] = field(default_factory=list)
    sweep: Sweep | None = None
    notes: list[str] = field(default_factory=list)
    """How the input was understood."""
    left_out: list[str] = field(default_factory=list)
    """The parts of the input that could not be used, each with the cause."""
    suite: Suite | None = None
    scaling: list[Scaling] = field(default_factory=list)
    tuning: Tuning | None = None


def examine(dataset: Dataset, questions: Questions, method: Method | None = None) -> Findings:
    """The dataset must be settled."""
    checkpoints, characterization, settled = [], [], settle_pairs(dataset, questions)
    gate = {(pair.a, pair.b): min(1.0, pair.figures.p_value * len(settled)) for pair in settled}
    if questions.checkpoints:
        scale = Scale(dataset)
        for evaluations in questions.checkpoints:
            scores = Scores(scale, evaluations)
            checkpoints.append(scores.checkpoint())
            characterization.append(characterize(scores))
        # The last one is the main question.
        last, *earlier = decide(checkpoints[-1].duels, *(each.duels for each in checkpoints[:-1]), gate=gate)
        checkpoints = [each.judged(duels) for each, duels in zip(checkpoints, [*earlier, last], strict=True)]
    whole = [entry for entries in characterization for entry in entries] if all(characterization) else []
    comparison = compare(dataset, questions.use_cases, gate) if questions.use_cases else None
    return Findings(dataset, questions, describe(dataset), checkpoints, whole, comparison, settled, method)


def overview(kind: str, problems: list[Findings], race: Race | None = None) -> Analysis:
    """The one verdict of a study of several experiments."""
    if race:
        (own,) = problems
        return Analysis(problems, tuning=judge_tuning(race, own.checkpoints[-1], compare(own.dataset, Requirements())))
    if kind == SCALE:
        sizes = [int(each.dataset.instances.bits[0]) for each in problems]
        searched = [label for each in problems if each.method for label in each.method.searched]
        comparisons = [each.comparison for each in problems if each.comparison]
        return Analysis(problems, scaling=fit_scaling(sizes, comparisons, searched))
    budgets = [each.method.budget if each.method else None for each in problems]
    return Analysis(
        problems, suite=rank_suite([each.dataset for each in problems], budgets) if len(problems) > 1 else None
    )
