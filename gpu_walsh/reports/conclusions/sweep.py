"""The verdict and the table that end a sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_walsh.analysis.regret import Basis
from gpu_walsh.analysis.sweep import ByRegret, Ranking, Setting, Sweep, Verdict
from gpu_walsh.data.arena import Json
from gpu_walsh.reports.answers import RELIABLE, answer
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.description import parameters, scant_evidence, scope
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.sweep_table import job_entry, write_sweep_table
from gpu_walsh.reports.values import SCALES
from gpu_walsh.reports.words import capitalised, listing, percent, plural, with_interval, with_margin

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks

_SHORT = {Verdict.TIED: "cannot tell"}
_MEASURES = {
    None: "which succeeds first",
    Basis.OPTIMUM: "mean regret",
    Basis.BOUND: "the mean gap to a bound",
    Basis.BEST_FOUND: "the mean gap to the best value found",
}


def _standing(verdicts: dict[str, Verdict | None]) -> str:
    best, tied, usually = (
        [name for name, verdict in verdicts.items() if verdict is kind]
        for kind in (Verdict.BEST, Verdict.TIED, Verdict.USUALLY_WORSE)
    )
    if not best:
        return "no setting is ahead of another, so the data cannot tell which is best"
    if len(verdicts) == 1:
        return f"{best[0]} is the only setting"
    if tied:
        return f"{best[0]} leads, but cannot be told from {listing(tied, 'or')}"
    return f"{best[0]} is usually ahead of the others" if usually else f"{best[0]} is best"


def _verdict(ranking: Ranking) -> Iterator[Element]:
    problem, settings = ranking.description, ranking.settings
    overall = _standing({each.name: each.place.verdict for each in settings})
    where = f"on {scope(problem)}, by {_MEASURES[ranking.basis]}"
    sentences = [f"With {ranking.group}, {where}: {overall}." if ranking.group else f"{capitalised(where)}: {overall}."]
    for label in dict.fromkeys(each.entrant.algorithm for each in settings if each.verdict_within_algorithm):
        own = _standing(
            {each.name: each.verdict_within_algorithm for each in settings if each.entrant.algorithm == label}
        )
        if own != overall:
            sentences.append(f"Among the settings of {label}, {own}.")
    yield Paragraph(" ".join(sentences), "verdict")
    if ranking.basis is None and not problem.target_known:
        yield Paragraph("Success is reaching the best value that any run found.", "answer")
    if (reliable := ranking.reliable) and (reliable.beats or reliable.usually_beats):
        yield Paragraph(f"Reliable: {answer(reliable, RELIABLE, problem.instances)}", "answer")
    if any(each.place.verdict is Verdict.USUALLY_WORSE for each in settings):
        yield from scant_evidence(problem)


def _row(setting: Setting) -> list[str]:
    own, place = setting.headline, setting.place
    cells = [f"{setting.group} {setting.name}".strip(), _SHORT.get(place.verdict, place.verdict.value)]
    if isinstance(own, ByRegret):
        return [*cells, str(len(setting.entrant.seeds)), with_margin(own.regret, ".4f")]
    rate = "" if place.verdict is Verdict.BEST else percent(place.win_rate_against_best)
    return [*cells, rate, with_interval(own.success_rate, ".0%"), with_interval(own.ert)]


def _rankings(sweep: Sweep) -> Iterator[Element]:
    for ranking in sweep.rankings:
        yield from _verdict(ranking)
    for basis in dict.fromkeys(ranking.basis for ranking in sweep.rankings):
        own = [ranking for ranking in sweep.rankings if ranking.basis is basis]
        reached = "Solved" if all(ranking.description.target_known for ranking in own) else "Reached"
        columns = ["Seeds", SCALES[basis][0]] if basis else ["Win rate", reached, "ERT"]
        rows = [_row(setting) for ranking in own for setting in ranking.settings]
        yield Table(
            f"Each setting against the best by {_MEASURES[basis]}", ["Setting", "Verdict", *columns], rows, names=2
        )
        note = "Seeds are pooled, intervals are 95%, and verdicts have Holm's correction for all pairs."
        yield Paragraph(
            note if basis else f"{note} The win rate is how often a setting is first against the best.", "note"
        )
    yield from parameters(sweep.methods)
    if sweep.failures:
        yield Paragraph(f"{plural(len(sweep.failures), 'failure')}:", "warning")
    for failure in sweep.failures:
        keys = " ".join(f"{key}={value}" for key, value in failure.overrides.items())
        job = f"Job {failure.job} ({keys}): " if keys else f"Job {failure.job}: "
        yield Paragraph(failure.cause if failure.job is None else job + failure.cause, "warning")
    if sweep.devices:
        yield Paragraph(f"The jobs ran on: {'; '.join(sweep.devices)}.")


@dataclass(frozen=True)
class PooledConclusion(Conclusion):
    """Several folders of one problem. That gets its full report, and their settings are listed beside it."""

    sweep: Sweep

    @property
    def labels(self) -> set[str]:
        return super().labels | {each.entrant.algorithm for ranking in self.sweep.rankings for each in ranking.settings}

    @property
    def has_failures(self) -> bool:
        return bool(self.sweep.failures)

    def lists(self) -> dict[str, list[Json]]:
        sweep = self.sweep
        return {
            "settings": [entry(setting) for ranking in sweep.rankings for setting in ranking.settings],
            "jobs": [job_entry(job) for ranking in sweep.rankings for job in ranking.jobs],
            "failures": [entry(failure) for failure in sweep.failures],
            "devices": list(sweep.devices),
        }

    def write_files(self, folder: Path) -> None:
        write_sweep_table(folder / "sweep.csv", self.sweep)


class SweepConclusion(PooledConclusion):
    """The settings are ranked, and no problem is reported on."""

    has_own_verdict = True

    def verdict(self) -> Iterator[Element]:
        return _rankings(self.sweep)

    def methods(self) -> Iterator[str]:
        yield "A sweep's seeds were pooled, and each setting was tested against the best, with Holm's correction."

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        return studies.sweep(self.sweep, looks)
