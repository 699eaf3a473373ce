// The work on a pool that comes before any run. It is done on the host, while the device runs the block before.
#include "bits.cuh"
#include "random.cuh"

INLINE u64 draw(u64 key, u64 index) { return scramble(key + (index + 1) * GOLDEN); }  // As hashing.draw.

// Uniform masks and weights. In each round, the terms whose mask an earlier term has draw again.
KERNEL walsh_terms(
    u64 key,           // [runs]
    i64 first,         // [runs]
    i64 count,         // [runs]
    Out<u64> masks,    // [terms, words]
    Out<i64> weights,  // [terms]
    Out<u64> keys,     // scratch[most]
    Out<u8> again,     // scratch[most]
    Out<i32> seen,     // scratch[16, most]
    int bits, int most, int words
) {
    masks += first * words;
    for (int t = 0; t < count; t++) {
        keys[t] = draw(key, 1 + t);
        i64 drawn = draw(keys[t], 0), magnitude = drawn & ((1ll << 47) - 1);
        weights[first + t] = drawn < 0 ? -magnitude : magnitude;
        again[t] = true;
    }
    for (int slots = 8 << bit_length(count);;) {
        for (int w = 0; w < words; w++)
            for (int t = 0; t < count; t++)
                masks[t * words + w] = again[t] ? draw(keys[t], 1 + w) & bits_below(bits, w) : masks[t * words + w];
        __builtin_memset(seen, 0, slots * sizeof(i32));
        bool repeated = false;
        for (int t = 0; t < count; t++) {
            auto holds_mask = [&](int slot) {
                return !__builtin_memcmp(masks + (seen[slot] - 1) * words, masks + t * words, 8 * words);
            };
            int slot = masks[t * words] & (slots - 1);
            while (seen[slot] && !holds_mask(slot)) slot = (slot + 1) & (slots - 1);
            repeated |= again[t] = seen[slot] != 0;
            seen[slot] = t + 1;
        }
        if (!repeated) return;
        for (int t = 0; t < count; t++) keys[t] = draw(keys[t], words + 1);
    }
}

// A hash of each row of items, which may have masks.
KERNEL row_hashes(
    i64 first,      // [runs]
    i64 end,        // [runs]
    In<u64> items,  // [total]
    In<u64> masks,  // [total, words]
    Out<u64> hash,  // [runs]
    int words
) {
    u64 sum = 0;
    auto add_all = [&](int words) {
        for (i64 i = first; i < end; i++) {
            u64 mask = 0;
            for (int w = 0; w < words; w++) mask += masks[i * words + w] * (draw(0, w) | 1);
            sum += draw(items[i] ^ mask, i - first);
        }
    };
    words == 0 ? add_all(0) : words == 1 ? add_all(1) : add_all(words);
    *hash = sum;
}

// Rows over GF(2), stored a word at a time. Each mask is followed by its recipe: the original rows that it sums.
struct Matrix {
    u64* cells;
    int count, words, width;

    INLINE u64& at(int row, int word) const { return cells[(i64)word * count + row]; }
    INLINE bool uses(int row, int term) const { return at(row, words + term / 64) >> term % 64 & 1; }

    INLINE int pivot(int row) const {
        for (int w = 0; w < words; w++)
            if (at(row, w)) return 64 * w + lowest_bit(at(row, w));
        return -1;
    }

    INLINE void clear_below(int row, int column) const {
        if (width == 2) {
            u64 *__restrict__ masks = cells, *__restrict__ recipes = cells + count;
            u64 mask = masks[row], recipe = recipes[row];
            for (int later = row + 1; later < count; later++) {
                u64 hit = -(masks[later] >> column & 1);
                masks[later] ^= mask & hit, recipes[later] ^= recipe & hit;
            }
        } else
            for (int later = row + 1; later < count; later++)
                if (at(later, column / 64) >> column % 64 & 1)
                    for (int w = 0; w < width; w++) at(later, w) ^= at(row, w);
    }
};

