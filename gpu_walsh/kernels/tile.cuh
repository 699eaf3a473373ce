// Up to 64 genomes that are evaluated together, and their scratch memory.
#pragma once
#include "bits.cuh"

struct Tile {
    const u64* genomes;
    int count, stride;
    u64* words;     // Once staged, words[64·w + i] is word w of genome i.
    u64* literals;  // literals[link] has a bit for each genome in which that literal is true. Or working room.
    u64* hits;      // 64 words of working room.
    i64* sums;

    // This lane's packs of word w. The first WHOLE are known to be full, and `apart` is the stride.
    template <int PACKS, int WHOLE = 0> INLINE void read(Pack* packs, int apart, int w) const {
        unrolled<PACKS>([&](int k) {
            int i = k * BREADTH + lane();
            packs[k] = load_column(genomes + i * apart, apart, w, k < WHOLE ? PACK : count - i);
        });
    }

    INLINE void stage(int needed) const {
        ROLLED for (int w = 0; w < needed; w++) {
            Pack packs[64 / BREADTH];
            by_width(stride, [&](int apart) { read<64 / BREADTH>(packs, apart, w); });
            unrolled<64 / BREADTH>([&](int k) { pack_of(words + 64 * w, k) = packs[k]; });
        }
    }
};

template <int VALUE> struct Constant { static constexpr int value = VALUE; };

// Calls body(Constant<PACKS>), with the fewest packs for each lane that cover `count` genomes.
template <int WIDTH = 64, class Body> INLINE void with_packs(int count, Body body) {
    constexpr int STEP = LANES > 8 ? LANES : 8;
    if constexpr (WIDTH > STEP)
        if (count <= WIDTH - STEP) return with_packs<WIDTH - STEP>(count, body);
    body(Constant<WIDTH / BREADTH>{});
}
