// Sparse terms and small tables with AVX-512, by look-ups in registers.
#pragma once
#include "problem.cuh"
#include "tile.cuh"

#ifdef WIDE_PACKS

// The sums of the 16 subsets of four weights, so that four terms cost one look-up.
struct Subsets {
    Pack low, high;

    INLINE explicit Subsets(const i64* weights) {
        asm("vpbroadcastq %1, %0%{%2%}%{z%}" : "=v"(low) : "m"(weights[0]), "Yk"((u8)0xaa));
        asm("vpaddq %1%{1to8%}, %0, %0%{%2%}" : "+v"(low) : "m"(weights[1]), "Yk"((u8)0xcc));
        asm("vpaddq %1%{1to8%}, %0, %0%{%2%}" : "+v"(low) : "m"(weights[2]), "Yk"((u8)0xf0));
        high = low + weights[3];
    }

    INLINE Pack operator[](Pack members) const { return pick(low, high, members); }
};

template <int PACKS> INLINE void add_hits_by_fours(Pack* sum, const Tile& tile, const i64* weights, int count) {
    transpose(tile.hits, tile.hits);
    i64 padded[64 + 4];
    copy(padded, weights, count);
    unrolled<4>([&](int k) { padded[count + k] = 0; });
    Bits hits[PACKS];
    unrolled<PACKS>([&](int k) { hits[k] = (Bits)pack_of(tile.hits, k); });
    for (int j = 0; j < count; j += 4) {
        Subsets subsets(padded + j);
        unrolled<PACKS>([&](int k) { sum[k] += subsets[(Pack)hits[k]], hits[k] >>= 4; });
    }
}

// Up to order 8, all 64 genomes' row numbers fit in one register. Up to order 5, the table fits in four.
template <int PACKS>
INLINE void add_small_table(Pack* sum, const Tile& tile, const i32* links, int order, const i64* table) {
    typedef Vector<u8>::Type Bytes;
    union { Bytes all; u64 eights[8]; u8 each[64]; } rows;
    Bytes row = {}, place = Bytes{} + 1;
    for (int i = 0; i < order; i++, place += place) {
        u64 set;
        asm("kmovq %1, %0" : "=Yk"(set) : "m"(tile.literals[links[i]]));
        asm("vpaddb %1, %0, %0%{%2%}" : "+v"(row) : "v"(place), "Yk"(set));
    }
    rows.all = row;
    if (order > 5) {
        for (int i = 0; i < 8 * PACKS; i++) tile.sums[i] += table[rows.each[i]];
        return;
    }
    Pack part[4];
    unrolled<4>([&](int p) { part[p] = load(table + 8 * p, (1 << order) - 8 * p); });
    unrolled<PACKS>([&](int k) {
        Pack own;
        asm("vpmovzxbq %1, %0" : "=v"(own) : "m"(rows.eights[k]));
        sum[k] += own < 16 ? pick(part[0], part[1], own) : pick(part[2], part[3], own);
    });
}

#endif
