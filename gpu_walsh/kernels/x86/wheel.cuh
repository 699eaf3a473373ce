// Wheels of up to 64 rows, which are searched for all the spins at once.
#pragma once
#include "wheel.cuh"

#ifdef X86_PACKS

// It counts the edges that each spin has passed, by their top 15 bits.
struct CountingWheel {
    u32 *edges, total;
    int n;

    INLINE CountingWheel(u32* sums, const u32* weights, int rows) : edges(sums), n(rows) {
        total = wheel_edges(edges, weights, n);
    }

    template <class Spins> INLINE void pick_rows(u32* rows, int count, Spins spins) const {
        int coarse = greater(bit_length(total) - 15, 0);
        short passed[64] = {}, own[64];
        PACKED(i, 32) store_both_halves(rows + i, (Pack)spins(i));
        for (int i = 0; i < 64; i++) own[i] = rows[i] >> coarse;
        for (int j = 0; j < n - 1; j++) {
            short edge = edges[j] >> coarse;
            for (int i = 0; i < 64; i++) passed[i] += edge < own[i];
        }
        for (int i = 0; i < count; i++) rows[i] = walk_from(edges, n, passed[i], rows[i]);
    }
};

#ifdef WIDE_PACKS

// Its edges lie in four registers.
struct SmallWheel {
    Halves edges[4];  // Value j of edges[k] is the running sum of the weights up to row 4j + k.
    u32 total, last;
    bool overflows;  // Then it is of no use.

    static INLINE Halves pick_halves(Halves low, Halves high, Halves places) {
        asm("vpermi2d %2, %1, %0" : "+v"(places) : "v"(low), "v"(high));
        return places;
    }

    INLINE SmallWheel(const u32* weights, int n) : last(n - 1) {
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
        Halves fell = (Halves)(edges[0] < pick_halves(edges[3], Halves{}, j - 1));
        unrolled<3>([&](int k) { fell |= (Halves)(edges[k + 1] < edges[k]); });
        overflows = any_set((Bits)fell);
    }

    template <class Spins> INLINE void pick_rows(u32* rows, int, Spins spin) const {
        Halves spins[4], groups[4] = {};
        unrolled<4>([&](int v) { spins[v] = (Halves)spin(8 * v); });
        unrolled<4>([&](int level) {
            unrolled<4>([&](int v) {
                Halves edge = pick_halves(edges[3], edges[3], groups[v] + (8 >> level) - 1);
                groups[v] = edge <= spins[v] ? groups[v] + (8 >> level) : groups[v];
            });
        });
        unrolled<4>([&](int v) {
            Halves row = 4 * groups[v];
            unrolled<3>([&](int k) { row = pick_halves(edges[k], edges[k], groups[v]) <= spins[v] ? row + 1 : row; });
            store_both_halves(rows + 8 * v, (Pack)lesser(row, Halves{} + last));  // If the total is 0, all pass.
        });
    }
};

#endif

template <class Draw> INLINE void draw_from_small_wheel(u32* edges, const u32* weights, int n, Draw draw_from) {
#ifdef WIDE_PACKS
    if (SmallWheel wheel(weights, n); !wheel.overflows) return draw_from(wheel);
#endif
    draw_from(CountingWheel(edges, weights, n));
}

#endif
