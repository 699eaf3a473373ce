// The standard benchmarks that are no short polynomials. data[0] says which; problems/benchmarks.py has their names.
#pragma once
#include "formula.cuh"

enum Benchmark { ONES, PREFIX, PREFIX_OF_SOME, PREFIX_OF_MAJORITIES, PREFIX_AFTER_EPISTASIS, LABS, QUEENS };

BULKY int prefix_of_some(String x, const i64* places, int count) {
    int length = 0;
    while (length < count && x[places[length]]) length++;
    return length;
}

BULKY int prefix_of_majorities(String x) {
    int length = 0;
    while (3 * length + 3 <= x.bits && popcount(x.from(3 * length) & 7) >= 2) length++;
    return length;
}

// A block of four bits adds what `gains` has in its place. The last block, if it is shorter, has the next 16 places.
BULKY int prefix_after_epistasis(String x, const i64* gains) {
    int length = 0;
    for (int first = 0; first < x.bits && length == first; first += 4)
        length += gains[(x.from(first) & 15) + 16 * (first + 4 > x.bits)];
    return length;
}

// The autocorrelation at a shift is the bits that agree, less those that differ.
BULKY double merit_factor(String x) {
    i64 energy = 0;
    if (x.bits <= 128) {  // In two registers.
        u64 low = x.words[0], high = x.bits > 64 ? x.words[1] : 0;
        for (i64 shift = 1; shift < lesser(x.bits, 64); shift++) {
            i64 overlap = x.bits - shift;
            u64 near = low ^ (low >> shift | high << (64 - shift)), far = high ^ high >> shift;
            near = overlap < 64 ? near << (64 - overlap) : near, far = overlap > 64 ? far << (128 - overlap) : 0;
            i64 correlation = overlap - 2 * (popcount(near) + popcount(far));
            energy += correlation * correlation;
        }
        for (i64 shift = 64; shift < x.bits; shift++) {
            i64 overlap = x.bits - shift, correlation = overlap - 2 * popcount((low ^ high >> (shift - 64)) << (64 - overlap));
            energy += correlation * correlation;
        }
    } else
        for (int shift = 1; shift < x.bits; shift++) {
            i64 overlap = x.bits - shift, correlation = overlap;
            for (int w = 0; 64 * w < overlap; w++)
                correlation -= 2 * popcount((x.words[w] ^ x.from(64 * w + shift)) & bits_below(overlap, w));
            energy += correlation * correlation;
        }
    return (double)x.bits * x.bits / (2 * energy);
}

// Each queen after the first on a line costs `side`. A line has a bit in `columns`, `down` or `up` once it is taken.
BULKY int queens(String x, int side) {
    u64 columns = 0, down = 0, up = 0;
    int clashes = 0;
    for (int r = 0; r < side; r++) {
        u64 row = x.from(r * side) & bits_below(side, 0);
        clashes += popcount(row) - (row != 0) + popcount(row & columns) + popcount(row & down) + popcount(row & up);
        columns |= row, down = (down | row) << 1, up = (up | row) >> 1;
    }
    return x.ones() - side * clashes;
}

INLINE double value_of(String x, const i64* data, i64) {
    switch (data[0]) {
    case ONES: return data[1 + x.ones()];
    case PREFIX: return data[1 + x.leading_ones()];
    case PREFIX_OF_SOME: return prefix_of_some(x, data + 2, data[1]);
    case PREFIX_OF_MAJORITIES: return prefix_of_majorities(x);
    case PREFIX_AFTER_EPISTASIS: return prefix_after_epistasis(x, data + 1);
    case LABS: return merit_factor(x);
    default: return queens(x, data[1]);
    }
}
