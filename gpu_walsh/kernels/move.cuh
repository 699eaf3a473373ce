// What a move does to a function's value, at the cost of the factors that it touches. Parallel over those.
#pragma once
#include "problem.cuh"

// For each variable of each function that has factors, the factors that read it.
BUNDLE Touches {
    In<i64> variable_start;  // [function_ends]
    In<i64> start;           // [variable_ends]
    In<i32> factors;         // [all_links]
};

struct Landscape {
    Function f;
    const i64* start;
    const i32* factors;

    INLINE Landscape(const Problem& pool, const Touches& touches, i64 index)
        : f(pool, index), start(touches.start + touches.variable_start[index]), factors(touches.factors) {}

    // The change in factor j when the variables for which flips(v) holds are flipped. Where several of its
    // variables flip, it is met once for each, and counts only when met through the first.
    template <class Flips> INLINE i64 factor_change(int j, int through, const u64* x, Flips flips) const {
        const i32* links = f.links + f.link_start[j];
        const i64* values = f.values + f.value_start[j];
        int order = f.link_start[j + 1] - f.link_start[j];
        u32 before = 0, flipped = 0, earlier = 0;
        for (int i = 0; i < order; i++) {
            int v = variable_of(links[i]), place = f.kind == PARITY ? 0 : i;
            u32 flip = flips(v);
            before = opaque(before ^ (u32)(bit_of(x, v) ^ negated(links[i])) << place);
            flipped ^= flip << place;
            earlier |= flip & (v < through);
        }
        u32 after = before ^ flipped;
        i64 change = f.kind == TABLE    ? values[after] - values[before]
                     : f.kind == CLAUSE ? values[0] * ((after == 0) - (before == 0))
                                        : values[0] * 2 * ((i32)before - (i32)after);
        return change & ((i64)earlier - 1);
    }

    template <class Flips> INLINE i64 touched_change(int v, const u64* x, Flips flips) const {
        i64 change = 0, first = start[v];
        EACH(i, (int)(start[v + 1] - first)) change += factor_change(factors[first + i], v, x, flips);
        return change;
    }

    // The change in the dense terms when x is xored with the string whose w-th word is move(w).
    template <class Move> INLINE Pack dense_change(const u64* x, Move move) const {
        Pack change = {};
        PACKED(t, f.terms) {
            const u64* masks = f.masks + (i64)t * f.mask_words;
            int left = f.terms - t;
            Pack sign, turn, term = load(f.weights + t, left);
            if (f.mask_words == 1) sign = load(masks, left) & (i64)x[0], turn = load(masks, left) & (i64)move(0);
            else {
                u64 signs[PACK] = {}, turns[PACK] = {};
                for (int k = 0; k < lesser(PACK, left); k++, masks += f.mask_words)
                    for (int w = 0; w < f.words; w++) signs[k] ^= masks[w] & x[w], turns[k] ^= masks[w] & move(w);
                sign = load(signs, PACK), turn = load(turns, PACK);
            }
            add_if_odd(term, sign, -2 * term);
            add_if_odd(change, turn, term);
        }
        return -2 * change;
    }

    INLINE i64 total(Pack dense, i64 touched) const {
        return LANES > 1 ? sum_lanes(first_of(dense) + touched) : touched + (f.terms ? sum_of(dense) : 0);
    }

    INLINE i64 flip_change(const u64* x, int bit) const {
        i64 change = f.factors ? touched_change(bit, x, [&](int v) { return v == bit; }) : 0;
        return total(dense_change(x, [&](int w) { return bit_in_word(bit, w); }), change);
    }

    // `move` has a 1 at each bit to flip.
    INLINE i64 move_change(const u64* x, const u64* move) const {
        i64 change = 0;
        if (f.factors)
            for (int w = 0; w < f.words; w++)
                for (u64 left = move[w] & bits_below(f.bits, w); left; left &= left - 1)
                    change += touched_change(64 * w + lowest_bit(left), x, [&](int v) { return bit_of(move, v); });
        return total(dense_change(x, [&](int w) { return move[w]; }), change);
    }
};

// The barriers keep a lane from changing a string that another is still reading.
INLINE void apply_flip(u64* x, int bit) {
    barrier();
    if (lane() == 0) x[bit >> 6] ^= 1ull << (bit & 63);
    barrier();
}

template <class Word> INLINE void rewrite(u64* x, int words, Word word) {
    barrier();
    EACH(w, words) x[w] = word(w);
    barrier();
}

INLINE void apply_move(u64* x, const u64* move, int words) {
    rewrite(x, words, [&](int w) { return x[w] ^ move[w]; });
}
