// Up to 64 dense terms on one word, by look-ups in tables that a fused step keeps from one generation to the next.
// On a GPU that takes a quarter of the instructions that a popcount for each term does. A table of 16 words lies in
// 32 different banks, so the lanes never wait for one another.
#pragma once
#include "problem.cuh"

struct Lookup {
    static constexpr int SIZE = 1 + 2 * 256;
    u64* odd;   // odd[16·g + v]: the terms that are odd on the string whose g-th four bits are v, and the rest 0.
    i64* sums;  // sums[16·g + v]: the weights of the g-th four terms, summed where v has a bit.
    int bit_groups, term_groups;

    static INLINE bool suits(const Function& f, int memo_size) {
        return LANES > 1 && memo_size >= SIZE && f.mask_words == 1 && f.terms <= 64 && !f.factors;
    }

    INLINE Lookup(const Function& f, u64* memo)
        : odd(memo + 1), sums((i64*)memo + 257), bit_groups((f.bits + 3) / 4), term_groups((f.terms + 3) / 4) {
        if (memo[0]) return;
        barrier();
        EACH(bit, 64) {  // First the entries for single bits, of which the others are made.
            u64 terms = 0;
            ROLLED for (int t = f.terms - 1; t >= 0; t--) terms = 2 * terms + (f.masks[t] >> bit & 1);
            int entry = bit / 4 * 16 + (1 << bit % 4);
            odd[entry] = terms, sums[entry] = bit < f.terms ? f.weights[bit] : 0;
        }
        barrier();
        EACH(entry, 256) {
            if (popcount(entry & 15) == 1) continue;
            u64 terms = 0;
            i64 sum = 0;
            unrolled<4>([&](int k) {
                int single = (entry & ~15) + (1 << k);
                if (entry >> k & 1) terms ^= odd[single], sum += sums[single];
            });
            odd[entry] = terms, sums[entry] = sum;
        }
        if (lane() == 0) memo[0] = 1;
        barrier();
    }

    // Joins table[16·g + the g-th four bits of key] over the groups, four groups at a time.
    template <class T, class Join> static INLINE T over_groups(const T* table, int groups, u64 key, Join join) {
        T all = 0;
        unrolled<4>([&](int quarter) {
            if (4 * quarter >= groups) return;
            u32 part = key >> (quarter / 2 * 32);
            unrolled<4>([&](int k) {
                int shift = 16 * (quarter % 2) + 4 * k;
                u32 offset = (shift ? part >> (shift - 3) : part << 3) & 8 * 15;
                all = join(all, *(const T*)((const char*)(table + 64 * quarter + 16 * k) + offset));
            });
        });
        return all;
    }

    INLINE i64 odd_weights(u64 genome) const {
        u64 terms = over_groups(odd, bit_groups, genome, [](u64 a, u64 b) { return a ^ b; });
        return over_groups(sums, term_groups, terms, [](i64 a, i64 b) { return a + b; });
    }
};
