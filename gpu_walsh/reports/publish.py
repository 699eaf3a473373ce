"""Writes a report into a folder, in place of the last one: the summary, the text, the figures and the exports."""

import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_walsh.errors import InputError, Notice
from gpu_walsh.formats.atomic import UNFINISHED, read_json, write_json, writing
from gpu_walsh.formats.ioh.writer import write_ioh
from gpu_walsh.formats.table_writer import write_run_table
from gpu_walsh.options import Execution
from gpu_walsh.reports.latex import write_latex
from gpu_walsh.reports.page import page
from gpu_walsh.store.claiming import MANIFEST, REPORT_FILES, SWEEP_MANIFEST

if TYPE_CHECKING:
    from gpu_walsh.reports.report import Report
_LEDGER = ".report.json"
"""The files that the last report wrote. No others are ever replaced or removed."""


def _write(folder: Path, report: "Report", execution: Execution) -> None:
    exports = execution.export
    write_json(folder / "summary.json", report.summary)
    with writing(folder / "report.txt") as file:
        file.write(report.text + "\n")
    report.conclusion.write_files(folder)
    if "latex" in exports:
        write_latex(folder, report.elements, list(report.conclusion.leading()), report.methods)
    for backing in report.backings.values() if "terms" in exports else ():
        backing.write_terms(folder / "terms")
    pictures, vector = [], [kind for kind in exports if kind in ("pdf", "svg")]
    if execution.draws or vector:
        from gpu_walsh.reports.figures import drawn  # Matplotlib is slow to import.

        pictures = drawn(report.conclusion, report.read, vector)
    for picture in pictures:
        for kind, content in picture.files.items():
            with writing(folder / "figures" / f"{picture.name}.{kind}", "wb") as file:
                file.write(content)
    with writing(folder / "report.html") as file:
        file.write(page(report, pictures))
    if not (datasets := report.datasets):
        return
    if "csv" in exports:
        write_run_table(folder / "runs.csv", datasets)
    if "ioh" in exports and datasets[0].traces:
        write_ioh(folder / "ioh", report.unabridged() if report.unabridged else datasets)
    elif "ioh" in exports:
        warnings.warn("Skipped export=ioh: a table has no values along the way.", Notice, stacklevel=1)


def _files_in(folder: Path, names: tuple[str, ...] = REPORT_FILES) -> set[str]:
    paths = [path for name in names for path in (folder / name, *(folder / name).rglob("*")) if path.is_file()]
    return {path.relative_to(folder).as_posix() for path in paths}


def _written_before(folder: Path) -> set[str]:
    if (folder / _LEDGER).exists():
        return _files_in(folder) & set(read_json(folder / _LEDGER))
    # Format 1 kept no list, but its folders were refused if they held any of these names.
    return _files_in(folder) if any((folder / name).exists() for name in (MANIFEST, SWEEP_MANIFEST)) else set()


def publish(folder: Path, report: "Report", execution: Execution) -> None:
    """All is written aside first, so that a failure leaves the old report whole. The old report's other files stay
    only if its numbers were the same."""
    draft = folder / f".report{UNFINISHED}"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _write(draft, report, execution)
        new, old = _files_in(draft), _written_before(folder)
        for name in sorted(name for name in new - old if (folder / name).exists()):
            raise InputError(f"{folder} already holds {name}, from something else. Move it, or name another folder.")
        unchanged = "summary.json" in old and read_json(folder / "summary.json") == report.summary
        write_json(folder / _LEDGER, sorted(new | old))
        for name in () if unchanged else old - new:
            (folder / name).unlink()
            for parent in list(Path(name).parents)[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(folder / name)
        write_json(folder / _LEDGER, sorted(new | old if unchanged else new))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
