"""The table and the CSV that end a sweep."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpu_walsh.experiments.summary import Entry, Summary
from gpu_walsh.experiments.sweep import BEST, TIED
from gpu_walsh.formats.atomic import writing
from gpu_walsh.formats.cells import as_text
from gpu_walsh.reports.blocks import Block, Paragraph, Table
from gpu_walsh.reports.words import listing, plural, with_interval, with_margin

_MOST_NAMED = 8


def name_of(setting: Entry) -> str:
    return " ".join(
        [setting["algorithm"], *(f"{key}={str(value)[:24]}" for key, value in setting["parameters"].items())]
    )


def _headline(setting: Entry) -> list[str]:
    if "regret" in setting:
        return [with_margin(setting, "regret", ".4f")]
    return [with_interval(setting, "success_rate", ".0%"), with_interval(setting, "ert")]


def _standing(settings: list[Entry], verdict: str) -> str:
    best = next((setting for setting in settings if setting[verdict] == BEST), None)
    if best is None:
        return "no setting is ahead of another, so the data cannot tell which is best."
    tied = [name_of(setting) for setting in settings if setting[verdict] == TIED]
    if not tied:
        return f"{name_of(best)} is {'best' if len(settings) > 1 else 'the only setting'}."
    return (
        f"{name_of(best)} leads, "
        f"but cannot be told from {listing(tied, 'or') if len(tied) <= _MOST_NAMED else f'{len(tied):,} others'}."
    )


def report(summary: Summary) -> Iterator[Block]:
    settings = summary["settings"]
    for group in dict.fromkeys(setting["group"] for setting in settings):
        own = [setting for setting in settings if setting["group"] == group]
        sentences = [f"With {group}:"] * bool(group) + [_standing(own, "verdict")]
        for label in dict.fromkeys(setting["algorithm"] for setting in own if setting["verdict_within_algorithm"]):
            family = [setting for setting in own if setting["algorithm"] == label]
            if (standing := _standing(family, "verdict_within_algorithm")) not in sentences:
                sentences.append(f"Among the settings of {label}, {standing}")
        yield Paragraph(" ".join(sentences), "verdict")
    for by_regret, columns in ((True, ["Regret"]), (False, ["Solved", "ERT"])):
        rows = [
            [
                f"{s['group']} {name_of(s)}".strip(),
                {BEST: "best", TIED: "cannot tell"}.get(s["verdict"], "worse"),
                str(len(s["seeds"])),
                *_headline(s),
            ]
            for s in settings
            if ("regret" in s) == by_regret
        ]
        if rows:
            yield Table(
                "Each setting against the best, seeds pooled", ["Setting", "Verdict", "Seeds", *columns], rows, names=2
            )
    if settings:
        yield Paragraph(
            "Intervals are 95%. Verdicts are on regret or on the win rate, "
            "paired by instance (on a single instance, they speak of it alone), with Bonferroni's correction.",
            "note",
        )
    if summary["failures"]:
        yield Paragraph(f"{plural(len(summary['failures']), 'failure')}:", "warning")
    for failure in summary["failures"]:
        keys = " ".join(f"{key}={value}" for key, value in failure["overrides"].items())
        job = "" if failure["job"] is None else f"Job {failure['job']}{f' ({keys})' * bool(keys)}: "
        yield Paragraph(job + failure["cause"], "warning")


def _cells(entry: Entry) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in entry.items():
        if key == "swept":
            row |= value
        elif key.endswith("_interval"):
            row |= dict(zip((f"{key[:-9]}_low", f"{key[:-9]}_high"), value or [None, None], strict=True))
        else:
            row[key] = value
    return row


def write_sweep_table(path: Path, summary: Summary) -> None:
    """A row for each job and algorithm, and for each failed job."""
    rows = [_cells(entry) for entry in summary["jobs"]]
    swept = {key for entry in summary["jobs"] for key in entry["swept"]}
    for failure in summary["failures"]:
        keys = {key: value for key, value in failure["overrides"].items() if key in swept or not swept}
        rows.append({"job": failure["job"], **keys, "verdict": "failed", "error": failure["cause"]})
    header = list(dict.fromkeys(key for row in rows for key in row))
    with writing(path) as file:
        lines: list[list[Any]] = [header, *([row.get(key) for key in header] for row in rows)]
        csv.writer(file, lineterminator="\n").writerows(
            [as_text(x) if isinstance(x, str) else x for x in line] for line in lines
        )
