// pack.cuh's primitives for AVX2.
#pragma once

INLINE Pack first_few(int count) { return Pack{0, 1, 2, 3} < count; }

// Masked moves are slow on some CPUs, so only the last pack of an array uses one.
INLINE Pack load(const void* from, int left, Pack others = Pack{}) {
    Pack values;
    if (left < PACK)
        return __builtin_ia32_maskloadq256((const Pack*)from, first_few(left)) | (others & ~first_few(left));
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

template <class V> INLINE void store(void* to, V values, int left) {
    if (left < PACK) __builtin_ia32_maskstoreq256((Pack*)to, first_few(left), (Pack)values);
    else __builtin_memcpy(to, &values, sizeof values);
}

INLINE void store_halves(u32* to, Pack values, int left) {
    unrolled<PACK>([&](int k) { if (k < left) to[k] = values[k]; });
}

INLINE Pack shuffled(Pack values, Pack places) {
    typedef Vector<i32>::Type Ints;
    places &= 3;
    return (Pack)__builtin_ia32_permvarsi256((Ints)values, (Ints)(places << 1 | places << 33 | 1ll << 32));
}

INLINE Pack pick(Pack low, Pack high, Pack places) {
    return (places & 4) == 0 ? shuffled(low, places) : shuffled(high, places);
}

INLINE u32 which_less(Pack a, Pack b) { return __builtin_ia32_movmskpd256((Reals)(a < b)); }

INLINE Pack squeeze(Pack values, u32 wanted) {
    // For each value of `wanted`, a byte that lists the places of its ones in two bits each.
    constexpr u8 PLACES[16] = {0, 0, 1, 4, 2, 8, 9, 36, 3, 12, 13, 52, 14, 56, 57, 228};
    return shuffled(values, (Pack)((Bits{} + PLACES[wanted]) >> Bits{0, 2, 4, 6}));
}

INLINE Pack ones_from(Pack first) { return __builtin_ia32_psllv4di(~Pack{}, first & (first > 0)); }

INLINE void count_less(Pack& count, Pack a, Pack b) { count -= a < b; }

INLINE void add_to_ones(Halves& sums, const u64* word, int first, u32 weight) {
    Halves own = Halves{1, 2, 4, 8, 16, 32, 64, 128} << (first & 31);
    sums += (Halves)(((u32)(*word >> (first & 32)) & own) == own) & weight;
}

INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) { sum += ~(Pack)((a & b) == 0) & weight; }

// No vector popcount: fold each byte to a nibble, look up its parity, and sum the bytes.
INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) {
    typedef Vector<char>::Type Bytes;
    Bytes nibbles = (Bytes)((bits ^ (Pack)((Bits)bits >> 4)) & 0x0f0f0f0f0f0f0f0f);
    Bytes odd = __builtin_ia32_pshufb256((Bytes)Pack{ODD_NIBBLES, ODD_NIBBLES}, nibbles);
    sum += -((Pack)__builtin_ia32_psadbw256(odd, Bytes{}) & 1) & weight;
}
