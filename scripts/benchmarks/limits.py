"""The most Walsh terms that a device could evaluate in a second."""

import ctypes

from benchmarks.timing import seconds
from gpu_walsh.devices import Device
from gpu_walsh.devices.compiler import build
from gpu_walsh.devices.signature import source

# The evaluator's own inner step on registers alone: no loads, no stores and no half-empty vectors.
_LOOP = """
extern "C" i64 spin(i64 rounds, i64 seed, i64* sink) {
    Pack sum[6] = {}, bits[6], mask = spread(seed), weight = spread(seed + 1);
    UNROLLED(k, 6) bits[k] = spread(seed * (k + 3));
    for (i64 round = 0; round < rounds; round++) {
        asm volatile("" : "+vr"(mask));
        UNROLLED(k, 6) add_if_odd(sum[k], bits[k] & mask, weight);
    }
    __builtin_memcpy(sink, sum, sizeof sum);
    return 6 * PACK * rounds;
}
"""
_POPCOUNTS_PER_CLOCK = 16  # For each multiprocessor, from NVIDIA's table of instruction throughput.


def terms_per_second(device: Device) -> float:
    """Measured on a CPU. On a GPU it is worked out from the clock and the popcount units."""
    if device.name != "cpu":
        facts = device.xp.cuda.Device(int(device.name.partition(":")[2])).attributes
        return float(facts["MultiProcessorCount"] * facts["ClockRate"] * 1e3 * _POPCOUNTS_PER_CLOCK)
    spin = ctypes.CDLL(str(build("limit", source("evaluate") + _LOOP))).spin
    spin.restype, spin.argtypes = ctypes.c_int64, [ctypes.c_int64, ctypes.c_int64, ctypes.c_char_p]
    sink, rounds = ctypes.create_string_buffer(1024), 20_000_000
    return float(device.workers * spin(rounds, 12345, sink) / seconds(lambda: spin(rounds, 12345, sink)))
