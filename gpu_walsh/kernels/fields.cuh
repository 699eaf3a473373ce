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

    // The first t from `from` on at which flipping bit first + t changes the value by allowed[t] or less, or `count`.
    INLINE int first_within(const u64* x, int first, int from, int count, const double* allowed) const {
        for (; from < count; from += BREADTH) {
            int t = from + lane();
            Pack own = load(field + first + t, count - t), set = (Pack)((Bits{} + x[first >> 6]) >> (Bits)((ramp() + t) & 63)) & 1;
            Pack within = convert<Reals>(set != 0 ? 2 * own : -2 * own) <= same_bits<Reals>(load((const i64*)allowed + t, count - t)) ? spread(0) : spread(1);
            if (u32 found = all_flags(which_less(within, spread(1)))) return lesser(from + lowest_bit(found), count);
        }
        return count;
    }

    template <class Visit> INLINE void each_partner(int v, Visit visit) const {
        const i32* partners = touches.partners + landscape.start[v];
        if (field) EACH(i, (int)(landscape.start[v + 1] - landscape.start[v]))
            if (int partner = opaque(partners[i]); partner < landscape.f.bits) visit(partner);
    }

    INLINE i64 flip_change(const u64* x, i64 value, int v) const {
        return field ? cached_change(x, v) : landscape.flip_change(x, value, v);
    }
};
