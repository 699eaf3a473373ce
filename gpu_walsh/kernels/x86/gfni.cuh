// Bit matrices on CPUs with GFNI, whose affine instruction is AND + parity for 8 masks and 64 bytes at once.
#pragma once
#include "pack.cuh"

#if defined(WIDE_PACKS) && defined(__GFNI__) && defined(__AVX512VBMI__)
#define HAS_GFNI

// Swaps byte k of each value of rows[b] with byte b of the same value of rows[k].
template <int GAP = 4> INLINE void exchange_bytes(Bits* rows) {
    constexpr u64 LOWER = ~0ull / ((1 << GAP) + 1);  // A bit for each byte whose number lacks GAP.
    const Bits partners = ((Bits{0, 8, 0, 8, 0, 8, 0, 8} ^ GAP) * 0x0101010101010101) ^ 0x0706050403020100;
    unrolled<8>([&](int i) {
        if (!(i & GAP)) {
            Bits first = rows[i];
            asm("vpshufb %2, %1, %0%{%3%}" : "+v"(rows[i]) : "v"(rows[i + GAP]), "v"(partners), "Yk"(~LOWER));
            asm("vpshufb %2, %1, %0%{%3%}" : "+v"(rows[i + GAP]) : "v"(first), "v"(partners), "Yk"(LOWER));
        }
    });
    if constexpr (GAP > 1) exchange_bytes<GAP / 2>(rows);
}

// Byte j of value b is byte b of value j or, if REVERSED, of value 7 − j.
template <bool REVERSED> INLINE Bits transpose_bytes(Bits values) {
    Pack places = ramp() * 0x0101010101010101 + (REVERSED ? 0x0008101820283038 : 0x3830282018100800);
    asm("vpermb %0, %1, %0" : "+v"(values) : "v"(places));
    return values;
}

// Bit i of each byte becomes its parity under byte 7 − i of the same value of `masks`.
INLINE Bits parities(Bits bytes, Bits masks) {
    Bits found;
    asm("vgf2p8affineqb $0, %2, %1, %0" : "=v"(found) : "v"(bytes), "v"(masks));
    return found;
}

INLINE void transpose_bits(Bits* rows) {
    unrolled<8>([&](int k) {
        rows[k] = transpose_bytes<false>(parities(Bits{} + 0x8040201008040201, transpose_bytes<true>(rows[k])));
    });
    exchange_bytes(rows);
}

#endif
