"""What the console shows: the verdict and the tables behind it, on one screen."""

from collections.abc import Iterator
from dataclasses import replace

from gpu_walsh.analysis.analysis import Analysis, Findings
from gpu_walsh.analysis.deadlines import USER
from gpu_walsh.reports import characterization, comparison, layout
from gpu_walsh.reports.blocks import Block, Paragraph
from gpu_walsh.reports.console import as_text

_MOST_LINES = 36  # The command adds up to four of its own.
_ROWS = (32, 24, 16, 12, 8, 4)


def _problem(findings: Findings) -> Iterator[Block]:
    yield from layout.verdicts(findings)
    yield from layout.described(findings)
    yield from layout.main_tables(findings)
    if (found := findings.comparison) and any(chance.requirement == USER for chance in found.deadlines.chances):
        yield from comparison.deadlines(found.deadlines, findings.description)


def _cut(block: Block, rows: int) -> Block:
    if isinstance(block, Paragraph) or len(block.rows) <= rows + 1:
        return block
    return replace(
        block, rows=[*block.rows[:rows], [f"{len(block.rows) - rows:,} more", *[""] * (len(block.header) - 1)]]
    )


def _fitted(blocks: list[Block]) -> list[Block]:
    """Later tables go, then the first one's last rows, then notes, and then the last blocks but for warnings."""

    def fits(own: list[Block]) -> bool:
        return len(own) <= _MOST_LINES and as_text(own).count("\n") < _MOST_LINES

    def role(block: Block) -> str:
        return block.role if isinstance(block, Paragraph) else "table"

    kept, tables = list(blocks), [place for place, block in enumerate(blocks) if role(block) == "table"]
    for place in reversed(tables[1:]):
        if not fits(kept):
            del kept[place]
    for rows in _ROWS:
        if fits(shorter := [_cut(block, rows) for block in kept]):
            return shorter
    kept = shorter
    kept = [block for block in kept if role(block) != "note"]
    first = next((place for place, block in enumerate(kept) if role(block) == "verdict"), 0)
    for place in reversed(range(first + 1, len(kept))):
        if role(kept[place]) != "warning" and not fits(kept):
            del kept[place]
    return kept


def brief(analysis: Analysis, read: bool) -> list[Block]:
    blocks = list(layout.opening(analysis, read))
    if analysis.suite or analysis.scaling or analysis.tuning:
        return _fitted(blocks)
    for findings in analysis.problems[:_MOST_LINES]:
        if len(analysis.problems) > 1:
            blocks.append(Paragraph(findings.study.title, "heading"))
        blocks += _problem(findings)
    his = [each for each in analysis.problems[:1] if characterization.is_his_pool(each) and not each.settled]
    return [*_fitted(blocks), *(block for each in his for block in characterization.tables(each))]
