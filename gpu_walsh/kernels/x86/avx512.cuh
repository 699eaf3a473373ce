// pack.cuh's primitives for AVX-512. They are written as assembly, since <immintrin.h> is slow to compile.
#pragma once

typedef i64 Loose __attribute__((vector_size(64), aligned(8), may_alias));

// A bit for each of the values of a partial pack.
INLINE u8 first_few(int count) { return ~(~0u << lesser(greater(count, 0), PACK)); }

INLINE Pack load(const void* from, int left, Pack values) {
    if (__builtin_expect(left >= PACK, 1)) return *(const Loose*)from;
    asm("vmovdqu64 %1, %0%{%2%}" : "+v"(values) : "m"(*(const char(*)[64])from), "Yk"(first_few(left)));
    return values;
}

INLINE Pack load(const void* from, int left) {
    Pack values;
    if (__builtin_expect(left >= PACK, 1)) return *(const Loose*)from;
    asm("vmovdqu64 %1, %0%{%2%}%{z%}" : "=v"(values) : "m"(*(const char(*)[64])from), "Yk"(first_few(left)));
    return values;
}

template <class V> INLINE void store(void* to, V values, int left) {
    if (__builtin_expect(left >= PACK, 1)) *(Loose*)to = (Pack)values;
    else asm("vmovdqu64 %1, %0%{%2%}" : "+m"(*(char(*)[64])to) : "v"(values), "Yk"(first_few(left)));
}

INLINE void store_halves(u32* to, Pack values, int left) {
    typedef u32 Half __attribute__((vector_size(32), aligned(4)));
    if (left >= PACK) *(Half*)to = __builtin_convertvector(values, Half);
    else asm("vpmovqd %1, %0%{%2%}" : "+m"(*(char(*)[32])to) : "v"(values), "Yk"(first_few(left)));
}

INLINE Pack pick(Pack low, Pack high, Pack places) {
    asm("vpermi2q %2, %1, %0" : "+v"(places) : "v"(low), "v"(high));
    return places;
}

INLINE u32 which_less(Pack a, Pack b) {
    u8 less;
    asm("vpcmpgtq %1, %2, %0" : "=Yk"(less) : "v"(a), "v"(b));
    return less;
}

INLINE Pack squeeze(Pack values, u32 wanted) {
    asm("vpcompressq %0, %0%{%1%}" : "+v"(values) : "Yk"((u8)wanted));
    return values;
}

INLINE Pack ones_from(Pack first) {
    Pack ones;
    asm("vpsllvq %2, %1, %0" : "=v"(ones) : "v"(~Pack{}), "v"(greater(first, Pack{})));
    return ones;
}

INLINE void count_less(Pack& count, Pack a, Pack b) {
    u8 less;
    asm("vpcmpgtq %1, %2, %0" : "=Yk"(less) : "v"(a), "v"(b));
    asm("vpaddq %1, %0, %0%{%2%}" : "+v"(count) : "v"(Pack{} + 1), "Yk"(less));
}

INLINE void add_to_ones(Halves& sums, const u64* word, int first, u32 weight) {
    typedef unsigned short __attribute__((may_alias)) Quarter;
    unsigned short ones;
    asm("kmovw %1, %0" : "=Yk"(ones) : "m"(((const Quarter*)word)[first / 16]));
    asm("vpaddd %1, %0, %0%{%2%}" : "+v"(sums) : "v"(Halves{} + weight), "Yk"(ones));
}

INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) {
    u8 hits;
    asm("vptestmq %2, %1, %0" : "=Yk"(hits) : "v"(a), "v"(b));
    asm("vpaddq %1, %0, %0%{%2%}" : "+v"(sum) : "v"(weight), "Yk"(hits));
}

INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) {
#ifdef __AVX512VPOPCNTDQ__
    asm("vpopcntq %0, %0" : "+v"(bits));
#else
    bits = (bits ^ bits >> 4) & 0x0f0f0f0f0f0f0f0f;
    asm("vpshufb %0, %1, %0" : "+v"(bits) : "v"(Pack{ODD_NIBBLES, ODD_NIBBLES, ODD_NIBBLES, ODD_NIBBLES}));
    asm("vpsadbw %1, %0, %0" : "+v"(bits) : "v"(Pack{}));
#endif
    add_if_any(sum, bits, Pack{} + 1, weight);
}
