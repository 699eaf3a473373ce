// What the code of a function that is no polynomial is given, and the loop that calls it.
#pragma once
#include "problem.cuh"

// x[i] is bit i. Word-wide code reads x.words, whose bits past the last are 0.
struct String {
    const u64* words;
    int bits;

    INLINE int operator[](int i) const { return bit_of(words, i); }

    // The 64 bits from bit `first` on.
    INLINE u64 from(int first) const {
        int w = first >> 6, shift = first & 63;
        u64 high = 64 * (w + 1) < bits ? words[w + 1] : 0;
        return words[w] >> shift | high << 1 << (63 - shift);
    }

    INLINE int ones() const {
        int count = 0;
        for (int w = 0; 64 * w < bits; w++) count = opaque(count + popcount(words[w]));
        return count;
    }

    INLINE int leading_ones() const {
        for (int w = 0; 64 * w < bits; w++)
            if (~words[w]) return 64 * w + lowest_bit(~words[w]);
        return bits;
    }
};

// The string whose i-th bit is bit(i), written to `room`.
template <class Bit> INLINE String string_of(u64* room, int bits, Bit bit) {
    for (int w = 0; 64 * w < bits; w++) {
        u64 word = 0;
        for (int b = 0; b < lesser(64, bits - 64 * w); b++) word |= (u64)bit(64 * w + b) << b;
        room[w] = word;
    }
    return {room, bits};
}

// data[0] is 1 where the value is minimised and −1 where maximised, and the rest is the function's own. `room` is for
// one string.
INLINE double value_of(String x, const i64* data, u64* room);

// An instance with links reads its i-th bit from links[i]. Parallel over strings.
#ifdef __CUDACC__
INLINE
#else
extern "C" __attribute__((flatten))
#endif
void formula(
    i64* fitness, const u64* rows, int count, int stride, int bits, const i32* links, int link_count, const i64* data,
    u64* room, i64
) {
    int words = (bits + 63) / 64;
    EACH(i, count) {
        const u64* row = rows + i * stride;
        u64* own = room + 2 * words * lane();
        if (link_count) string_of(own, bits, [&](int v) { return bit_of(row, variable_of(links[v])) ^ negated(links[v]); });
        else for (int w = 0; w < words; w++) own[w] = opaque(row[w] & bits_below(bits, w));
        fitness[i] = rank_of_cost(data[0] * value_of({own, bits}, data + 1, own + words));
    }
}
