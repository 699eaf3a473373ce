"""How each algorithm's cost grows with the size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gpu_walsh.analysis.findings import Findings
from gpu_walsh.analysis.scaling import Scaling, fit_scaling
from gpu_walsh.analysis.verdicts import Verdict
from gpu_walsh.data.arena import Json
from gpu_walsh.reports import opening, verdict_tables
from gpu_walsh.reports.conclusions.base import Conclusion
from gpu_walsh.reports.elements import Element, Paragraph, Table
from gpu_walsh.reports.standings import Standings, standing_of
from gpu_walsh.reports.summary import entry
from gpu_walsh.reports.words import NOTHING, listing, with_interval
from gpu_walsh.stats import Estimate, PowerLaw

if TYPE_CHECKING:
    from gpu_walsh.reports.figures.style import Drawing, Looks

_COLUMNS = 3  # Algorithms in one table, and in the opening.
_FAILING = "too few solved"


def _at_size(own: Scaling, bits: int) -> str:
    point = next((each for each in own.sizes if each.bits == bits), None)
    if not point:
        return NOTHING
    if not point.ert:
        return "none solved"
    return with_interval(point.ert) + (f" {point.solved}/{point.runs}" if point.solved < point.runs else "")


def _base_form(fit: PowerLaw) -> str:
    return f".{min(6, max(2, 1 - math.floor(math.log10(abs(fit.base.value - 1) or 1))))}f"


def _growth(own: Scaling, with_intervals: bool = False) -> str:
    """As a formula, or the cause of there being none."""
    if not (fit := own.fit):
        return "follows its budget" if own.follows_budget else _FAILING if len(own.sizes) > 1 else "one size only"
    exponent, base = (
        with_interval(each if with_intervals else Estimate(each.value), form).partition(" ")
        for each, form in ((fit.exponent, ".2f"), (fit.base, _base_form(fit)))
    )
    return {
        "power": f"n^{''.join(exponent)}",
        "exponential": f"{base[0]}^n {base[2]}".strip(),
        "either": f"n^{''.join(exponent)} or {base[0]}^n",
        "neither": f"no law; slope {''.join(exponent)}",
    }[fit.law]


def _clause(own: Scaling, sizes: list[int]) -> str:
    ends, name = (own.sizes[0].bits, own.sizes[-1].bits), own.algorithm
    name += f" (from {ends[0]:,} to {ends[1]:,} only)" * (ends != (sizes[0], sizes[-1]) and ends[0] < ends[1])
    if not own.fit:
        cause = "its schedule follows the budget" if own.follows_budget else _growth(own)
        return f"cannot be fitted for {name} ({cause})"
    if own.fit.law == "neither":
        return f"follows neither a power law nor an exponential for {name} (mean slope {own.fit.exponent.value:.2f})"
    if (own.fit.exponent.low or 0) <= 0:
        return f"shows no clear growth for {name}"
    return f"grows as {_growth(own, with_intervals=True)} for {name}"


@dataclass(frozen=True)
class ScalingConclusion(Conclusion):
    scaling: list[Scaling]

    has_own_verdict = True

    @staticmethod
    def of(problems: list[Findings]) -> Conclusion:
        ascending = sorted(problems, key=lambda each: each.dataset.instances.bits[0])
        return ScalingConclusion(ascending, fit_scaling(ascending))

    @property
    def _sizes(self) -> list[int]:
        return sorted({point.bits for each in self.scaling for point in each.sizes})

    @property
    def _in_order(self) -> list[Scaling]:
        """As they stand at the largest size."""
        order = self.problems[-1].verdict.order
        return sorted(self.scaling, key=lambda each: (order + [each.algorithm]).index(each.algorithm))  # noqa: RUF005

    def verdicts(self) -> list[tuple[str, Verdict]]:
        return super().verdicts()[::-1]

    def _opening(self) -> str:
        sizes, largest = self._sizes, Standings.of(self.problems[-1])
        where = opening.setting(largest, f"at {sizes[-1]:,} bits")

        def both(most: int) -> str:
            shown = self._in_order[: _COLUMNS if most >= _COLUMNS >= len(self.scaling) else 1]
            clauses = "; it ".join(_clause(each, sizes) for each in shown).replace("; it grows as", ", and as")
            text = f"From n = {sizes[0]:,} to {sizes[-1]:,} bits, the ERT {clauses}."
            if any(each.fit and each.fit.law == "either" and (each.fit.exponent.low or 0) > 0 for each in shown):
                text += " These sizes cannot tell a power law from an exponential."
            return f"{text} {where}, {opening.claim(largest.verdict, most, largest.name)}." if largest.matches else text

        return opening.within_limit(both, [])

    def headline(self) -> Iterator[Element]:
        yield Paragraph(self._opening(), "verdict")
        largest, bits = self.problems[-1].verdict, self._sizes[-1]
        rows = [
            [
                each.algorithm,
                standing_of(largest, each.algorithm) if each.algorithm in largest.order else "",
                _growth(each, with_intervals=True),
                _at_size(each, bits),
            ]
            for each in self._in_order
        ]
        header = ["Algorithm", "Verdict", "Growth", f"ERT at {bits:,}"]
        if len(largest.order) == 1:
            header, *rows = ([row[0], *row[2:]] for row in (header, *rows))
        yield Table("Growth of the evaluations to the target", header, rows, len(header) - 1)
        yield Paragraph(
            f"The verdict is at {bits:,} bits. ERT is all evaluations over all successes, and a fraction is the runs "
            "solved. Intervals are 95%.",
            "note",
        )
        if either := [each.algorithm for each in self.scaling if each.fit and each.fit.law == "either"]:
            yield Paragraph(f"To tell the two laws apart for {listing(either)}, add runs or larger sizes.", "answer")
        if failing := [each.algorithm for each in self.scaling if _growth(each) == _FAILING]:
            yield Paragraph(f"For a fit of {listing(failing)}, add runs or raise the budget.", "answer")
        yield from verdict_tables.cautions(Standings.of(self.problems[-1]))

    def leading(self) -> Iterator[Element]:
        for first in range(0, len(self.scaling), _COLUMNS):
            own = self._in_order[first : first + _COLUMNS]
            rows = [[f"{bits:,}", *(_at_size(each, bits) for each in own)] for bits in self._sizes]
            yield Table("ERT at each size", ["Bits", *(each.algorithm for each in own)], rows)

    def sections(self) -> Iterator[tuple[str, Iterable[Element]]]:
        yield "Each size", self.leading()

    def lists(self) -> dict[str, list[Json]]:
        none = dict.fromkeys(("exponent", "exponent_interval", "factor", "fits", "base", "base_interval"))
        found = [entry(each) | (entry(each.fit) if each.fit else none | {"law": None}) for each in self.scaling]
        return {"scaling": [{"power_law_fits" if k == "fits" else k: v for k, v in each.items()} for each in found]}

    def methods(self) -> Iterator[str]:
        yield (
            "A power law and an exponential were each fitted to the logarithm of the expected running time by "
            "weighted least squares. One was preferred where its chi-squared was lower by 4, and both were rejected "
            "where neither passed a test of fit at 1%."
        )
        yield from super().methods()

    def drawings(self, looks: "Looks") -> Iterator["Drawing"]:
        from gpu_walsh.reports.figures import studies

        yield studies.scaling(self.scaling, looks)
