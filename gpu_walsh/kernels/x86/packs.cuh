// pack.cuh's types and primitives, as vectors.
#pragma once

#if defined(__AVX512DQ__) && defined(__AVX512BW__)
#define WIDE_PACKS
constexpr int PACK = 8;
#else
constexpr int PACK = 4;
#endif
template <class T> struct Vector { typedef T Type __attribute__((vector_size(8 * PACK))); };
typedef Vector<i64>::Type Pack;
typedef Vector<u64>::Type Bits;
typedef Vector<double>::Type Reals;
typedef Vector<u32>::Type Halves;
#define ODD_NIBBLES 0x0100000100010100, 0x0001010001000001  // A byte for each of 0..15: its parity.

#ifdef WIDE_PACKS
#include "x86/avx512.cuh"
#else
#include "x86/avx2.cuh"
#endif

INLINE Pack ramp() {
    Pack places = {};
    unrolled<PACK>([&](int k) { places[k] = k; });
    return places;
}
INLINE Pack widen(const Halves* values, int k) {
    typedef i32 Half __attribute__((vector_size(4 * PACK)));
    union { Halves whole; Half part[2]; } split{values[k / 2]};
    return __builtin_convertvector(split.part[k % 2], Pack);
}
INLINE Reals load_reals(const double* from, int left) { return (Reals)load(from, left); }
INLINE i64 first_of(Pack values) { return values[0]; }
template <class To, class From> INLINE To convert(From values) { return __builtin_convertvector(values, To); }
template <int GAP> INLINE Pack exchange(Pack values) {
#ifdef __clang__
    return pick(values, values, ramp() ^ GAP);
#else
    return __builtin_shuffle(values, ramp() ^ GAP);
#endif
}

INLINE Pack load_column(const u64* rows, int words, int w, int left) {
    if (words == 1) return load(rows + w, left);
    if (words == 2) return pick(load(rows, 2 * left), load(rows + PACK, 2 * left - PACK), 2 * ramp() + w);
    Pack column = {};
    unrolled<PACK>([&](int k) { column[k] = k < left ? rows[k * words + w] : 0; });
    return column;
}

INLINE void store_column(u64* rows, int words, int w, Pack column, int left) {
    if (words == 1) return store(rows + w, column, left);
    u64 each[PACK];
    store(each, column, PACK);
    for (int k = 0; k < lesser(left, PACK); k++) rows[k * words + w] = each[k];
}
