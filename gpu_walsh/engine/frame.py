"""Lays a recording's arrays out in a run's frame, and binds its calls to them."""

import math
from collections import defaultdict

from gpu_walsh.devices.base import Array, TensorError
from gpu_walsh.devices.launch import Launch, Program, StatePart, Window, aligned
from gpu_walsh.engine.batch import Batch
from gpu_walsh.engine.recording import Recording
from gpu_walsh.tracing.nodes import Buffer
from gpu_walsh.tracing.recorder import Part

_MOST_FRAME = 2**30  # Offsets are ints.


def _bytes(buffer: Buffer) -> int:
    return math.prod(buffer.shape[1:]) * buffer.dtype.itemsize


def _layout(recording: Recording) -> tuple[dict[Buffer, int], int]:
    """Each buffer's offset, and the frame's size. One that has had its last use hands its room on to its like."""
    uses = [[each.buffer for each in call.arguments.values() if isinstance(each, Part)] for call in recording.calls]
    last_use = {buffer: number for number, buffers in enumerate(uses) for buffer in buffers}
    lasting = dict.fromkeys([*recording.before, *recording.after, *(buffer for buffer in last_use if buffer.memo)])
    offsets, end = dict[Buffer, int](), 0
    free: defaultdict[int, list[int]] = defaultdict(list)
    for number, buffers in enumerate([list(lasting), *uses], -1):
        for buffer in dict.fromkeys(buffer for buffer in buffers if buffer not in offsets):
            size = aligned(_bytes(buffer))
            offsets[buffer], end = (free[size].pop(), end) if free[size] else (end, end + size)
        for buffer in dict.fromkeys(buffers):
            if buffer not in lasting and last_use[buffer] == number:
                free[aligned(_bytes(buffer))].append(offsets[buffer])
    if end > _MOST_FRAME:
        raise TensorError("one run's arrays take over 1 GiB")
    return offsets, end


def program(recording: Recording, batch: Batch, state: list[Array]) -> Program:
    """`state` must be contiguous, and is changed in place."""
    offsets, size = _layout(recording)
    pairs = list(zip(recording.before, recording.after, strict=True))
    swapped = offsets | {a: offsets[b] for old, new in pairs for a, b in ((old, new), (new, old))}

    def launches(places: dict[Buffer, int]) -> list[Launch]:
        def window(part: Part) -> Window:
            return Window(places[part.buffer] + part.offset, (batch.runs, *part.shape[1:]), part.buffer.dtype)

        return [
            batch.device.bind(
                file, name, stream, {k: window(v) if isinstance(v, Part) else v for k, v in given.items()}
            )
            for file, name, stream, given in recording.calls
        ]

    address = batch.device.address
    return Program(
        even=launches(offsets),
        odd=launches(swapped),
        frame_bytes=size,
        state=[
            StatePart(address(array), _bytes(old), offsets[old], changes=new is not old)
            for array, (old, new) in zip(state, pairs, strict=True)
            if array.size
        ],
        memos=[offset for buffer, offset in offsets.items() if buffer.memo and _bytes(buffer)],
        spent=address(batch.books["spent"]),
        limit=address(batch.books["limit"]),
    )
