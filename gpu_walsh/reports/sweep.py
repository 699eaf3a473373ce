"""The verdict and the table that end a sweep."""

from collections.abc import Iterator

from gpu_walsh.analysis.regret import Basis
from gpu_walsh.analysis.sweep import ByRegret, Ranking, Setting, Sweep, Verdict
from gpu_walsh.reports.answers import RELIABLE, answer
from gpu_walsh.reports.description import parameters, scant_evidence, scope
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.values import SCALES
from gpu_walsh.reports.words import capitalised, listing, percent, plural, with_interval, with_margin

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


def report(sweep: Sweep) -> Iterator[Element]:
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
