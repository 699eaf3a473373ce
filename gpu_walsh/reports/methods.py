"""The methods paragraph."""

from collections.abc import Iterator
from importlib.metadata import version

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.reports.description import setting
from gpu_walsh.reports.words import plural


def _span(counts: list[int], noun: str) -> str:
    return plural(counts[0], noun) if min(counts) == max(counts) else f"{min(counts):,} to {plural(max(counts), noun)}"


def _runs(analysis: Analysis, seed: int | None) -> Iterator[str]:
    problems = analysis.problems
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


def _tests(findings: Findings) -> Iterator[str]:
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


def _study(analysis: Analysis) -> Iterator[str]:
    if suite := analysis.suite:
        test = "Wilcoxon's signed-rank test over problems" if suite.over_problems else "a sign test over paired runs"
        yield (
            "Runs were scored by the area under the ECDF (AOCC) over log evaluations, for 41 targets spaced "
            "logarithmically from a random string's gap to the best known value down to 1/10,000 of it. "
            f"Algorithms were ranked by it on each problem, and compared by {test} with Holm's correction at 5%."
        )
    elif analysis.scaling:
        yield (
            "Each exponent is the weighted least-squares slope of log expected running time (all evaluations over all "
            "successes) against log size, with a 95% interval and a chi-squared test of fit at 1%."
        )
    else:
        if analysis.tuning:
            yield f"The tuned setting won a race of {analysis.tuning.race.settings} by successive halving."
        yield from _tests(analysis.problems[0])


def methods(analysis: Analysis, command: str | None, seed: int | None) -> str:
    if analysis.problems:
        sentences = [*_runs(analysis, seed), *_study(analysis)]
    else:
        sentences = [
            "A sweep's seeds were pooled, and each setting was tested against the best, with Holm's correction."
        ]
    sentences.append(f"The software was gpu-walsh {version('gpu-walsh')}.")
    return " ".join([*sentences, f"To repeat it: {command}"] if command else sentences)
