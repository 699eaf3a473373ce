"""The report on the three use cases, for one problem."""

from collections import Counter
from collections.abc import Iterator

from gpu_walsh.experiments.summary import Entry, Summary
from gpu_walsh.reports.blocks import Block, Paragraph, Table
from gpu_walsh.reports.words import NOTHING, listing, p_clause, p_text, plural, rows_for, short, with_interval

_MOST_DISAGREEMENTS = 5


def _score(pair: Entry, first: str) -> str:
    wins, losses = (pair["wins"], pair["losses"])[:: 1 if first == pair["a"] else -1]
    return f"first on {plural(wins, 'instance')} against {losses:,}, {p_clause(pair['adjusted_p_value'])}"


def _win_verdict(pairs: list[Entry], instances: int) -> str:
    if not any(pair["wins"] + pair["losses"] + pair["ties"] for pair in pairs):
        shared = any(pair["undecided"] for pair in pairs)
        return "Cannot tell which is faster: " + (
            "no instance is decided. Raise the budget, or set an easier target."
            if shared
            else "the algorithms share no instance."
        )
    if instances == 1:
        return "One instance cannot tell which algorithm is faster in general."
    lead = Counter(dict.fromkeys(sorted({pair[side] for pair in pairs for side in "ab"}), 0.0))
    for pair in pairs:
        edge = (pair["wins"] - pair["losses"]) / instances
        lead.update({pair["a"]: edge + (pair["winner"] == pair["a"]), pair["b"]: -edge + (pair["winner"] == pair["b"])})
    best, *others = (name for name, _ in lead.most_common())
    against = {other: next(pair for pair in pairs if {pair["a"], pair["b"]} == {best, other}) for other in others}
    beaten = [other for other in others if against[other]["winner"] == best]
    tied = [other for other in others if against[other]["winner"] is None]
    sentences = []
    if beaten:
        versus = f"against {beaten[0]}, " * (len(beaten) > 1)
        sentences.append(
            f"{best} is clearly faster than {listing(beaten)} ({versus}{_score(against[beaten[0]], best)})."
        )
    if tied:
        pair = against[tied[0]]
        versus = f"against {tied[0]}, " * (len(tied) > 1)
        sentences.append(
            f"{best} is indistinguishable from {listing(tied)}: "
            f"the data cannot tell which is faster ({versus}{_score(pair, best)})."
        )
        if pair["instances_needed"]:
            rate = max(pair["rate"], 1 - pair["rate"], 0.55)
            sentences.append(f"About {pair['instances_needed']:,} instances would show a win rate of {rate:.0%}.")
    if losses := [other for other in others if against[other]["winner"] == other]:
        sentences.append(f"There is no one best: {best} loses to {listing(losses)}.")
    return " ".join(sentences)


def _give_up_verdict(entries: list[Entry]) -> str:
    advised = [entry for entry in entries if entry["advised_threshold"]]
    rest = [entry["algorithm"] for entry in entries if entry["threshold"] and not entry["advised_threshold"]]
    sentences = [
        f"With {e['algorithm']}, give up on an instance after {e['advised_threshold']:,.0f} evaluations: "
        f"it solves {short(e['gain'])} times as many."
        for e in advised
    ]
    if len(advised) > 2:
        sentences = [
            f"Giving up early pays for {listing([entry['algorithm'] for entry in advised])}: see the thresholds below."
        ]
    return " ".join(sentences + [f"With {listing(rest, 'or')}, do not give up: the data show no gain."] * bool(rest))


def verdict(summary: Summary, problem: Entry) -> Iterator[Block]:
    def own(name: str) -> list[Entry]:
        return rows_for(summary, name, problem=problem["problem"])

    if own("win_rate"):
        opening = _win_verdict(own("win_rate"), problem["instances"])
    else:
        (only,) = own("effort")
        opening = f"{only['algorithm']} solved {only['solved']:,} of {plural(only['runs'], 'run')}."
    on_one = [
        f"{e['better']} than {e['b'] if e['better'] == e['a'] else e['a']}" for e in own("one_instance") if e["better"]
    ]
    opening += f" On this instance, the runs show these to be faster: {'; '.join(on_one)}." * bool(on_one)
    yield Paragraph(f"{opening} {_give_up_verdict(own('give_up'))}".strip(), "verdict")
    disagreements = sorted(own("disagreements"), key=lambda entry: not entry["beyond_noise"])
    for entry in disagreements[:_MOST_DISAGREEMENTS]:
        yield Paragraph(
            f"The {entry['usual_figure']} and the {entry['use_case']} disagree: "
            f"the first favours {entry['usual_figure_prefers']}, "
            f"the second {entry['use_case_prefers']}" + ("." if entry["beyond_noise"] else " (within noise).")
        )
    if len(disagreements) > _MOST_DISAGREEMENTS:
        yield Paragraph(f"summary.json lists all {len(disagreements):,} such disagreements.", "note")


