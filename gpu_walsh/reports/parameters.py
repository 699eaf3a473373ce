"""The algorithms' settings, in words."""

from collections.abc import Iterator, Sequence

from gpu_walsh.algorithms.conventions import counts_copies, parameter_text
from gpu_walsh.analysis.method import Method
from gpu_walsh.reports.elements import Paragraph
from gpu_walsh.reports.words import listing

_MOST_VALUES = 12


def settings(methods: Sequence[Method | None]) -> list[str]:
    """One for each algorithm. Where experiments differ in a parameter, its values are listed in their order."""
    values: dict[str, dict[str, list[str]]] = {}
    searched = {label for method in methods if method for label in method.searched}
    for own in (own for method in methods if method for own in method.algorithms):
        listed = values.setdefault(own.algorithm, {})
        for key, value in own.parameters.items():
            listed.setdefault(key, []).append(parameter_text(own.built_in, key, value))

    def shown(label: str, key: str) -> str:
        own = values[label][key]
        listed = own if label in searched and len(set(own)) > 1 else list(dict.fromkeys(own))
        more = ",…" if len(listed) > _MOST_VALUES else ""
        found = " (searched for)" if key == "population" and label in searched else ""
        return f"{key}={', '.join(listed[:_MOST_VALUES])}{more}{found}"

    return [" ".join([label, *(shown(label, key) for key in values[label])]) for label in sorted(values)]


def parameters(methods: Sequence[Method | None]) -> Iterator[Paragraph]:
    if texts := [text for text in settings(methods) if "=" in text]:
        yield Paragraph(f"Parameters: {'; '.join(texts)}.", "note")


def counting(methods: Sequence[Method | None]) -> Iterator[Paragraph]:
    """Says so where the algorithms count evaluations differently."""
    every = [own for method in methods if method for own in method.algorithms]
    costly, free = (
        sorted({own.algorithm for own in every if counts_copies(own.built_in, own.parameters) is counts})
        for counts in (True, False)
    )
    if costly and free:
        text = f"An unchanged child costs an evaluation in {listing(costly)}, but not in {listing(free, 'or')}."
        yield Paragraph(text, "note")
