// Counter-based random numbers: SplitMix64's output function over (run key, stream, draw).
// gpu_walsh/hashing.py is the host's side of the same function.
#pragma once
#include "pack.cuh"

constexpr u64 GOLDEN = 0x9E3779B97F4A7C15ull;

template <class T> INLINE T scramble(T z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
    return z ^ (z >> 31);
}

// Uniform in 0..count-1, from 32 random bits.
INLINE int below(u32 bits, u32 count) { return (u64)bits * count >> 32; }

// Stands for a genome in tests of membership. Two different genomes agree with probability 2^-64.
INLINE u64 fingerprint(const u64* genome, int words) {
    u64 state = 0;
    for (int w = 0; w < words; w++) state = scramble(state + GOLDEN + genome[w]);
    return state;
}

INLINE bool contains(const u64* prints, int count, u64 print) {
    u64 found = 0;
    EACH(i, count) found |= prints[i] == print;
    return vote(found);
}

struct Random {
    u64 origin, used;

    INLINE Random(u64 key, u64 stream) : origin(scramble(key ^ scramble(stream))), used(0) {}

    // Draw number `index`, for work that lanes share out.
    INLINE u64 at(u64 index) const { return scramble(origin + index * GOLDEN); }
    INLINE Bits at(u64 first, Pack offsets) const { return scramble(origin + first * GOLDEN + (Bits)offsets * GOLDEN); }
    // The next draw, for work that all lanes follow in step. It counts down, clear of at()'s numbers.
    INLINE u64 next() { return at(--used); }

    INLINE void shuffle(i32* items, int count) {
        barrier();
        if (lane() == 0)
            for (int i = 1; i < count; i++) {
                int j = below(at(used - i), i + 1);
                i32 item = items[i];
                items[i] = items[j];
                items[j] = item;
            }
        used -= count;
        barrier();
    }

    INLINE void permutation(i32* items, int count) {
        barrier();
        EACH(i, count) items[i] = i;
        shuffle(items, count);
    }
};
