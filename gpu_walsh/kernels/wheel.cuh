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

// A search can start a little short of the row, and this walks the rest.
INLINE u32 walk_from(const u32* edges, int n, u32 row, u32 spin) {
    while (edges[row] <= spin && row < n - 1u) row++;
    return row;
}

// The running sums of the weights, with as many low bits dropped as it takes to fit. Returns their total.
INLINE u32 wheel_edges(u32* edges, const u32* weights, int n) {
    u64 whole = running_sums(edges, weights, n);
    return whole >> 32 ? running_sums(edges, weights, n, bit_length(whole) - 32) : whole;
}

struct Wheel {
    u32* edges;  // The running sums of the weights.
    u32* guide;  // How many rows end before each sector of the wheel, which has from n/2 to 2n sectors.
    u32 total;
    int n, coarse;

    INLINE Wheel(u32* sums, u32* table, const u32* weights, int rows) : edges(sums), guide(table), n(rows) {
        total = wheel_edges(edges, weights, n);
        coarse = greater(bit_length(total) - bit_length(n), 0);
        int sectors = (total >> coarse) + 1;
        EACH(s, sectors + 1) guide[s] = 0;
        barrier();
        EACH(i, n - 1) atomic_increment(guide + lesser(edges[i] >> coarse, sectors - 1u) + 1);
        barrier();
        running_sums(guide, guide, sectors);
    }

    template <class Spins> INLINE void pick_rows(u32* rows, int count, Spins spins) const {
        barrier();
        PACKED(i, 32) store_both_halves(rows + i, (Pack)spins(i));
        EACH(i, count) {
            u32 row = guide[rows[i] >> coarse];
            row += (edges[row] <= rows[i]) & (row < n - 1u);  // Usually enough, and it needs no branch.
            rows[i] = walk_from(edges, n, row, rows[i]);
        }
    }
};
