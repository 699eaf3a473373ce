"""summary.json: the results as plain values. It is written, and never read back."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, get_args, get_type_hints

from gpu_walsh.analysis.fields import INLINE, INTERNAL
from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.regret import Checkpoint
from gpu_walsh.analysis.verdicts import Match
from gpu_walsh.data.arena import Json
from gpu_walsh.stats import Estimate

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report

_FORMAT = 2  # That of the summary. The records have their own.


@cache
def _kinds(holder: type) -> dict[str, tuple[object, ...]]:
    """For each field: its type, and the alternatives or marks within that."""
    hints = get_type_hints(holder, include_extras=True)
    return {field.name: (hints[field.name], *get_args(hints[field.name])) for field in fields(holder)}


def entry(result: object) -> dict[str, Json]:
    """A result's fields. An estimate becomes `name` and `name_interval`."""
    found: dict[str, Json] = {}
    holder: type = type(result)
    for name, kinds in _kinds(holder).items():
        value = vars(result)[name]
        if INTERNAL in kinds:
            continue
        if INLINE in kinds:
            found |= entry(value)
        elif Estimate in kinds:
            found |= {name: value and value.value, f"{name}_interval": value and [value.low, value.high]}
        else:
            found[name] = plain(value)
    return found


def plain(value: object) -> Json:
    if is_dataclass(value):
        return entry(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value.value if isinstance(value, Enum) else value  # type: ignore[return-value]


def _regret_pair(match: Match, checkpoint: Checkpoint) -> dict[str, Json]:
    when = {"generations": checkpoint.ranked[0].generations, "evaluations": checkpoint.ranked[0].evaluations}
    return {**when, "measure": checkpoint.measure.value, **entry(match)}


def _lists(findings: Findings) -> Iterator[tuple[str, Sequence[object]]]:
    yield "problems", [findings.description]
    if findings.method:
        yield "parameters", findings.method.algorithms
    if findings.settled:
        yield "sequential", findings.settled
    if findings.questions.checkpoints:
        yield "characterization", findings.characterization
    for checkpoint in findings.checkpoints:
        yield "regret", checkpoint.rows
        yield "regret_pairs", [_regret_pair(match, checkpoint) for match in checkpoint.matches]
    if found := findings.comparison:
        in_time = found.deadlines.duels.items()
        lists: dict[str, Sequence[object]] = {
            "effort": found.efforts,
            "success_pairs": found.reliable,
            "ert_pairs": found.cheap,
            "win_rate": found.win_rates,
            "one_instance": [{"share": duel.figure_a, **entry(duel)} for duel in found.by_run],
            "give_up": found.give_up,
            "deadline": found.deadlines.chances,
            "deadline_pairs": [{"requirement": name, **entry(duel)} for name, duels in in_time for duel in duels],
            "disagreements": found.disagreements,
            "skipped": found.skipped,
        }
        yield from lists.items()
    if found and found.surfaces:
        yield "surface", found.surfaces
        yield "convergence", found.convergence


def summary(report: "Report") -> dict[str, Json]:
    verdicts: list[Json] = [{"problem": name, **entry(each)} for name, each in report.conclusion.verdicts()]
    lists: dict[str, list[Json]] = {"verdict": verdicts, "problems": [], "skipped": []}
    for findings in report.conclusion.problems:
        for name, results in _lists(findings):
            entries = (each if isinstance(each, dict) else entry(each) for each in results)
            lists.setdefault(name, []).extend({"problem": findings.dataset.title, **each} for each in entries)
    notes = {"notes": plain(report.notes), "left_out": plain(report.left_out)}
    return {"format": _FORMAT, "experiment": str(report.experiment), **notes, **lists, **report.conclusion.lists()}
