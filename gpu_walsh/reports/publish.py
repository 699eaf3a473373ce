"""Writes an analysis into a folder: the summary, the report, the figures and the exports."""

from collections.abc import Collection
from pathlib import Path

from gpu_walsh.experiments.analyze import Analysis
from gpu_walsh.formats.atomic import write_json, writing
from gpu_walsh.formats.ioh_writer import write_ioh
from gpu_walsh.formats.run_table import write_run_table
from gpu_walsh.reports.console import say, show
from gpu_walsh.reports.latex import write_latex
from gpu_walsh.reports.report import report
from gpu_walsh.reports.sweep import write_sweep_table

EXPORTS = ("csv", "ioh", "latex", "terms")


def publish(
    folder: Path,
    analysis: Analysis,
    exports: Collection[str],
    figures: bool,
    from_input: bool = False,
    quiet: bool = False,
) -> None:
    summary, studies = analysis.summary, analysis.studies
    blocks = list(report(summary, from_input))
    write_json(folder / "summary.json", summary)
    with writing(folder / "report.txt") as file:
        show(blocks, file, width=80)
    if summary["experiment"] == "sweep":
        write_sweep_table(folder / "sweep.csv", summary)
    if "csv" in exports and studies:
        write_run_table(folder / "runs.csv", studies)
    if "ioh" in exports and studies:
        if studies[0].traces:
            write_ioh(folder / "ioh", studies)
        else:
            say("Skipped export=ioh: a table has no values along the way.")
    if "latex" in exports:
        write_latex(folder / "tables.tex", blocks)
    if figures and studies:
        from gpu_walsh.reports.figures import MOST_PROBLEMS, save_figures  # Matplotlib is slow to import.

        save_figures(folder / "figures", summary)
        if len(studies) > MOST_PROBLEMS:
            say(f"Figures were drawn for the first {MOST_PROBLEMS} problems only.")
    if not quiet:  # Last, so that a reader who closes the pipe loses no file.
        show(blocks)
        say(f"Results are in {folder}")
