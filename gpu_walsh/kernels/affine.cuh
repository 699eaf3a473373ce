// One-word terms on CPUs with GFNI. Its affine instruction is AND + parity for 8 masks and 64 bytes at
// once, so 8 terms take about 60 operations for a tile, against 224 with a popcount for each term.
#pragma once
#include "pack.cuh"

#if defined(WIDE_PACKS) && defined(__GFNI__) && defined(__AVX512VBMI__) && defined(__AVX512IFMA__)
#define AFFINE_TERMS

// One stage of a transposition of the 8 x 8 bytes in each 64-bit lane.
template <int GAP> INLINE void exchange_bytes(Bits* rows) {
    constexpr u64 LOWER = ~0ull / ((1 << GAP) + 1);  // A bit for each byte whose number lacks GAP.
    const Bits partners = ((Bits{0, 8, 0, 8, 0, 8, 0, 8} ^ GAP) * 0x0101010101010101) ^ 0x0706050403020100;
    unrolled<8>([&](int i) {
        if (!(i & GAP)) {
            Bits first = rows[i];
            asm("vpshufb %2, %1, %0%{%3%}" : "+v"(rows[i]) : "v"(rows[i + GAP]), "v"(partners), "Yk"(~LOWER));
            asm("vpshufb %2, %1, %0%{%3%}" : "+v"(rows[i + GAP]) : "v"(first), "v"(partners), "Yk"(LOWER));
        }
    });
}

// Only the low four bits are right. The multipliers do the work, since the look-ups keep the shifters busy.
INLINE Pack shift_down(Bits bits, int count) {
    if (count == 0 || count > 48) return (Pack)(bits >> count);
    Pack shifted = {};
    asm("vpmadd52huq %2, %1, %0" : "+v"(shifted) : "v"(bits), "v"(spread(1ll << (52 - count))));
    return shifted;
}

// Adds each weight to the genomes on which its mask has odd parity, and returns the sum of the weights.
template <int PACKS>
INLINE i64 add_odd_terms(Pack* sum, const Pack* genomes, const u64* masks, const i64* weights, int terms, int bits) {
    // Byte k of lane l of planes[b] is byte b of genome 8k + l.
    Bits planes[8];
    unrolled<8>([&](int k) { planes[k] = k < PACKS ? (Bits)genomes[k] : Bits{}; });
    exchange_bytes<4>(planes);
    exchange_bytes<2>(planes);
    exchange_bytes<1>(planes);
    const Pack lanes = ramp();
    const Pack to_matrices = lanes * 0x0101010101010101 + 0x0008101820283038;
    Pack total = {};
    for (int first = 0; first < terms; first += 8) {
        union { Pack all; i64 each[8]; } matrices, own;
        asm("vpermb %1, %2, %0" : "=v"(matrices.all) : "v"(load(masks + first, terms - first)), "v"(to_matrices));
        total += own.all = load(weights + first, terms - first);
        asm("" : "+m"(matrices), "+m"(own));  // Broadcasts from memory are free, and from a register they are not.
        Bits odd = {};  // A byte for each genome, with a bit for each term.
        unrolled<8>([&](int b) {
            if (b >= 6 && bits <= 48) return;
            Bits part;
            asm("vgf2p8affineqb $0, %2, %1, %0" : "=v"(part) : "v"(planes[b]), "v"(spread(matrices.each[b])));
            odd ^= part;
        });
        // Four terms' signs pick one of 16 sums.
        unrolled<2>([&](int half) {
            if (half && terms - first <= 4) return;
            const i64* w = own.each + 4 * half;
            Pack low;
            asm("vpbroadcastq %1, %0%{%2%}%{z%}" : "=v"(low) : "m"(w[0]), "Yk"((u8)0xaa));
            asm("vpaddq %1%{1to8%}, %0, %0%{%2%}" : "+v"(low) : "m"(w[1]), "Yk"((u8)0xcc));
            asm("vpaddq %1%{1to8%}, %0, %0%{%2%}" : "+v"(low) : "m"(w[2]), "Yk"((u8)0xf0));
            Pack high = low + w[3];
            unrolled<PACKS>([&](int k) { sum[k] += pick(low, high, shift_down(odd >> 4 * half, 8 * k)); });
        });
    }
    return sum_of(total);
}

#endif
