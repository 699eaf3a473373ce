"""The methods paragraph."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.suite import places_by_function
from gpu_walsh.analysis.verdicts import HANDICAP, Measure
from gpu_walsh.reports.parameters import counting, settings
from gpu_walsh.reports.words import listing, plural

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report

_PBO = 25


def _span(counts: list[int], noun: str) -> str:
    return plural(counts[0], noun) if min(counts) == max(counts) else f"{min(counts):,} to {plural(max(counts), noun)}"


def _suite(problems: list[Findings]) -> str:
    """Its name, or what it is made of."""
    families = sorted({each.dataset.family or "files" for each in problems} - {"files"})
    functions = len(places_by_function(problems))
    bits = [end for each in problems for end in each.description.bits or ()]
    sizes = f", at {_span(bits, 'bit')}" if bits else ""
    if families == ["pbo"] and all(each.dataset.family == "pbo" for each in problems):
        return f"{'the ' * (functions == _PBO)}{plural(functions, 'function')} of IOHprofiler's PBO suite{sizes}"
    if functions == 1:
        return f"{len(problems):,} sizes of {families[0] if families else 'one function'}{sizes}"
    kinds = f" ({listing(families)})" if all(each.dataset.family in families for each in problems) else ""
    return f"a suite of {len(problems):,}{kinds}{sizes}"


def _runs(problems: list[Findings], seed: int | None) -> Iterator[str]:
    methods = [each.method for each in problems if each.method]
    instances = _span([each.description.instances for each in problems], "instance")
    runs = _span([entry.runs for each in problems for entry in each.description.algorithms], "run")
    yield (
        f"The problem was {problems[0].dataset.title}, with {instances}."
        if len(problems) == 1
        else f"The problems were {_suite(problems)}, each with {instances}."
    )
    if not methods:
        names = sorted({label for each in problems for label in each.dataset.labels})
        yield f"The recorded runs were of {', '.join(names)}, with {runs} of each on a problem."
        return
    yield f"The algorithms were {'; '.join(settings(methods))}."
    yield from (each.text for each in counting(methods))
    budget = _span([method.budget for method in methods], "evaluation")
    each = "Each made" if len(problems) == 1 else "On each problem, each made"
    yield f"{each} {runs} of up to {budget}, from seed {methods[0].seed if seed is None else seed}."
    if any(method.searched for method in methods):
        yield (
            "A population that was searched for had the least expected running time among those that solved 98 of "
            "100 separate runs, or else the most successes. Such an algorithm lost only if it still did so when its "
            f"rival's evaluations counted {HANDICAP:g} times."
        )


def design_of(measures: set[Measure], on_repeats: set[bool]) -> Iterator[str]:
    if measures & {Measure.REGRET, Measure.GAP}:
        yield (
            "A run's score was its best value, scaled from the optimum (or a bound, or the best value found) at 0 to "
            "a random string at 1."
        )
    if Measure.VALUE in measures:
        yield f"{'Where no optimum was known, a' if len(measures) > 1 else 'A'} run's score was its best value."
    if Measure.TIME in measures:
        yield (
            "A run's score was its rank among the pair's runs, by the evaluations to the target and then by any best "
            "value. Expected running time (ERT) is all evaluations over all successes, so unsolved runs count."
        )
    if Measure.VALUE_THEN_TIME in measures:
        yield "Where there was no target, runs were ranked by their best value, and then by the evaluations to it."
    designs = {False: "flipping signs by instance", True: "shuffling the runs' labels within each instance"}
    design = " or ".join(designs[each] for each in sorted(on_repeats))
    yield (
        f"Each pair's mean scores were compared by a two-sided permutation test, {design}, "
        "with Holm's correction over all pairs at 5%. Intervals are 95%."
    )


def tests(problems: list[Findings]) -> Iterator[str]:
    if settled := problems[0].settled:
        yield (
            f"{settled[0].unit.capitalize()}s were added until a betting confidence sequence settled each "
            "pair's win rate, with Bonferroni's correction over the pairs."
        )
    elif any(each.verdict.pairs for each in problems):
        yield from design_of({e.verdict.measure for e in problems}, {e.description.these_instances for e in problems})
    else:
        yield "Intervals are 95%."


def methods(report: "Report") -> str:
    problems = report.conclusion.problems
    sentences = [*(_runs(problems, report.seed) if problems else ()), *report.conclusion.methods()]
    sentences.append(f"The software was gpu-walsh {version('gpu-walsh')}.")
    return " ".join([*sentences, f"To repeat it: {report.command}"] if report.command else sentences)
