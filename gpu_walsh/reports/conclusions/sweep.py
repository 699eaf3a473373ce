"""The verdict and the table that end a sweep."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_walsh.analysis.method import Method
from gpu_walsh.analysis.sweep import Ranking, Sweep
from gpu_walsh.analysis.verdicts import Verdict
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import description, verdict_tables
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.methods import design_of
from gpu_walsh.reports.opening import MOST_WORDS, claim, opening, some, within_limit
from gpu_walsh.reports.standings import Standings
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.sweep_table import job_entry, write_sweep_table
from gpu_walsh.reports.words import listing, plural

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks


def _standings(ranking: Ranking) -> Standings:
    return Standings(ranking.verdict, ranking.description, ranking.values, ranking.value_measure, ranking.efforts)


def _tables(rankings: list[Ranking]) -> Iterator[Element]:
    """Groups with the same columns share one."""
    joined: dict[tuple[str, ...], list[Element]] = {}
    for ranking in rankings:
        table, note = verdict_tables.table(_standings(ranking), own_units=False)
        assert isinstance(table, Table)
        rows = [[f"{ranking.group} {row[0]}".strip(), *row[1:]] for row in table.rows]
        title = table.title if len(rankings) == 1 else "Each group of settings"
        first = joined.setdefault(
            tuple(table.header), [replace(table, title=title, header=["Setting", *table.header[1:]], rows=[]), note]
        )[0]
        assert isinstance(first, Table)
        first.rows.extend(rows)
    yield from (element for own in joined.values() for element in own)


def _opening_of_groups(rankings: list[Ranking]) -> str:
    measures = listing(sorted({ranking.verdict.measure for ranking in rankings}))
    start = f"The sweep has {len(rankings):,} groups that differ in more than the algorithm, so each is judged apart"
    if not (contested := [ranking for ranking in rankings if ranking.verdict.pairs]):
        return f"{start}. Each has one setting, so nothing is compared."
    whole = " ".join([f"{start}, by {measures}.", *(f"With {e.group}, {claim(e.verdict, 1)}." for e in contested)])
    if len(contested) <= 2 and len(whole.split()) <= MOST_WORDS:
        return whole
    winners = Counter(each.verdict.leader for each in contested if each.verdict.behind and not each.verdict.level)
    counts = [f"{name} in {count:,}" for name, count in winners.most_common()]
    if not counts:
        return f"{start}, by {measures}. None has an outright winner."
    rest = len(rankings) - winners.total()
    tail = f" In {rest:,} there is none." * bool(rest)
    return within_limit(lambda most: f"{start}, by {measures}. The outright winner is {some(counts, most)}.{tail}", [])


def _failures(sweep: Sweep) -> Iterator[Element]:
    """Each cause once."""
    jobs = defaultdict(list)
    for failure in sweep.failures:
        jobs[failure.cause].append(failure)
    for cause, (first, *others) in jobs.items():
        keys = " ".join(f"{key}={value}" for key, value in first.overrides.items())
        job = f"Job {first.job}" + f" ({keys})" * bool(keys) + f" and {len(others):,} more" * bool(others)
        yield Paragraph(cause if first.job is None else f"{job}: {cause}", "warning")


def _within_algorithms(ranking: Ranking) -> Iterator[Element]:
    families = defaultdict(list)
    for each in ranking.settings:
        if each.verdict_within_algorithm not in (None, "worse"):
            families[each.entrant.algorithm].append(each.name)
    for label, names in families.items():
        where = f" with {ranking.group}" if ranking.group else ""
        said = f"{names[0]} beats the others" if len(names) == 1 else f"{listing(names)} are level at the top"
        yield Paragraph(f"Among the settings of {label}{where}, {said}.", "answer")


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

    @property
    def methods_used(self) -> list[Method | None]:
        return list(self.sweep.methods)

    def verdicts(self) -> list[tuple[str, Verdict]]:
        return [(ranking.group or "sweep", ranking.verdict) for ranking in self.sweep.rankings]

    def headline(self) -> Iterator[Element]:
        rankings, failures = self.sweep.rankings, self.sweep.failures
        if len(rankings) == 1:
            yield Paragraph(opening(_standings(rankings[0])), "verdict")
        else:
            yield Paragraph(_opening_of_groups(rankings) if rankings else "No job has finished.", "verdict")
        if failures:
            yield Paragraph(f"{plural(len(failures), 'failure')}, which the verdict leaves out:", "warning")
        yield from _failures(self.sweep)
        yield from (each for ranking in rankings for each in description.warnings(ranking.description))
        yield from _tables(rankings)
        yield from (each for ranking in rankings for each in _within_algorithms(ranking))
        if len(rankings) == 1:
            yield from verdict_tables.cautions(_standings(rankings[0]))

    def sections(self) -> Iterator[tuple[str, Iterable[Element]]]:
        if len(self.sweep.rankings) > 1:
            openings = (f"{each.group}. {opening(_standings(each))}" for each in self.sweep.rankings)
            yield "Each group", map(Paragraph, openings)
        if self.sweep.devices:
            yield "The jobs", [Paragraph(f"The jobs ran on: {'; '.join(self.sweep.devices)}.")]

    def methods(self) -> Iterator[str]:
        rankings = self.sweep.rankings
        yield "Jobs that differ only in their algorithms and seeds were compared, with the seeds pooled."
        if rankings:
            yield from design_of(
                {e.verdict.measure for e in rankings}, {e.description.these_instances for e in rankings}
            )

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        return studies.sweep(self.sweep, looks)
