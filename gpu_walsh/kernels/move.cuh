// What a move does to a function's value, at the cost of the factors that it touches. Parallel over those.
#pragma once
#include "problem.cuh"

// For each variable of each function that has factors, the factors that read it. In a pool of sparse terms of order 1
// or 2, also each one's weight and its other variable, which is `bits` if there is none.
BUNDLE Touches {
    In<i64> variable_start;  // [function_ends]
    In<u64> start;           // [variable_ends]
    In<i32> factors;         // [all_links]
    In<i32> partners;        // [quadratic_links]
    In<i64> couplings;       // [quadratic_links]
};

struct Landscape {
    Function f;
    const u64* start;
    const i32* factors;
    u64* room;  // For a formula: three strings and a word.

    INLINE Landscape(const Problem& pool, const Touches& touches, i64 index, u64* spare)
        : f(pool, index), start(touches.start + touches.variable_start[index]), factors(touches.factors), room(spare) {}

    // A formula is worked out afresh.
    template <class Move> INLINE i64 formula_after(const u64* x, Move move) const {
        barrier();
        EACH(w, f.words) room[1 + w] = opaque(x[w] ^ move(w));
        barrier();
        f.formula_of_rows((i64*)room, room + 1, 1, f.words, room + 1 + f.words);
        barrier();
        return room[0];
    }

    // The change in cost, times the scale, that a change in fitness stands for.
    INLINE double as_cost(i64 value, i64 change) const {
        return f.is_formula() && change ? cost_of_rank(value + change) - cost_of_rank(value) : change;
    }

    template <class Flips>
    INLINE int long_clause_change(const i32* links, int order, int through, const u64* x, Flips flips) const {
        int before = 0, after = 0, earlier = 0;
        ROLLED for (int i = 0; i < order; i++) {
            int v = variable_of(links[i]), holds = bit_of(x, v) ^ negated(links[i]), flip = flips(v);
            before = opaque(before | holds), after |= holds ^ flip, earlier |= flip & (v < through);
        }
        return earlier ? 0 : before - after;
    }

    // The change in factor j when the variables for which flips(v) holds are flipped. Where several of its
    // variables flip, it is met once for each, and counts only when met through the first.
    template <class Flips> INLINE i64 factor_change(int j, int through, const u64* x, Flips flips) const {
        const i32* links = f.links + f.link_start[j];
        const i64* values = f.values + f.value_start[j];
        int order = f.link_start[j + 1] - f.link_start[j];
        if (order > 32 && f.kind == CLAUSE) return values[0] * long_clause_change(links, order, through, x, flips);
        u32 before = 0, flipped = 0, earlier = 0;
        auto read = [&](int i) INLINED {
            int v = variable_of(links[i]), place = f.kind == PARITY ? 0 : i;
            u32 flip = flips(v);
            before = opaque(before ^ (u32)(bit_of(x, v) ^ negated(links[i])) << place);
            flipped ^= flip << place;
            earlier |= flip & (v < through);
        };
        if (LANES == 1 && order == 3) unrolled<3>(read);
        else if (LANES == 1 && order == 5) unrolled<5>(read);
        else for (int i = 0; i < order; i++) read(i);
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

    // This lane's share of the change in the dense terms when x is xored with the string whose w-th word is move(w).
    template <class Move> INLINE i64 dense_change(const u64* x, Move move) const {
        i64 change = 0;
        if (PACK > 1 && f.mask_words == 1 && f.terms) {
            Pack turned = {};
            PACKED(t, f.terms) {
                Pack masks = load(f.masks + t, f.terms - t), terms = load(f.weights + t, f.terms - t);
                add_if_odd(terms, masks & (i64)x[0], -2 * terms);
                add_if_odd(turned, masks & (i64)move(0), terms);
            }
            change = sum_of(turned);
        } else
            EACH(t, f.terms) {
                const u64* mask = f.masks + (i64)t * f.mask_words;
                u64 sign = 0, turn = 0;
                for (int w = 0; w < f.words; w++) sign ^= mask[w] & x[w], turn ^= mask[w] & move(w);
                i64 odd = -(i64)parity(sign);
                change += ((f.weights[t] ^ odd) - odd) & -(i64)parity(turn);
            }
        return -2 * change;
    }

    // `value` is x's fitness.
    INLINE i64 flip_change(const u64* x, i64 value, int bit) const {
        if (f.is_formula()) return formula_after(x, [&](int w) { return bit_in_word(bit, w); }) - value;
        i64 change = dense_change(x, [&](int w) { return bit_in_word(bit, w); });
        if (f.factors) change += touched_change(bit, x, [&](int v) { return v == bit; });
        return sum_lanes(change);
    }

    INLINE int flips_in(const u64* move) const {
        int count = 0;
        for (int w = 0; w < f.words; w++) count = opaque(count + popcount(move[w]));
        return count;
    }

    // `move` has a 1 at each bit to flip.
    INLINE i64 move_change(const u64* x, i64 value, const u64* move) const {
        if (f.is_formula()) return formula_after(x, [&](int w) { return move[w]; }) - value;
        i64 change = dense_change(x, [&](int w) { return move[w]; });
        if (LANES == 1 && f.factors && f.factors <= 64) {  // Each touched factor is met once.
            u64 touched = 0;
            for (int w = 0; w < f.words; w++)
                for (u64 left = move[w] & bits_below(f.bits, w); left; left &= left - 1)
                    for (u64 v = 64 * w + lowest_bit(left), at = start[v]; at < start[v + 1]; at++)
                        touched = opaque(touched | 1ull << factors[at]);
            for (; touched; touched &= touched - 1)
                change += factor_change(lowest_bit(touched), 0, x, [&](int v) { return bit_of(move, v); });
        } else if (f.factors && 3 * flips_in(move) > f.bits)  // Most factors would be met several times.
            EACH(j, f.factors) change += factor_change(j, 0, x, [&](int v) { return bit_of(move, v); });
        else if (f.factors)
            for (int w = 0; w < f.words; w++)
                for (u64 left = move[w] & bits_below(f.bits, w); left; left &= left - 1)
                    change += touched_change(64 * w + lowest_bit(left), x, [&](int v) { return bit_of(move, v); });
        return sum_lanes(change);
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
