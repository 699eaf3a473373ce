// A roulette wheel of up to 64 rows that stays in four AVX-512 registers, and is searched for 64 spins at once.
#pragma once
#include "pack.cuh"

#ifdef WIDE_PACKS

struct SmallWheel {
    Halves edges[4];  // Value j of edges[k] is the running sum of the weights up to row 4j + k.
    u32 total;

    static INLINE Halves pick_halves(Halves low, Halves high, Halves places) {
        asm("vpermi2d %2, %1, %0" : "+v"(places) : "v"(low), "v"(high));
        return places;
    }

    INLINE SmallWheel(const u32* weights, int n) {
        const Halves j = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        Halves parts[4];
        unrolled<4>([&](int k) {
            unsigned short present = ~0ull >> (64 - n) >> 16 * k;
            asm("vmovdqu32 %1, %0%{%2%}%{z%}" : "=v"(parts[k]) : "m"(((const char(*)[64])weights)[k]), "Yk"(present));
        });
        unrolled<4>([&](int k) {
            edges[k] = j < 8 ? pick_halves(parts[0], parts[1], 4 * j + k) : pick_halves(parts[2], parts[3], 4 * j + k);
        });
        unrolled<3>([&](int k) { edges[k + 1] += edges[k]; });
        Halves reach = edges[3];
        unrolled<4>([&](int k) { reach += pick_halves(reach, Halves{}, j - (1 << k)); });
        unrolled<4>([&](int k) { edges[k] += reach - edges[3]; });
        total = reach[15];
    }

    // For each of 64 spins, how many running sums it has reached. That is past the last row only if the total is 0.
    INLINE void search(Halves* passed, const Halves* spins) const {
        Halves groups[4] = {};
        unrolled<4>([&](int level) {
            unrolled<4>([&](int v) {
                Halves edge = pick_halves(edges[3], edges[3], groups[v] + (8 >> level) - 1);
                groups[v] = edge <= spins[v] ? groups[v] + (8 >> level) : groups[v];
            });
        });
        unrolled<4>([&](int v) {
            passed[v] = 4 * groups[v];
            unrolled<3>([&](int k) {
                passed[v] = pick_halves(edges[k], edges[k], groups[v]) <= spins[v] ? passed[v] + 1 : passed[v];
            });
        });
    }
};

#endif
