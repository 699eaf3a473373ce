// Bit strings, bit matrices and sorted lists.
#pragma once
#include "lanes.cuh"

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

template <class T> INLINE void copy(Out<T> to, const T* from, int count) { EACH(i, count) to[i] = from[i]; }

// One lane copies one genome.
INLINE void copy_genome(u64* to, const u64* from, int words) {
    to[0] = from[0];
    if (words > 1) to[1] = from[1];
    for (int w = 2; w < words; w++) to[w] = from[w];
}

// Every stage has the same memory pattern, a perfect shuffle, so that it vectorises.
template <int WIDTH> INLINE void transpose_stage(Out<u64> to, const u64* from) {
    constexpr u64 LOW = ~0ull / ((1ull << WIDTH) + 1);
    EACH(k, 32) {
        u64 swapped = ((from[k] >> WIDTH) ^ from[k + 32]) & LOW;
        to[2 * k] = from[k] ^ (swapped << WIDTH);
        to[2 * k + 1] = from[k + 32] ^ swapped;
    }
    barrier();
}

// Transposes 64 x 64 bits in place, with 64 spare words.
INLINE void transpose(u64* square, u64* spare) {
    barrier();
    transpose_stage<32>(spare, square);
    transpose_stage<16>(square, spare);
    transpose_stage<8>(spare, square);
    transpose_stage<4>(square, spare);
    transpose_stage<2>(spare, square);
    transpose_stage<1>(square, spare);
}

// Bit i of columns[chunk][v] becomes bit v of genome 64 * chunk + i. A chunk is 64 * words long.
INLINE void to_columns(u64* columns, u64* spare, const u64* genomes, int count, int words) {
    for (int first = 0; first < count; first += 64)
        for (int w = 0; w < words; w++, columns += 64) {
            EACH(i, 64) columns[i] = first + i < count ? genomes[(first + i) * words + w] : 0;
            transpose(columns, spare);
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
