"""Writes a report into a folder, in place of the last one: the summary, the text, the figures and the exports."""

import shutil
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_walsh.analysis.tuning import Race
from gpu_walsh.errors import InputError, Notice, suggestion
from gpu_walsh.formats.atomic import UNFINISHED, read_json, write_json, writing
from gpu_walsh.formats.ioh.writer import write_ioh
from gpu_walsh.formats.table_writer import write_run_table
from gpu_walsh.reports.contents import Contents
from gpu_walsh.reports.latex import write_latex
from gpu_walsh.reports.page import page
from gpu_walsh.reports.studies import tuned_name
from gpu_walsh.reports.summary import write_sweep_table
from gpu_walsh.store.manifest import MANIFEST, REPORT_FILES, SWEEP_MANIFEST

EXPORTS = ("csv", "ioh", "latex", "pdf", "svg", "terms")
_LEDGER = ".report.json"
"""The files that the last report wrote. No others are ever replaced or removed."""


@dataclass(frozen=True)
class Outputs:
    exports: tuple[str, ...] = ()
    figures: bool = True

    @staticmethod
    def checked(export: object, figures: object, folder: object) -> "Outputs":
        exports = tuple(map(str, export if isinstance(export, list | tuple) else [export] if export else []))
        for each in sorted(set(exports) - set(EXPORTS)):
            raise InputError(f"There is no export called {each}. {suggestion(each, EXPORTS)}")
        if exports and folder is None:
            raise InputError("export needs a folder to write to. Give folder=…, or call save on the report.")
        if figures not in (True, False, None):
            raise InputError(f"figures must be true or false, not {figures!r}.")
        return Outputs(exports, figures is not False)


def _write_config(folder: Path, race: Race) -> None:
    import yaml

    name = tuned_name(race)
    with writing(folder / "tuned" / "algorithms" / f"{name}.yaml") as file:
        yaml.safe_dump({name: race.config}, file, sort_keys=False)


def _write(folder: Path, report: Contents, outputs: Outputs) -> None:
    datasets, exports = report.datasets, outputs.exports
    write_json(folder / "summary.json", report.summary)
    with writing(folder / "report.txt") as file:
        file.write(report.text + "\n")
    if report.analysis.sweep:
        write_sweep_table(folder / "sweep.csv", report.analysis.sweep)
    if "latex" in exports:
        write_latex(folder, report.elements, report.methods)
    if report.analysis.tuning:
        _write_config(folder, report.analysis.tuning.race)
    if "terms" in exports and report.write_terms:
        report.write_terms(folder / "terms")
    pictures, vector = [], [kind for kind in exports if kind in ("pdf", "svg")]
    if outputs.figures or vector:
        from gpu_walsh.reports.figures import drawn  # Matplotlib is slow to import.

        pictures = drawn(report.analysis, report.read, vector)
    for picture in pictures:
        for kind, content in picture.files.items():
            with writing(folder / "figures" / f"{picture.name}.{kind}", "wb") as file:
                file.write(content)
    with writing(folder / "report.html") as file:
        file.write(page(report, pictures))
    if not datasets:
        return
    if "csv" in exports:
        write_run_table(folder / "runs.csv", datasets)
    if "ioh" in exports and datasets[0].traces:
        write_ioh(folder / "ioh", datasets)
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


def publish(folder: Path, report: Contents, outputs: Outputs) -> None:
    """All is written aside first, so that a failure leaves the old report whole. The old report's other files stay
    only if its numbers were the same."""
    draft = folder / f".report{UNFINISHED}"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _write(draft, report, outputs)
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
