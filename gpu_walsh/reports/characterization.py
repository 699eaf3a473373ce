"""The report on the first paper's experiment."""

from collections.abc import Iterator

from gpu_walsh.experiments.summary import Entry, Summary
from gpu_walsh.reports.blocks import Block, Paragraph, Table
from gpu_walsh.reports.words import (
    NOTHING,
    listing,
    p_text,
    plural,
    rows_for,
    unit_for,
    verb,
    with_interval,
    with_margin,
)
from gpu_walsh.stats.characterization import FIRST_SAMPLES, SAMPLE_SIZE

CONTROL = "random"


class _Verdict:
    """The paired comparisons at the last checkpoint."""

    def __init__(self, summary: Summary) -> None:
        last = max(entry["generations"] for entry in summary["regret"])
        self.ranked = sorted(rows_for(summary, "regret", generations=last), key=lambda entry: entry["regret"])
        self.names = [entry["algorithm"] for entry in self.ranked]
        self._pairs = {(pair["a"], pair["b"]): pair for pair in rows_for(summary, "regret_pairs", generations=last)}

    def pair(self, a: str, b: str) -> Entry:
        """With the difference as a − b."""
        if (a, b) in self._pairs:
            return self._pairs[a, b]
        pair = self._pairs[b, a]
        ends = [None if end is None else -end for end in reversed(pair["difference_interval"])]
        return pair | {"difference": -pair["difference"], "difference_interval": ends}

    def opening(self, functions: int) -> str:
        best, *others = self.names
        when = f"After {plural(self.ranked[0]['generations'], 'generation')} on {plural(functions, 'function')}"
        regret = with_margin(self.ranked[0], "regret", ".4f")
        if not others:
            return f"{when}, {best} has a mean regret of {regret}."
        worse = [name for name in others if self.pair(name, best)["better"]]
        tied = [name for name in others if name not in worse]
        if not worse:
            return f"{when}, the data cannot tell {listing(self.names)} apart. The lowest mean regret is {regret}."
        lead = f"{best} has the lowest mean regret, {regret}, but cannot be told from {listing(tied, 'or')}"
        lead = lead if tied else f"{best} is best, with a mean regret of {regret}"
        return (
            f"{when}, {lead}. Next is {worse[0]}, "
            f"behind by {with_margin(self.pair(worse[0], best), 'difference', '.4f')}."
        )

    def against_control(self) -> str:
        others = [name for name in self.names if name != CONTROL]
        if CONTROL not in self.names or not others:
            return f"Add {CONTROL} to algorithms to see how they stand against random search." * bool(others)
        better = [name for name in others if self.pair(name, CONTROL)["better"] == name]
        worse = [name for name in others if self.pair(name, CONTROL)["better"] == CONTROL]
        tied = [name for name in others if name not in better + worse]
        parts = [f"{verb(better)} better than random search" if better else "No algorithm beats random search"]
        parts += [f"{listing(tied)} cannot be told from it"] if tied else []
        parts += [f"{verb(worse)} worse"] if worse else []
        return "; ".join(parts) + "."

    def table(self) -> Table:
        rivals = (
            list(dict.fromkeys([self.names[0], *[CONTROL] * (CONTROL in self.names)])) if len(self.names) > 1 else []
        )
        rows = []
        for entry in self.ranked:
            row = [entry["algorithm"], with_margin(entry, "regret", ".4f")]
            for rival in rivals:
                pair = None if rival == entry["algorithm"] else self.pair(entry["algorithm"], rival)
                row += [with_margin(pair, "difference", "+.4f"), p_text(pair["adjusted_p_value"])] if pair else ["", ""]
            rows.append(row)
        header = ["Algorithm", "Regret", *(each for rival in rivals for each in (f"Minus {rival}", "p"))]
        return Table("Mean regret: 0 is the optimum, 1 is a random string", header, rows)


def _paper_table(entries: list[Entry], unit: float, divided: str) -> Table:
    rows = [
        [
            entry["algorithm"],
            with_margin(entry, "mean", ".2f", unit),
            with_interval(entry, "sigma_of_means", ".2f", unit),
            with_interval(entry, "worst_case", ".1f", unit),
            NOTHING if entry["relative"] is None else f"{entry['relative']:.2f}",
            f"{entry['samples']}{'*' * (not entry['normal'])}",
            str(entry["functions"]),
        ]
        for entry in entries
    ]
    header = ["Algorithm", "μ", "σ of means", "Worst case", "Rel.", "Means", "Funcs"]
    return Table(f"The paper's procedure, {plural(entries[0]['generations'], 'generation')}{divided}", header, rows)


def verdict(summary: Summary) -> Iterator[Block]:
    result = _Verdict(summary)
    yield Paragraph(
        f"{result.opening(summary['problems'][0]['instances'])} {result.against_control()}".strip(), "verdict"
    )


def details(summary: Summary) -> Iterator[Block]:
    result, entries = _Verdict(summary), summary["characterization"]
    yield result.table()
    yield Paragraph(
        "Intervals are 95%. Differences are paired over all functions, and p has Holm's correction.", "note"
    )
    unit, divided = unit_for([entry["mean"] for entry in entries])
    for generations in sorted({entry["generations"] for entry in entries}):
        own = sorted(
            rows_for(summary, "characterization", generations=generations),
            key=lambda e: result.names.index(e["algorithm"]),
        )
        yield _paper_table(own, unit, divided)
    sign = "−" if summary["problems"][0]["direction"] == "maximize" else "+"
    notes = [
        f"Worst case is μ {sign} 24·σ of means, a Chebyshev bound, and Rel. is its ratio to the lowest.",
        "Its intervals are wide, so do not read an order into it.",
    ]
    if any(entry["relative"] is None for entry in entries):
        notes.append(
            "Rel. is left out where the bounds are negative, near zero or maximised: a ratio would mean nothing."
        )
    if any(not entry["normal"] for entry in entries):
        needs = (
            f": the test needs {FIRST_SAMPLES * SAMPLE_SIZE:,} functions"
            if entries[0]["samples"] < FIRST_SAMPLES
            else ""
        )
        notes.append(f"* Normality was not reached{needs}.")
    yield Paragraph(" ".join(notes), "note")
    yield Table(
        f"All functions, {plural(generations, 'generation')}{divided}",
        ["Algorithm", "Mean best", "Reached on 93.75% of functions"],
        [
            [e["algorithm"], with_margin(e, "overall_mean", ".2f", unit), with_interval(e, "quantile", ".2f", unit)]
            for e in own
        ],
    )
