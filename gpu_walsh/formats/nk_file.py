"""NK files, as the DSMGA-II authors write them."""

import numpy as np

from gpu_walsh.errors import InputError
from gpu_walsh.formats.text import Lines
from gpu_walsh.genomes import MAX_BITS
from gpu_walsh.problems.arrays import MAX_ORDER, PoolArrays
from gpu_walsh.problems.nk import nk_pool, table_count

_AGREEMENT = 1e-6  # The files round every number to nine places.


def read_nk(lines: Lines) -> PoolArrays:
    """`BITS K STEP`, the tables, the maximum, and the permutation. Anything after that is a note."""
    tokens = (token for row in lines if row[0][0] != "#" for token in row)

    def take(what: str) -> tuple[str, str]:
        token = next(tokens, None)
        if token is None:
            raise lines.fault(f"the file ends before {what}. It may be cut off")
        return token, what

    bits = lines.integer(*take("the number of bits"), 1, MAX_BITS)
    k = lines.integer(*take("k"), 0, MAX_ORDER - 1)
    step = lines.integer(*take("the step"), 1, MAX_BITS)
    try:
        count = table_count(bits, k, step)
    except InputError as error:
        raise lines.fault(str(error)) from None
    tables = np.fromiter((lines.real(*take("a table value")) for _ in range(count << k + 1)), float)
    stated = lines.real(*take("the maximum"))
    layout = [lines.integer(*take("an entry of the permutation"), 0, bits - 1) for _ in range(bits)]
    if len(set(layout)) < bits:
        raise lines.fault(f"the permutation must hold each of 0 to {bits - 1} once")
    pool = nk_pool(tables.reshape(1, count, -1), np.array([layout]), step)
    # A maximum that the tables contradict is kept, labelled as stated. A run that beats it is reported.
    return pool if abs(pool.given[0] - stated) <= _AGREEMENT else pool.with_optimum(stated)
