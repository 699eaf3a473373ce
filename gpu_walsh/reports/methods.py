"""The methods paragraph."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.reports.description import setting
from gpu_walsh.reports.words import plural

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report


def _span(counts: list[int], noun: str) -> str:
    return plural(counts[0], noun) if min(counts) == max(counts) else f"{min(counts):,} to {plural(max(counts), noun)}"


def _runs(problems: list[Findings], seed: int | None) -> Iterator[str]:
    methods = [each.method for each in problems if each.method]
    instances = _span([each.description.instances for each in problems], "instance")
    runs = _span([entry.runs for each in problems for entry in each.description.algorithms], "run")
    titles = "; ".join(each.dataset.title for each in problems)
    yield (
        f"The problem was {titles}, with {instances}."
        if len(problems) == 1
        else f"The problems were {titles}, each with {instances}."
    )
    if not methods:
        names = sorted({label for each in problems for label in each.dataset.labels})
        yield f"The recorded runs were of {', '.join(names)}, with {runs} of each on a problem."
        return
    settings = dict.fromkeys(setting(own, method) for method in methods for own in method.algorithms)
    yield f"The algorithms were {'; '.join(sorted(settings))}."
    budget = _span([method.budget for method in methods], "evaluation")
    each = "Each made" if len(problems) == 1 else "On each problem, each made"
    yield f"{each} {runs} of up to {budget}, from seed {methods[0].seed if seed is None else seed}."
    if any(method.searched for method in methods):
        yield (
            "A population that was searched for had the least expected running time among those that solved 98 of "
            "100 separate runs, or else the most successes."
        )


def tests(findings: Findings) -> Iterator[str]:
    if findings.settled:
        yield (
            f"{findings.settled[0].unit.capitalize()}s were added until a betting confidence sequence settled each "
            "pair's win rate, with Bonferroni's correction over the pairs."
        )
        return
    if findings.checkpoints or (findings.comparison and findings.comparison.values):
        yield (
            "Best values were scaled from the optimum (or a bound, or the best value found) at 0 to a random string "
            "at 1, and compared by paired t-tests, guarded by Gaffke's bound for few or skewed differences."
        )
    if findings.comparison:
        first = "a rank test within instances" if findings.comparison.on_repeats else "a sign test over instances"
        yield (
            f"Which algorithm reaches the target first was tested by {first}. Expected running time (ERT) is all "
            "evaluations over all successes, so unsolved runs count."
        )
    yield "Holm's correction held each question to 5% over all pairs, and intervals are 95%."


def methods(report: "Report") -> str:
    problems = report.conclusion.problems
    sentences = [*(_runs(problems, report.seed) if problems else ()), *report.conclusion.methods()]
    sentences.append(f"The software was gpu-walsh {version('gpu-walsh')}.")
    return " ".join([*sentences, f"To repeat it: {report.command}"] if report.command else sentences)