def _usual(entries: list[Entry]) -> Iterator[Block]:
    rows = [
        [e["algorithm"], with_interval(e, "success_rate", ".1%"), with_interval(e, "ert"), with_interval(e, "median")]
        for e in entries
    ]
    yield Table("Evaluations to the target", ["Algorithm", "Solved", "ERT", "Median"], rows)
    if rows := [[e["algorithm"], with_interval(e, "mean"), short(e["deviation"])] for e in entries if e["mean"]]:
        yield Table("Where every run succeeded", ["Algorithm", "Mean", "Deviation"], rows)
    yield Paragraph(
        "Intervals are 95%; ? is an end that the data do not bound. ERT is all evaluations over all successes. "
        "A median needs half the runs solved, and a mean all of them.",
        "note",
    )


def _wins(pairs: list[Entry], on_one: list[Entry]) -> Iterator[Block]:
    if on_one:
        rows = [[e["a"], e["b"], f"{e['share']:.0%}", p_text(e["adjusted_p_value"])] for e in on_one]
        yield Table("Win rate over pairs of runs, on this one instance", ["A", "B", "A first", "p"], rows, names=2)
    elif pairs:
        rows = [
            [
                e["a"],
                e["b"],
                *(str(e[key]) for key in ("wins", "losses", "ties", "undecided")),
                with_interval(e, "rate", ".0%"),
                p_text(e["adjusted_p_value"]),
            ]
            for e in pairs
        ]
        yield Table(
            "Win rate: instances that A solves first",
            ["A", "B", "Won", "Lost", "Tied", "Open", "Rate", "p"],
            rows,
            names=2,
        )
        yield Paragraph(
            "Open instances are undecided: no run surely finished first. p is a sign test with Holm's correction.",
            "note",
        )


def _at_threshold(entry: Entry) -> str:
    return f"{short(entry['threshold'])}: {short(entry['expected_solved'])}"


def _give_up(entries: list[Entry]) -> Iterator[Block]:
    def advice(entry: Entry) -> str:
        return (
            f"at {short(entry['advised_threshold'])}"
            if entry["advised_threshold"]
            else "do not give up"
            if entry["threshold"]
            else "none solved"
        )

    def fitted(entry: Entry, law: str) -> str:
        fit = next((fit for fit in entry["fits"] if fit["law"] == law), None)
        return NOTHING if fit is None else _at_threshold(fit) if fit["plausible"] else "poor fit"

    yield Table(
        f"Give-up threshold: instances solved per {short(entries[0]['total_budget'])} evaluations",
        ["Algorithm", "Advice", "Held out", "Never giving up"],
        [
            [e["algorithm"], advice(e), with_interval(e, "held_out_solved"), with_interval(e, "never_giving_up")]
            for e in entries
        ],
        names=2,
    )
    rows = [
        [e["algorithm"], _at_threshold(e), short(e["resimulated_solved"]), fitted(e, "lognormal"), fitted(e, "weibull")]
        for e in entries
        if e["threshold"]
    ]
    if rows:
        yield Table(
            "The paper's estimates (θ*: solved)",
            ["Algorithm", "Kaplan–Meier", "Re-simulated", "Log-normal", "Weibull"],
            rows,
        )
        yield Paragraph(
            "These choose and score θ* on the same runs, which flatters it. Trust the held-out figure.", "note"
        )


def _deadlines(entries: list[Entry], pairs: list[Entry]) -> Iterator[Block]:
    if not entries:
        return
    requirements = {entry["requirement"]: entry for entry in entries}
    title, header = (
        "Deadline and baseline: chance of meeting each requirement",
        [name.capitalize() for name in requirements],
    )
    if user := requirements.get("user"):
        goal = "the target" if user["baseline"] is None else f"{user['baseline']:g}"
        title, header = (f"Deadline and baseline: {goal} within {user['deadline']:,.0f} evaluations", ["Chance"])
    rows = [
        [
            name,
            *(
                "past the data" if e["probability"] is None else with_interval(e, "probability", ".1%")
                for e in entries
                if e["algorithm"] == name
            ),
        ]
        for name in dict.fromkeys(entry["algorithm"] for entry in entries)
    ]
    yield Table(title, ["Algorithm", *header], rows)
    notes = (
        []
        if user
        else [
            "Each instance has its own. Median deadlines: "
            f"{', '.join(short(e['deadline']) for e in requirements.values())}."
        ]
    )
    for name in requirements if len(rows) == 2 else ():
        notes += [
            f"{name.capitalize()}: {p['better'] + ' is better' if p['better'] else 'cannot tell'}."
            for p in pairs
            if p["requirement"] == name
        ]
    if notes:
        yield Paragraph(" ".join(notes), "note")


def details(summary: Summary, problem: Entry) -> Iterator[Block]:
    def own(name: str) -> list[Entry]:
        return rows_for(summary, name, problem=problem["problem"])

    yield from _usual(own("effort"))
    yield from _wins(own("win_rate"), own("one_instance"))
    yield from _give_up(own("give_up"))
    yield from _deadlines(own("deadline"), own("deadline_pairs"))
    for entry in own("skipped"):
        yield Paragraph(f"Skipped {entry['use_case']}: {entry['reason']}.", "note")
