// Dense terms on CPUs with GFNI: 8 one-word terms take about 60 operations for a tile, against 224 with popcounts.
#pragma once
#include "problem.cuh"
#include "x86/factors.cuh"

#ifdef HAS_GFNI

// Only the low four bits are right. Where it can, it multiplies, since the look-ups keep the shifters busy.
INLINE Pack shift_down(Bits bits, int count) {
#ifdef __AVX512IFMA__
    if (count > 0 && count <= 48) {
        Pack shifted = {};
        asm("vpmadd52huq %2, %1, %0" : "+v"(shifted) : "v"(bits), "v"(spread(1ll << (52 - count))));
        return shifted;
    }
#endif
    return (Pack)(bits >> count);
}

// Adds each weight to the genomes on which its mask has odd parity.
template <int PACKS, bool ONE_WORD> INLINE void add_odd_terms(Pack* sum, const Function& f, const Tile& tile) {
    const int words = ONE_WORD ? 1 : f.words, stride = ONE_WORD ? 1 : f.mask_words, terms = f.terms, bits = f.bits;
    Bits planes[8];  // Byte k of value l of planes[b] is byte b of a word of genome 8k + l.
    for (int w = 0; w < words; w++) {
        Pack packs[8] = {};
        if (ONE_WORD && tile.stride == 1) tile.read<PACKS, PACKS - 1>(packs, 1, 0);
        else if (ONE_WORD && tile.stride == 2) tile.read<PACKS, PACKS - 1>(packs, 2, 0);
        else unrolled<PACKS>([&](int k) { packs[k] = pack_of(tile.words + 64 * w, k); });
        unrolled<8>([&](int k) { planes[k] = (Bits)packs[k]; });
        exchange_bytes(planes);
        if (!ONE_WORD) unrolled<8>([&](int b) { pack_of(tile.literals + 64 * w, b) = (Pack)planes[b]; });
    }
    for (int first = 0; first < terms; first += 8) {
        union { Pack all; i64 each[8]; } matrices, padded;
        const i64* weights = f.weights + first;
        if (terms - first < 8) padded.all = load(weights, terms - first), weights = padded.each;
        Bits odd = {};  // A byte for each genome, with a bit for each term.
        for (int w = 0; w < words; w++) {
            Pack masks = load_column(f.masks + (i64)first * stride, stride, w, terms - first);
            matrices.all = (Pack)transpose_bytes<true>((Bits)masks);
            asm("" : "+m"(matrices));  // Broadcasts from memory are free, and from a register they are not.
            unrolled<8>([&](int b) {
                Bits plane = ONE_WORD ? planes[b] : (Bits)pack_of(tile.literals + 64 * w, b);
                if (b < 6 || bits > 48) odd ^= parities(plane, (Bits)spread(matrices.each[b]));
            });
        }
        unrolled<2>([&](int half) {
            if (half && terms - first <= 4) return;
            Subsets subsets(weights + 4 * half);
            unrolled<PACKS>([&](int k) { sum[k] += subsets[shift_down(odd >> 4 * half, 8 * k)]; });
        });
    }
}

#endif
