"""A race's winner against the defaults."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_walsh.algorithms.conventions import parameter_text
from gpu_walsh.analysis.findings import Findings, examine
from gpu_walsh.analysis.tuning import DEFAULT, TUNED, Race
from gpu_walsh.data.arena import Json
from gpu_walsh.formats.atomic import writing
from gpu_walsh.options import Questions
from gpu_walsh.reports import description, opening, verdict_tables
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph
from gpu_walsh.reports.standings import Standings
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.words import p_clause, plural
from gpu_walsh.stats import Estimate

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks


@dataclass(frozen=True)
class _Scores:
    measure: str
    held_out: Estimate | None
    default: Estimate | None


@dataclass(frozen=True)
class TuningConclusion(Conclusion):
    race: Race

    has_own_verdict = True

    @staticmethod
    def of(held_out: Findings, race: Race) -> Conclusion:
        return TuningConclusion([examine(held_out.dataset, Questions(efforts=True), held_out.method)], race)

    @property
    def _name(self) -> str:
        """That of the winner's config."""
        return re.sub(r"\W", "_", self.race.algorithm, flags=re.ASCII)[:80] + "_tuned"

    def _setting(self, values: dict[str, Json]) -> str:
        kind = str(self.race.config["_target_"]).rpartition(".")[2]
        return " ".join(f"{key}={parameter_text(kind, key, value)}" for key, value in values.items())

    def _opening(self, own: Standings) -> str:
        race, problem, match = self.race, own.problem, own.verdict.against(TUNED)[DEFAULT]
        if race.parameters == race.default_parameters:
            kept = self._setting(race.parameters)
            raced = f"Of {race.settings} settings of {race.algorithm}"
            return f"{raced}, a race by mean regret after {own.moment} kept the defaults ({kept})."
        unseen = plural(problem.algorithms[0].runs, "fresh run")
        if race.new_instances and problem.distinct_functions > 1:
            unseen = plural(problem.instances, "unseen instance")
        claim = {TUNED: "beats", DEFAULT: "loses to", None: "cannot be told from"}[match.better]
        ours = replace(own, verdict=replace(own.verdict, leader=TUNED, behind=[DEFAULT] * (match.better == TUNED)))
        winner = f"{race.algorithm} with {self._setting(race.parameters)}"
        first = f"{winner} {claim} the default ({p_clause(match.adjusted_p_value)})."
        where = opening.setting(own, f"on {unseen}")
        sentences = [opening.disagreement(ours), opening.figures(ours, [DEFAULT]), opening.effect(ours, match)]
        return opening.within_limit(lambda _: f"{where}, {first}", sentences)

    def headline(self) -> Iterator[Element]:
        own, race = Standings.of(self.problems[0]), self.race
        yield Paragraph(self._opening(own), "verdict")
        yield from description.warnings(own.problem)
        if race.parameters != race.default_parameters:
            yield from verdict_tables.table(own)
            yield Paragraph(
                f"It won a race of {race.settings}. The default has {self._setting(race.default_parameters)}. "
                f"To use the winner: --config-dir FOLDER/tuned algorithms=[{self._name}]",
                "answer",
            )
            yield from verdict_tables.cautions(own)

    def lists(self) -> dict[str, list[Json]]:
        own = Standings.of(self.problems[0])
        if own.shows_efforts and all(2 * each.solved > each.runs for each in own.efforts.values()):
            is_mean = all(each.mean for each in own.efforts.values())
            scores = _Scores("mean evaluations" if is_mean else "ERT", own.efforts[TUNED].ert, own.efforts[DEFAULT].ert)
        else:
            scores = _Scores(str(own.value_measure), own.mean(TUNED), own.mean(DEFAULT))
        return {"tuning": [entry(self.race) | entry(scores) | entry(own.verdict.against(TUNED)[DEFAULT])]}

    def methods(self) -> Iterator[str]:
        yield f"The tuned setting won a race of {self.race.settings} by successive halving."
        yield from super().methods()

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        yield studies.parameters(self.race)

    def write_files(self, folder: Path) -> None:
        import yaml

        with writing(folder / "tuned" / "algorithms" / f"{self._name}.yaml") as file:
            yaml.safe_dump({self._name: self.race.config}, file, sort_keys=False)
