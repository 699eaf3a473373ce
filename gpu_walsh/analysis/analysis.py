"""All the results that a report is made from."""

from dataclasses import dataclass, field

from gpu_walsh.analysis.characterization import Characterized, characterize
from gpu_walsh.analysis.comparison import Comparison, compare
from gpu_walsh.analysis.description import Description, describe
from gpu_walsh.analysis.questions import Questions
from gpu_walsh.analysis.regret import Checkpoint, Scale, Scores
from gpu_walsh.analysis.sweep import Sweep
from gpu_walsh.analysis.verdicts import decide
from gpu_walsh.study import Study


@dataclass(frozen=True)
class Findings:
    """On one problem."""

    study: Study
    questions: Questions
    description: Description
    checkpoints: list[Checkpoint]
    characterization: list[Characterized]
    comparison: Comparison | None


@dataclass(frozen=True)
class Analysis:
    problems: list[Findings] = field(default_factory=list)
    sweep: Sweep | None = None
    notes: list[str] = field(default_factory=list)
    """How the input was understood."""
    left_out: list[str] = field(default_factory=list)
    """The parts of the input that could not be used, each with the cause."""


def examine(study: Study, questions: Questions) -> Findings:
    """The study must be settled."""
    checkpoints, characterization = [], []
    for evaluations in questions.checkpoints:
        scores = Scores(Scale(study), evaluations)
        checkpoints.append(scores.checkpoint())
        characterization += characterize(scores)
    if checkpoints:  # The last one is the main question.
        last, *earlier = decide(checkpoints[-1].duels, *(each.duels for each in checkpoints[:-1]))
        checkpoints = [each.judged(duels) for each, duels in zip(checkpoints, [*earlier, last], strict=True)]
    comparison = compare(study, questions.use_cases) if questions.use_cases else None
    return Findings(study, questions, describe(study), checkpoints, characterization, comparison)
