"""A race's winner against the defaults."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.tuning import DEFAULT, TUNED, Race, Tuning, judge_tuning
from gpu_walsh.data.arena import Json
from gpu_walsh.formats.atomic import writing
from gpu_walsh.reports import description
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.words import NOTHING, p_clause, plural, short, value_text, with_interval

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks


@dataclass(frozen=True)
class TuningConclusion(Conclusion):
    tuning: Tuning

    has_own_verdict = True

    @staticmethod
    def of(held_out: Findings, race: Race) -> Conclusion:
        return TuningConclusion([held_out], judge_tuning(race, held_out))

    @property
    def _name(self) -> str:
        """That of the winner's config."""
        return re.sub(r"\W", "_", self.tuning.race.algorithm, flags=re.ASCII)[:80] + "_tuned"

    def verdict(self) -> Iterator[Element]:
        tuning = self.tuning
        race, duel, problem = tuning.race, tuning.duel, self.problems[0].description
        setting = " ".join(f"{key}={value_text(value)}" for key, value in race.parameters.items())
        unseen = (
            f"{plural(problem.instances, 'unseen instance')}"
            if race.new_instances
            else "fresh runs of the one instance"
        )
        figures = f"{tuning.measure} {short(duel.figure_a)} against {short(duel.figure_b)}"
        claims = {TUNED: "is better than", DEFAULT: "is worse than", None: "cannot be told from"}
        claim = claims[duel.ahead].replace("is ", "is usually ") if duel.usually_better else claims[duel.ahead]
        if race.parameters == race.default_parameters:
            yield Paragraph(
                f"Of {race.settings} settings of {race.algorithm}, the race kept the defaults ({setting}).", "verdict"
            )
            return
        evidence = figures if duel.usually_better else f"{figures}, {p_clause(duel.adjusted_p_value)}"
        yield Paragraph(f"On {unseen}, {race.algorithm} with {setting} {claim} its defaults ({evidence}).", "verdict")
        yield Paragraph(
            f"It won a race of {race.settings}. To use it: --config-dir FOLDER/tuned algorithms=[{self._name}].",
            "answer",
        )
        rows = [
            [key, value_text(race.default_parameters[key]), value_text(value)] for key, value in race.parameters.items()
        ]
        rows.append(
            [
                tuning.measure.capitalize(),
                *(with_interval(each) if each else NOTHING for each in (tuning.default, tuning.held_out)),
            ]
        )
        yield Table("Defaults and winner, on runs that the race never saw", ["", "Default", "Tuned"], rows)
        yield from description.parameters([self.problems[0].method])

    def lists(self) -> dict[str, list[Json]]:
        return {"tuning": [entry(self.tuning)]}

    def methods(self) -> Iterator[str]:
        yield f"The tuned setting won a race of {self.tuning.race.settings} by successive halving."
        yield from super().methods()

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        yield studies.parameters(self.tuning.race)

    def write_files(self, folder: Path) -> None:
        import yaml

        with writing(folder / "tuned" / "algorithms" / f"{self._name}.yaml") as file:
            yaml.safe_dump({self._name: self.tuning.race.config}, file, sort_keys=False)
