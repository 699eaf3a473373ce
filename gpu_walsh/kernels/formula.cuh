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

// Writes the string whose i-th bit is bit(i).
template <class Bit> INLINE void string_of(u64* room, int bits, Bit bit) {
    for (int w = 0; 64 * w < bits; w++) {
        u64 word = 0;
        for (u64 b = 0, end = lesser(64, bits - 64 * w); b < end; b++) word |= (u64)bit(64 * w + b) << b;
        room[w] = word;
    }
}

BULKY void reorder(u64* to, const u64* from, const i32* links, int bits) {
    if (bits > 128) return string_of(to, bits, [&](int v) { return bit_of(from, variable_of(links[v])); });
    u64 low = from[0], high = from[(bits - 1) / 64];  // Without loads that hang on a link, a CPU takes a pack at a time.
    string_of(to, bits, [=](i64 v) { return (links[v] & 128 ? high : low) >> (u64)(variable_of(links[v]) & 63) & 1; });
}

INLINE double value_of(String x, const i64* data, i64 context);

// problems/formulas.py describes the links and the data. Parallel over strings.
#ifdef __CUDACC__
INLINE
#else
extern "C" __attribute__((flatten))
#endif
void formula(
    i64* fitness, const u64* rows, int count, int stride, int bits, const i32* links, int link_count, const i64* data,
    u64* room, i64 context
) {
    int words = (bits + 63) / 64;
    EACH(i, count) {
        u64 *own = room + 2 * words * lane(), *spare = own + words;
        u64* flipped = link_count ? spare : own;
        for (int w = 0; w < words; w++) flipped[w] = opaque((rows[i * stride + w] ^ data[1 + w]) & bits_below(bits, w));
        if (link_count) reorder(own, flipped, links, bits);
        fitness[i] = rank_of_cost(data[0] * value_of({own, bits}, data + 1 + words, context));
    }
}
