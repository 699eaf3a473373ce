// 64 genomes that are evaluated together, in scratch memory.
#pragma once
#include "pack.cuh"

struct Tile {
    u64* words;     // words[64·w + i] is word w of genome i.
    u64* literals;  // literals[link] has a bit for each genome in which that literal is true. Or working room.
    u64* hits;      // 64 words of working room.
    i64* sums;
};

template <int VALUE> struct Constant { static constexpr int value = VALUE; };

// Calls body(Constant<PACKS>), with the fewest packs for each lane that cover `count` genomes.
template <int WIDTH = 64, class Body> INLINE void with_packs(int count, Body body) {
    constexpr int STEP = LANES > 8 ? LANES : 8;
    if constexpr (WIDTH > STEP)
        if (count <= WIDTH - STEP) return with_packs<WIDTH - STEP>(count, body);
    body(Constant<WIDTH / BREADTH>{});
}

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
#endif
