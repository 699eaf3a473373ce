// Roulette wheels. pick_rows(rows, count, spins) finds the rows of up to 64 spins, which lie below the wheel's
// total. spins(i) is a pack that holds spin i in the low half of a value and spin i + 32 in the high half.
#pragma once
#include "pack.cuh"

// Of the items without their lowest `drop` bits. Returns the total, which may be too large for `sums`.
INLINE u64 running_sums(u32* sums, const u32* items, int count, int drop = 0) {
    u64 total = 0;
    TOGETHER(i, count) {
        u64 reach = total + scan_lanes<u64>(i < count ? items[i] >> drop : 0);
        if (i < count) sums[i] = reach;
        total = from_lane(reach, LANES - 1);
    }
    return total;
}

INLINE void store_both_halves(u32* to, Pack values) {
    store_halves(to, values, PACK);
    store_halves(to + 32, values >> 32, PACK);
}

struct Wheel {
    u32* edges;  // The running sums of the weights.
    u32* guide;  // How many rows end before each sector of the wheel, which has from n/2 to 2n sectors.
    u32 total;
    int n, coarse;

    // On a CPU, counting over the top 15 bits of all 64 spins at once is quicker than a guide.
    INLINE bool counts() const { return LANES == 1 && n <= 64; }

    INLINE Wheel(u32* sums, u32* table, const u32* weights, int rows) : edges(sums), guide(table), n(rows) {
        u64 whole = running_sums(edges, weights, n);
        total = whole >> 32 ? running_sums(edges, weights, n, bit_length(whole) - 32) : whole;
        coarse = greater(bit_length(total) - (counts() ? 15 : bit_length(n)), 0);
        if (counts()) return;
        int sectors = (total >> coarse) + 1;
        EACH(s, sectors + 1) guide[s] = 0;
        barrier();
        EACH(i, n - 1) atomic_increment(guide + lesser(edges[i] >> coarse, sectors - 1u) + 1);
        barrier();
        running_sums(guide, guide, sectors);
    }

    // Both ways of starting a search can fall a little short of the row, and this walks the rest.
    INLINE u32 walk_from(u32 row, u32 spin) const {
        while (edges[row] <= spin && row < n - 1u) row++;
        return row;
    }

    template <class Spins> INLINE void pick_rows(u32* rows, int count, Spins spins) const {
        barrier();
        PACKED(i, 32) store_both_halves(rows + i, (Pack)spins(i));
        if (counts()) {
            short passed[64] = {}, own[64];
            for (int i = 0; i < 64; i++) own[i] = rows[i] >> coarse;
            for (int j = 0; j < n - 1; j++) {
                short edge = edges[j] >> coarse;
                for (int i = 0; i < 64; i++) passed[i] += edge < own[i];
            }
            EACH(i, count) rows[i] = walk_from(passed[i], rows[i]);
        } else
            EACH(i, count) {
                u32 row = guide[rows[i] >> coarse];
                row += (edges[row] <= rows[i]) & (row < n - 1u);  // Usually enough, and it needs no branch.
                rows[i] = walk_from(row, rows[i]);
            }
    }
};

#ifdef WIDE_PACKS

// Up to 64 rows, in four registers that are searched for all the spins at once.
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
