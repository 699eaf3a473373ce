"""How each algorithm's cost grows with the size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.scaling import Scaling, fit_scaling
from gpu_walsh.analysis.verdicts import Standing
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import answers, description
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.words import NOTHING, listing, with_interval

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks

_COLUMNS = 3  # Algorithms in one table.


def _at_size(own: Scaling, bits: int) -> str:
    point = next((each for each in own.sizes if each.bits == bits), None)
    if not point:
        return NOTHING
    if not point.ert:
        return "none solved"
    return with_interval(point.ert) + (f" {point.solved}/{point.runs}" if point.solved < point.runs else "")


def _growth(own: Scaling, sizes: list[int]) -> str:
    roughly = "roughly " if own.power_law_fits is False else ""
    ends = own.sizes[0].bits, own.sizes[-1].bits
    span = "" if ends == (sizes[0], sizes[-1]) else f" (run from {ends[0]:,} to {ends[1]:,} only)"
    return f"{roughly}n^{with_interval(own.exponent, '.2f')} for {own.algorithm}{span}"


@dataclass(frozen=True)
class ScalingConclusion(Conclusion):
    scaling: list[Scaling]

    has_own_verdict = True

    @staticmethod
    def of(problems: list[Findings]) -> Conclusion:
        ascending = sorted(problems, key=lambda each: each.dataset.instances.bits[0])
        return ScalingConclusion(ascending, fit_scaling(ascending))

    def _warnings(self) -> Iterator[Element]:
        fitted = [each for each in self.scaling if each.exponent]
        if curved := [each.algorithm for each in fitted if each.power_law_fits is False]:
            yield Paragraph(f"A power law does not fit {listing(curved)}: do not extrapolate.", "warning")
        if failing := [each.algorithm for each in self.scaling if not each.exponent and len(each.sizes) > 1]:
            cause = "too few runs succeeded at some size. Raise the budget"
            yield Paragraph(f"No exponent for {listing(failing)}: {cause}.", "warning")
        if single := [each.algorithm for each in self.scaling if len(each.sizes) == 1]:
            yield Paragraph(f"No exponent for {listing(single)}: only one size was run.", "warning")
        if any(len(each.sizes) == 2 for each in self.scaling):
            yield Paragraph("Two sizes cannot show whether a power law fits.", "answer")

    def verdict(self) -> Iterator[Element]:
        sizes, largest = sorted({point.bits for each in self.scaling for point in each.sizes}), self.problems[-1]
        growths = [_growth(each, sizes) for each in self.scaling if each.exponent]
        claim = f"grow as {listing(growths)}" if growths else "cannot be fitted, since too few runs got there"
        yield Paragraph(
            f"From n = {sizes[0]:,} to {sizes[-1]:,} bits, the evaluations to the target {claim}.", "verdict"
        )
        yield from self._warnings()
        if largest.comparison and (standing := Standing.of(largest.comparison.cheap)):
            answer = answers.answer(standing, answers.CHEAP, largest.description.instances)
            yield Paragraph(f"At {sizes[-1]:,} bits: {answer}", "answer")
        for first in range(0, len(self.scaling), _COLUMNS):
            own = self.scaling[first : first + _COLUMNS]
            rows = [[f"{bits:,}", *(_at_size(each, bits) for each in own)] for bits in sizes]
            rows.append(["Exponent", *(with_interval(each.exponent, ".2f") for each in own)])
            yield Table("ERT at each size", ["Bits", *(each.algorithm for each in own)], rows)
        yield Paragraph(
            "Intervals are 95%. ERT counts the evaluations of unsolved runs too. A fraction is the runs solved.", "note"
        )
        yield from description.parameters([each.method for each in self.problems])

    def lists(self) -> dict[str, list[Json]]:
        return {"scaling": [entry(each) for each in self.scaling]}

    def methods(self) -> Iterator[str]:
        yield (
            "Each exponent is the weighted least-squares slope of log expected running time (all evaluations over all "
            "successes) against log size, with a 95% interval and a chi-squared test of fit at 1%."
        )

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        yield studies.scaling(self.scaling, looks)
