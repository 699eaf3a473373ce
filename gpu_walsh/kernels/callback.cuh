// A formula that asks Python. It runs on the CPU alone.
#pragma once
#include "problem.cuh"

struct Callback {
    void (*call)(int count);
    i64* strings;  // [64, bits]
    const double* values;
};

extern "C" void formula(
    i64* fitness, const u64* rows, int count, int stride, int bits, const i32*, int, const i64* data, u64*, i64 context
) {
    const Callback& python = *(const Callback*)context;
    for (int i = 0; i < count; i++)
        for (int w = 0; 64 * w < bits; w++) {
            i64* to = python.strings + i * bits + 64 * w;
            u64 word = rows[i * stride + w];
            for (i64 b = 0, end = lesser(64, bits - 64 * w); b < end; b++) to[b] = word >> b & 1;
        }
    python.call(count);
    for (int i = 0; i < count; i++) fitness[i] = rank_of_cost(data[0] * python.values[i]);
}
