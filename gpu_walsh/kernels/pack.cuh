// The evaluator's inner operations, on as many 64-bit values as one lane holds in a register.
// Compilers do not keep a tile of sums in vector registers unaided, so the x86 forms are spelled out.
#pragma once
#include "lanes.cuh"

#if !defined(__CUDACC__) && defined(__AVX512VPOPCNTDQ__)

#define WIDE_PACKS
typedef i64 Pack __attribute__((vector_size(64)));

// The values that `wanted` has a bit for, and zeros. It touches no other memory.
INLINE Pack load_some(const void* from, u8 wanted) {
    Pack loaded;
    asm("vmovdqu64 %1, %0%{%2%}%{z%}" : "=v"(loaded) : "m"(*(const char(*)[64])from), "Yk"(wanted));
    return loaded;
}

// The low four bits of each row pick one of 16 values.
INLINE Pack pick(Pack low, Pack high, Pack rows) {
    asm("vpermi2q %2, %1, %0" : "+v"(rows) : "v"(low), "v"(high));
    return rows;
}

// Adds the weight wherever a and b share a bit.
INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) {
    u8 hits;
    asm("vptestmq %2, %1, %0" : "=Yk"(hits) : "v"(a), "v"(b));
    asm("vpaddq %1, %0, %0%{%2%}" : "+v"(sum) : "v"(weight), "Yk"(hits));
}

// Adds the weight wherever an odd number of bits is set.
INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) {
    asm("vpopcntq %0, %0" : "+v"(bits));
    add_if_any(sum, bits, Pack{} + 1, weight);
}

#elif !defined(__CUDACC__) && defined(__AVX2__)

typedef i64 Pack __attribute__((vector_size(32)));

INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) { sum += ~(Pack)((a & b) == 0) & weight; }

// No vector popcount: fold each byte to a nibble, look up its parity, and sum the bytes.
INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) {
    typedef char Bytes __attribute__((vector_size(32)));
    typedef u64 Unsigned __attribute__((vector_size(32)));
    const Pack parities = {0x0100000100010100, 0x0001010001000001, 0x0100000100010100, 0x0001010001000001};
    Pack nibbles = (bits ^ (Pack)((Unsigned)bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
    Pack count = (Pack)__builtin_ia32_psadbw256(__builtin_ia32_pshufb256((Bytes)parities, (Bytes)nibbles), Bytes{});
    sum += -(count & 1) & weight;
}

#else

typedef i64 Pack;
INLINE void add_if_any(Pack& sum, Pack a, Pack b, Pack weight) { sum += a & b ? weight : 0; }

// On a GPU the logic units are the bottleneck, and a product moves the addition to the multiply-add units.
INLINE void add_if_odd(Pack& sum, Pack bits, Pack weight) { sum += (u64)opaque((u32)parity(bits)) * weight; }

#endif

constexpr int PACK = sizeof(Pack) / sizeof(i64);

INLINE Pack spread(i64 value) { return Pack{} + value; }

// This lane's k-th pack of a tile in scratch memory, which is aligned for it.
template <class T> INLINE Pack& pack_of(T* tile, int k) { return ((Pack*)tile)[k * LANES + lane()]; }
