"""All the results on one problem."""

from dataclasses import dataclass

from gpu_walsh.analysis.characterization import Characterized, characterize
from gpu_walsh.analysis.comparison import Comparison, compare
from gpu_walsh.analysis.description import Description, describe
from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.regret import Checkpoint, Scale, Scores
from gpu_walsh.analysis.sequential import Settled, settle_pairs
from gpu_walsh.analysis.verdicts import decide
from gpu_walsh.data import Dataset
from gpu_walsh.options import Questions


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    questions: Questions
    description: Description
    checkpoints: list[Checkpoint]
    characterization: list[Characterized]
    comparison: Comparison | None
    settled: list[Settled]
    """With functions=auto, each pair's verdict."""
    method: Method | None


def examine(dataset: Dataset, questions: Questions, method: Method | None = None) -> Findings:
    """Answers these questions of a settled dataset."""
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
    comparison = compare(dataset, questions, gate) if questions.efforts else None
    return Findings(dataset, questions, describe(dataset), checkpoints, whole, comparison, settled, method)
