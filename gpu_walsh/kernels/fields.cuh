// Cached gains. In a quadratic function, flipping v changes the value by −2·spin(v)·field(v), where a spin is 1 for a
// bit that is 0 and −1 for a 1. A flip changes only its partners' fields. A fused step keeps them in its memo.
#pragma once
#include "move.cuh"

struct Fields {
    const Landscape& landscape;
    const Touches& touches;
    u64* known;  // The string that the fields belong to.
    i64* field;  // Null where there are none, and changes are worked out as they are asked for.

    // The memo has room, or not, for a flag, a string, and one more field than there are bits.
    INLINE Fields(const Landscape& own, const Touches& lists, u64* memo, int memo_size, const u64* x)
        : landscape(own), touches(lists), known(memo + 1), field(nullptr) {
        const Function& f = landscape.f;
        if (memo_size == 0 || f.terms || !f.factors) return;
        field = (i64*)known + f.words;
        barrier();
        if (!memo[0]) {  // Start from the string of zeros.
            EACH(v, f.bits) {
                i64 sum = 0;
                for (u64 at = landscape.start[v]; at < landscape.start[v + 1]; at++) sum += touches.couplings[at];
                field[v] = sum;
            }
            EACH(w, f.words) known[w] = 0;
            barrier();
            if (lane() == 0) memo[0] = 1, field[f.bits] = 0;
        }
        follow(x);
    }

    // Brings the fields up to date with x.
    INLINE void follow(const u64* x) const {
        if (!field) return;
        barrier();
        for (int w = 0; w < landscape.f.words; w++)
            for (u64 left = (x[w] ^ known[w]) & bits_below(landscape.f.bits, w); left; left &= left - 1)
                flip(64 * w + lowest_bit(left));
    }

    INLINE void flip(int v) const {
        if (!field) return;
        i64 first = landscape.start[v], twice_spin = 2 - 4 * bit_of(known, v), *own = field;
        const i32* partners = touches.partners + first;
        const i64* couplings = touches.couplings + first;
        apply_flip(known, v);
        EACH(i, (int)(landscape.start[v + 1] - first)) own[opaque(partners[i])] -= (u64)twice_spin * couplings[i];
        barrier();
    }

    INLINE i64 cached_change(const u64* x, int v) const { return (4 * bit_of(x, v) - 2) * field[v]; }

    INLINE i64 flip_change(const u64* x, i64 value, int v) const {
        return field ? cached_change(x, v) : landscape.flip_change(x, value, v);
    }
};
