"""The checks that keep a kernel within its arrays, beyond the launcher's own."""

from typing import Any

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.parameters import MAX_POPULATION
from gpu_walsh.genomes import MAX_BITS, words_for

_MOST_ROWS = 8 * MAX_POPULATION


def rows_and_words(batch: Batch, genomes: Array, bits: int | None = None) -> tuple[int, int]:
    """The shape of a genome tensor that has room for `bits` bits, by default the problem's."""
    shape: tuple[int, ...] = getattr(genomes, "shape", ())
    words = words_for(bit_count(batch, bits))
    if len(shape) != 3 or shape[0] != batch.runs or not 0 < shape[1] <= _MOST_ROWS or shape[2] < words:
        found = f"{genomes.dtype}{list(shape)}" if shape else f"a {type(genomes).__name__}"
        raise TensorError(
            f"genomes must be uint64[runs, rows, words] = [{batch.runs}, 1 or more, {words}], not {found}."
        )
    return shape[1], shape[2]


def _integer(what: str, value: Any, least: int, most: int) -> int:
    """A 0-dimensional device array, such as counts.max(), will do."""
    whole = isinstance(value, int) or (getattr(value, "ndim", 1) == 0 and value.dtype.kind in "iu")
    if not (whole and least <= int(value) <= most):
        raise TensorError(f"{what} must be an int from {least} to {most:,}, not {value!r}.")
    return int(value)


def row_count(count: int, most: int = _MOST_ROWS, least: int = 1) -> int:
    return _integer("a number of rows", count, least, most)


def bit_count(batch: Batch, bits: int | None, least: int = 1) -> int:
    return batch.bits if bits is None else _integer("a number of bits", bits, least, 2 * MAX_BITS)


def dense(batch: Batch, array: Array) -> Array:
    """Slices such as genomes[:, :5] are copied, since kernels read contiguous memory."""
    return batch.xp.ascontiguousarray(array) if batch.device.owns(array) else array


def chance(batch: Batch, probability: float | Array) -> Array:
    if not getattr(probability, "ndim", 0) and not 0 <= probability <= 1:
        raise TensorError(f"a probability must be from 0 to 1, not {probability!r}.")
    return batch.per_run(probability, float)


def plain_rows(batch: Batch, genomes: Array) -> int:
    """The rows of a tensor that has no words beyond the problem's."""
    rows, words = rows_and_words(batch, genomes)
    if words != batch.words:
        raise TensorError(f"linkage operators need genomes of {batch.words} words, not {words}.")
    return rows


def by_row(batch: Batch, value: Any, dtype: type, rows: int | None = None) -> Array:
    """A parameter given as one number, one for each run, or one for each row, as [runs, 1] or [runs, rows]."""
    given = batch.per_run(value, dtype)
    if rows and given.ndim == 2 and given.shape[1] not in (1, rows):
        raise TensorError(f"a parameter has {given.shape[1]} columns for {rows} rows.")
    return given[:, None] if given.ndim == 1 else given
