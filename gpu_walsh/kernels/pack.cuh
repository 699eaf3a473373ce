// A pack is as many 64-bit values as one lane holds in a register: 8 or 4 on x86, and otherwise one. Arrays of
// 50 are too short for compilers to vectorise well, so kernels spell their loops in packs, with the last one partial.
#pragma once
#include "lanes.cuh"

#if !defined(__CUDACC__) && defined(__AVX2__)
#define X86_PACKS
#include "x86/packs.cuh"
#else

// These plain forms define the primitives.
constexpr int PACK = 1;
typedef i64 Pack;
typedef u64 Bits;
typedef double Reals;
typedef u32 Halves;  // As many 32-bit values as the register holds.

// `left` values remain in the array, and no memory past them is touched. It may be 0 or less.
template <class T> INLINE Pack load(const T* from, int left, Pack others = 0) { return left > 0 ? *from : others; }
template <class T, class V> INLINE void store(T* to, V values, int left) { if (left > 0) *to = values; }
INLINE void store_halves(u32* to, Pack values, int left) { store(to, values, left); }
// Each place, modulo 2·PACK, picks one of the values of two packs.
INLINE Pack pick(Pack low, Pack high, Pack places) { return places & 1 ? high : low; }
// A bit for each value of a that is less than b's.
INLINE u32 which_less(Pack a, Pack b) { return a < b; }
// Moves the values that `wanted` has a bit for to the front.
INLINE Pack squeeze(Pack values, u32) { return values; }
// The bits from number `first` up, for any `first`.
INLINE Pack ones_from(Pack first) { return first < 64 ? ~0ull << greater((i32)first, 0) : 0; }
INLINE void count_less(Pack& count, Pack a, Pack b) { count += a < b; }
// Adds the weight to each sum whose bit of the word is set, counting from bit `first`.
INLINE void add_to_ones(Halves& sums, const u64* word, int first, u32 weight) {
    sums += weight & -(u32)(*word >> first & 1);
}
// Adds the weight wherever a and b share a bit.
INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) { sum += a & b ? weight : 0; }
// Adds the weight wherever an odd number of bits is set. On a GPU the logic units are the bottleneck, and a
// product moves the addition to the multiply-add units.
INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) { sum += (u64)opaque((u32)parity(bits)) * weight; }
INLINE Pack ramp() { return 0; }
// The k-th pack of these values, as signed numbers.
INLINE Pack widen(const Halves* values, int k) { return (i32)values[k]; }
INLINE Reals load_reals(const double* from, int left) { return left > 0 ? *from : 0; }
INLINE i64 first_of(Pack values) { return values; }
template <class To, class From> INLINE To convert(From values) { return values; }
// Value number i, among those of all lanes, gets value number i ^ GAP.
template <int GAP> INLINE Pack exchange(Pack values) { return from_lane(values, lane() ^ GAP); }
// Word w of each of `left` rows that lie `words` apart.
INLINE Pack load_column(const u64* rows, int, int w, int left) { return load(rows + w, left); }
INLINE void store_column(u64* rows, int, int w, Pack column, int left) { store(rows + w, column, left); }

#endif

// All lanes' packs together hold this many values.
constexpr int BREADTH = PACK * LANES;

// As EACH and TOGETHER, a pack at a time.
#define PACKED(i, count) ROLLED for (int i = lane() * PACK; i < (count); i += BREADTH)
#define PACKED_TOGETHER(i, count) ROLLED for (int i = lane() * PACK; i - lane() * PACK < (count); i += BREADTH)

INLINE Pack spread(i64 value) { return Pack{} + value; }


template <int GAP = BREADTH / 2, class Combine> INLINE i64 reduce(Pack values, Combine combine) {
    if constexpr (GAP == 0) return first_of(values);
    else return reduce<GAP / 2>(combine(values, exchange<GAP>(values)), combine);
}

// Over the packs of all lanes.
INLINE i64 sum_of(Pack values) { return reduce(values, [](Pack a, Pack b) { return (Pack)((Bits)a + (Bits)b); }); }
INLINE i64 least_of(Pack values) { return reduce(values, [](Pack a, Pack b) { return lesser(a, b); }); }
INLINE i64 greatest_of(Pack values) { return reduce(values, [](Pack a, Pack b) { return greater(a, b); }); }

INLINE bool any_set(Bits bits) { return which_less(Pack{}, (Pack)(bits >> 1 | (bits & 1))); }

// This lane's k-th pack of a tile in scratch memory, which is aligned for it.
template <class T> INLINE Pack& pack_of(T* tile, int k) { return ((Pack*)tile)[k * LANES + lane()]; }

template <class T> INLINE void copy(Out<T> to, const T* from, int count) {
    int whole = count & -PACK;
    for (int i = lane() * PACK; i < whole; i += BREADTH) store(to + i, load(from + i, PACK), PACK);  // Not ROLLED.
    if (PACK > 1) store(to + whole, load(from + whole, count - whole), count - whole);
}

template <class T> INLINE void fill(Out<T> to, i64 value, int count) {
    PACKED(i, count) store(to + i, spread(value), count - i);
}

// Both places are aligned as far as the size allows.
INLINE void copy_bytes(char* to, const char* from, int size) {
    if (size % 8) EACH(i, size) to[i] = from[i];
    else EACH(i, size / 8) ((u64*)to)[i] = ((const u64*)from)[i];
}
