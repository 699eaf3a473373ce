// Adds a function's sparse terms, clauses or tables to a tile's sums.
#pragma once
#include "problem.cuh"
#include "tile.cuh"
#include "x86/factors.cuh"

INLINE void find_literals(const Function& f, const Tile& tile) {
    for (int w = 0; w < f.words; w++) {
        transpose(tile.hits, tile.words + 64 * w);
        PACKED(v, 64) unrolled<2>([&](int half) {
            Pack column = load(tile.hits + v, PACK), link = ramp() + half * PACK;
            Pack literals = pick(column, ~column, (link >> 1) + (link & 1) * PACK);
            store(tile.literals + 128 * w + 2 * v + half * PACK, literals, PACK);
        });
    }
    barrier();
}

// hits[j] gets a bit for each genome on which factor first + j counts: a term that is odd, or a clause that fails.
// That takes one word operation for each variable. Parallel over factors.
INLINE void find_hits(const Function& f, const Tile& tile, int first, int count) {
    auto join_literals = [&](auto join, u64 last) {
        EACH(j, count) {
            const i32 *link = f.links + f.link_start[first + j], *end = f.links + f.link_start[first + j + 1];
            u64 hits = 0;
            if (end - link == 3) unrolled<3>([&](int k) { hits = join(hits, tile.literals[link[k]]); });
            else for (; link < end; link++) hits = opaque(join(hits, tile.literals[*link]));
            tile.hits[j] = hits ^ last;
        }
    };
    barrier();
    if (f.kind == PARITY) join_literals([](u64 a, u64 b) { return a ^ b; }, 0);
    else join_literals([](u64 a, u64 b) { return a | b; }, ~0ull);
    fill(tile.hits + count, 0, 64 - count);
    barrier();
}

// Adds `scale` times the weights of the factors that hit each genome. Parallel over genomes.
template <int PACKS> INLINE void add_hits(const Tile& tile, const i64* weights, int count, i64 scale) {
    Pack sum[PACKS] = {};
#ifdef WIDE_PACKS
    add_hits_by_fours<PACKS>(sum, tile, weights, count);
#else
    for (int j = 0; j < count; j++)
        unrolled<PACKS>([&](int k) {
            Bits own = (Bits{} + 1) << (Bits)(ramp() + k * BREADTH + lane());
            add_if_any(sum[k], (Pack)own, spread(tile.hits[j]), spread(weights[j]));
        });
#endif
    unrolled<PACKS>([&](int k) { pack_of(tile.sums, k) += sum[k] * scale; });
}

// A term takes twice its weight from `all_even` where it is odd. A clause adds its weight where it fails.
BULKY void add_sparse(Function f, Tile tile) {
    find_literals(f, tile);
    i64 scale = f.kind == PARITY ? -2 : 1;
    for (int first = 0; first < f.factors; first += 64) {
        int count = lesser(64, f.factors - first);
        const i64* weights = f.values + f.value_start[0] + first;
        Bits differences = {};
        PACKED(j, count) differences |= (Bits)(load(weights + j, count - j, spread(weights[0])) ^ weights[0]);
        find_hits(f, tile, first, count);
        if (vote(any_set(differences)))
            with_packs(tile.count, [&](auto packs) INLINED {
                add_hits<decltype(packs)::value>(tile, weights, count, scale);
            });
        else {  // Equal weights need only a count.
            transpose(tile.hits, tile.hits);
            i64 amount = scale * weights[0];
            EACH(i, (tile.count + 7) & ~7) tile.sums[i] += (i64)popcount(tile.hits[i]) * amount;
        }
    }
}

// Parallel over genomes.
template <int PACKS> INLINE void add_tables(const Function& f, const Tile& tile) {
    Pack sum[PACKS] = {};
    for (int j = 0; j < f.factors; j++) {
        const i32* links = f.links + f.link_start[j];
        const i64* table = f.values + f.value_start[j];
        int order = f.link_start[j + 1] - f.link_start[j];
#ifdef WIDE_PACKS
        if (order <= 8) {
            add_small_table<PACKS>(sum, tile, links, order, table);
            continue;
        }
#endif
        Pack row[PACKS] = {};
        for (int i = 0; i < order; i++) {
            int v = variable_of(links[i]);
            unrolled<PACKS>([&](int k) {
                add_if_any(row[k], pack_of(tile.words + (v & ~63), k), spread(1ull << (v & 63)), spread(1ll << i));
            });
        }
        if constexpr (PACK == 1)
            unrolled<PACKS>([&](int k) { sum[k] += table[first_of(row[k])]; });
        else {
            unrolled<PACKS>([&](int k) { pack_of(tile.hits, k) = row[k]; });
            EACH(i, PACKS * PACK) tile.sums[i] += table[tile.hits[i]];
        }
    }
    unrolled<PACKS>([&](int k) { pack_of(tile.sums, k) += sum[k]; });
}

BULKY void add_tables(Function f, Tile tile) {
#ifdef WIDE_PACKS
    find_literals(f, tile);
#endif
    with_packs(tile.count, [&](auto packs) INLINED { add_tables<decltype(packs)::value>(f, tile); });
}
