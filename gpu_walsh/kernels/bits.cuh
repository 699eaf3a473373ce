// Bit strings, bit matrices and sorted lists.
#pragma once
#include "pack.cuh"
#include "x86/gfni.cuh"

// The fitness of a row that was not evaluated. Real values stay within half of it.
[[maybe_unused]] constexpr i64 WORST = 1ll << 62;

INLINE int bit_of(const u64* string, int bit) { return string[bit >> 6] >> (bit & 63) & 1; }

// The part of word `word` that holds bits 0..count-1 of a string.
INLINE u64 bits_below(i64 count, int word) {
    u64 inside = lesser(greater(count - 64 * word, 0ll), 64ll);
    return ((1 - (inside >> 6)) << (inside & 63)) - 1;
}

// Bit `bit` of a string as a mask on word `word`.
INLINE u64 bit_in_word(int bit, int word) { return (u64)(bit >> 6 == word) << (bit & 63); }

// One lane copies one genome.
INLINE void copy_genome(u64* to, const u64* from, int words) {
    if (words == 1) to[0] = from[0];
    else if (words == 2) {
        u64 low = from[0], high = from[1];
        to[0] = low, to[1] = high;
    } else
        for (int w = 0; w < words; w += PACK) store(to + w, load(from + w, words - w), words - w);
}

// Calls body(words), with a constant for the narrowest genomes.
template <class Body> INLINE void by_width(int words, Body body) {
    if (words == 1) body(1);
    else if (words == 2 && LANES == 1) body(2);
    else body(words);
}

// Swaps the blocks of GAP x GAP bits that lie off the diagonal, and then those of half the size.
template <int GAP> INLINE void swap_blocks(Bits* rows) {
    constexpr u64 LOW = ~0ull / ((1ull << GAP) + 1);
    unrolled<64 / BREADTH>([&](int k) {
        if constexpr (GAP < BREADTH) {
            Bits other = (Bits)exchange<GAP>((Pack)rows[k]);
            Bits kept = ((ramp() + lane()) & GAP) == 0 ? Bits{} + LOW : Bits{} + ~LOW;
            Bits turn = ((ramp() + lane()) & GAP) == 0 ? Bits{} + GAP : Bits{} + (64 - GAP);
            rows[k] = (rows[k] & kept) | ((other << turn | other >> (64 - turn)) & ~kept);
        } else if (!(k & GAP / BREADTH)) {
            Bits swapped = (rows[k] >> GAP ^ rows[k + GAP / BREADTH]) & LOW;
            rows[k] ^= swapped << GAP;
            rows[k + GAP / BREADTH] ^= swapped;
        }
    });
    if constexpr (GAP > 1) swap_blocks<GAP / 2>(rows);
}

// Transposes 64 x 64 bits in scratch memory. `to` may be `from`.
INLINE void transpose(u64* to, const u64* from) {
    Bits rows[64 / BREADTH];
    barrier();
    unrolled<64 / BREADTH>([&](int k) { rows[k] = (Bits)pack_of(from, k); });
#ifdef HAS_GFNI
    transpose_bits(rows);
#else
    swap_blocks<32>(rows);
#endif
    unrolled<64 / BREADTH>([&](int k) { pack_of(to, k) = (Pack)rows[k]; });
    barrier();
}

// Bit i of columns[chunk][v] becomes bit v of genome 64 * chunk + i. A chunk is 64 * words long.
INLINE void to_columns(u64* columns, const u64* genomes, int count, int words) {
    for (int first = 0; first < count; first += 64)
        for (int w = 0; w < words; w++, columns += 64) {
            PACKED(i, 64)
                store(columns + i, load_column(genomes + (first + i) * words, words, w, count - first - i), PACK);
            transpose(columns, columns);
        }
}

// both[b], for b < end: in how many genomes bits a and b are both set.
INLINE void count_pairs(Out<i64> both, const u64* columns, int count, int words, int a, int end) {
    EACH(b, end) both[b] = 0;
    for (int first = 0; first < count; first += 64, columns += 64 * words)
        EACH(b, end) both[b] += (i64)popcount(columns[a] & columns[b]);
}

// ones[v]: in how many genomes bit v is set.
INLINE void count_ones(Out<i64> ones, const u64* columns, int count, int words, int bits) {
    EACH(v, bits) ones[v] = 0;
    for (int first = 0; first < count; first += 64, columns += 64 * words)
        EACH(v, bits) ones[v] += (i64)popcount(columns[v]);
    barrier();
}

// How many items of a sorted list are at most `value`. The steps depend on the length alone.
template <class T> INLINE int count_up_to(const T* sorted, int length, T value) {
    if (length == 0) return 0;
    int first = 0;
    for (; length > 1; length -= length / 2) first += (length / 2) & -(int)(sorted[first + length / 2 - 1] <= value);
    return first + (sorted[first] <= value);
}