// Marks, in `flipped`, the cheapest terms whose syndromes xor to `broken`, and gives their cost.
INLINE i64 cheapest_repair(u64* flipped, u32 broken, int constraints, i32* syndromes, const i64* costs, int count,
                           i64* least, i32* last) {
    for (int state = 0; state < 1 << constraints; state++) least[state] = state ? 1ll << 61 : 0;
    for (;;) {  // Terms come cheapest first, so one that costs as much as the best repair ends the search.
        int term = -1;
        for (int t = 0; t < count; t++)
            if (syndromes[t] > 0 && costs[t] < lesser(least[broken], least[syndromes[t]]) && (term < 0 || costs[t] < costs[term]))
                term = t;
        if (term < 0) break;
        for (int state = 0; state < 1 << constraints; state++) {
            i64 with_term = least[state ^ syndromes[term]] + costs[term];
            last[state] = with_term < least[state] ? term : last[state];
            least[state] = lesser(least[state], with_term);
        }
    }
    for (u32 state = broken; state; state ^= syndromes[last[state]]) flipped[last[state] / 64] ^= 1ull << last[state] % 64;
    return least[broken];
}

// The least sum of a function's dense and sparse terms, and a genome with it: see problems/optimum.py.
KERNEL minimise(
    i64 function,          // [runs]
    In<i64> term_start,    // [starts]
    In<u64> masks,         // [terms, mask_words]
    In<i64> weights,       // [terms]
    In<i64> factor_start,  // [starts]
    In<i64> link_start,    // [factors]
    In<i32> links,         // [all_links]
    In<i64> value_start,   // [factors]
    In<i64> values,        // [all_values]
    Out<u8> solved,        // [runs]
    Out<i64> minimum,      // [runs]
    Out<u64> genome,       // [runs, words]
    Out<u64> cells,        // scratch[most, width]
    Out<u64> odd,          // scratch[width]
    Out<i64> costs,        // scratch[most]
    Out<i32> syndromes,    // scratch[most]
    Out<i64> least,        // scratch[states]
    Out<i32> last,         // scratch[states]
    int most, int width, int states, int mask_words, int words
) {
    i64 term = term_start[function], factor = factor_start[function], total = 0;
    int dense = term_start[function + 1] - term, count = dense + factor_start[function + 1] - factor;
    Matrix rows{cells, count, words, words + (count + 63) / 64};
    __builtin_memset(cells, 0, 8ll * count * rows.width);
    __builtin_memset(odd, 0, 8 * width);  // The parity that each term is to have.
    for (int t = 0; t < count; t++) {
        i64 own = factor + t - dense, weight = t < dense ? weights[term + t] : values[value_start[own]];
        if (t < dense) for (int w = 0; w < lesser(words, mask_words); w++) rows.at(t, w) = masks[(term + t) * mask_words + w];
        else for (i64 l = link_start[own]; l < link_start[own + 1]; l++) rows.at(t, links[l] >> 7) ^= 1ull << (links[l] >> 1 & 63);
        rows.at(t, words + t / 64) = 1ull << t % 64;
        odd[t / 64] |= (u64)(weight > 0) << t % 64;
        total += costs[t] = weight < 0 ? -weight : weight;
        syndromes[t] = 0;
    }
    auto wanted = [&](int row) {
        u64 all = 0;
        for (int w = words; w < rows.width; w++) all ^= rows.at(row, w) & odd[w - words];
        return parity(all);
    };

    int constraints = 0;
    u32 broken = 0;
    for (int row = 0; row < count; row++) {
        if (int column = rows.pivot(row); column >= 0) rows.clear_below(row, column);
        else if (2 << constraints > states) return;
        else {
            for (int t = 0; t <= row; t++) syndromes[t] |= rows.uses(row, t) << constraints;
            broken |= wanted(row) << constraints++;
        }
    }
    *minimum = (broken ? 2 * cheapest_repair(odd, broken, constraints, syndromes, costs, count, least, last) : 0) - total;
    *solved = true;
    for (int row = count - 1; row >= 0; row--) {
        u64 so_far = 0;
        for (int w = 0; w < words; w++) so_far ^= rows.at(row, w) & genome[w];
        if (int column = rows.pivot(row); column >= 0) genome[column / 64] ^= (u64)(parity(so_far) ^ wanted(row)) << column % 64;
    }
}
