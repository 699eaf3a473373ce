// Who lives on. An algorithm may add penalties to fitness, so any 64-bit value must rank safely.
#include "bits.cuh"

constexpr int BLOCK = BREADTH >= 8 ? 64 : 32;
constexpr i64 LAST = ~0ull >> 1;

// A bit for each value of a pack that lies within its array.
INLINE u32 present(int left) { return which_less(ramp(), spread(left)); }

struct List {
    i64 *keys, *rows;

    // Adds the wanted keys, whose rows count up from `row`. It may write a pack past the end.
    INLINE void append(int& length, u32 wanted, Pack values, int row) const {
        int place = append_lanes(wanted, length);
        if (LANES > 1 && !wanted) return;
        store(keys + place, squeeze(values, wanted), PACK);
        store(rows + place, squeeze(ramp() + row, wanted), PACK);
    }
};

// Each item's place within its block is the number of items that precede it. Parallel over items.
INLINE void rank_block(List to, List from, int first, int end) {
    for (int start = first; start < end; start += BREADTH) {
        int i = start + lane(), stop = lesser(start + BREADTH, end), j = first;
        Pack own = load(from.keys + i, end - i), later = {}, earlier = spread(start);
        for (; j < start; j++) count_less(later, own, spread(from.keys[j]));
        for (; j < stop; j++) {
            Pack rival = spread(from.keys[j]);
            earlier = (rival < own) | ((rival == own) & (j < ramp() + i)) ? earlier + 1 : earlier;
        }
        for (; j < end; j++) count_less(earlier, spread(from.keys[j]), own);
        i64 places[PACK];
        store(places, earlier - later, PACK);
        for (int k = 0; k < lesser(PACK, end - i); k++)
            to.keys[places[k]] = from.keys[i + k], to.rows[places[k]] = from.rows[i + k];
    }
}

// Merges first..middle with middle..end. Each lane finds where its share of the output starts, and fills it.
INLINE void merge(List to, List from, int first, int middle, int end) {
    int share = (end - first + LANES - 1) / LANES, done = lesser(lane() * share, end - first);
    int left = first + greater(done - (end - middle), 0), most = lesser(first + done, middle);
    while (left < most) {
        int trial = (left + most) / 2;
        if (from.keys[trial] <= from.keys[middle + done - (trial - first) - 1]) left = trial + 1;
        else most = trial;
    }
    int right = middle + done - (left - first);
    for (int place = first + done; place < lesser(first + done + share, end); place++) {
        int take_left = (left < middle) & ((right >= end) | (from.keys[left] <= from.keys[right]));
        int source = right ^ ((left ^ right) & -take_left);
        to.keys[place] = from.keys[source];
        to.rows[place] = from.rows[source];
        left += take_left;
        right += 1 - take_left;
    }
}

// A stable sort. It reads one item past `length`, to no effect.
INLINE List sort(List list, List spare, int length) {
    barrier();
    for (int first = 0; first < length; first += BLOCK) rank_block(spare, list, first, lesser(first + BLOCK, length));
    for (int width = BLOCK; width < length; width *= 2) {
        List sorted = spare;
        spare = list;
        list = sorted;
        barrier();
        for (int first = 0; first < length; first += 2 * width)
            merge(spare, list, first, lesser(first + width, length), lesser(first + 2 * width, length));
    }
    barrier();
    return spare;
}

INLINE bool is_sorted(const i64* values, int n) {
    u32 disorder = 0;
    PACKED(i, n - 1) disorder |= which_less(load(values + i + 1, n - 1 - i), load(values + i, n - 1 - i));
    return !vote(disorder);
}

// The first row with the least value (with `reverse` all ones, the greatest).
INLINE int first_least(const i64* values, i64 reverse, int n) {
    if (n == 1) return 0;
    Pack least = spread(LAST), rows = ramp() + lane();
    PACKED(i, n) {
        Pack own = load(values + i, n - i, spread(LAST ^ reverse)) ^ reverse;
        rows = own < least ? ramp() + i : rows;
        least = lesser(least, own);
    }
    return least_of(least == least_of(least) ? rows : spread(n));
}

// The best `size` rows of two populations, best first; ties go to the earlier row. Where the parents
// are in order already, only the children that beat the last survivor are sorted and merged in.
KERNEL best(
    In<i64> parent_fitness,  // [runs, n]
    In<u64> parents,         // [runs, n, words]
    In<i64> child_fitness,   // [runs, m]
    In<u64> children,        // [runs, m, words]
    Out<i64> fitness,        // [runs, size]
    Out<u64> genomes,        // [runs, size, words]
    Out<i64> keys,           // scratch[2, room]
    Out<i64> rows,           // scratch[2, room]
    Out<i64> open,           // scratch[room]
    int n, int m, int size, int room, int words
) {
    if (size == 1) {
        int own = first_least(parent_fitness, 0, n), other = m ? first_least(child_fitness, 0, m) : 0;
        bool stays = !m || parent_fitness[own] <= child_fitness[other];
        if (lane() == 0) *fitness = stays ? parent_fitness[own] : child_fitness[other];
        EACH(w, words) genomes[w] = opaque(stays ? parents[own * words + w] : children[other * words + w]);
        return;
    }
    if (n == 1 && m >= size && is_sorted(child_fitness, m)) {  // One newcomer among rows that are in order.
        int place = 0;
        PACKED_TOGETHER(i, size) place += popcount(all_flags(which_less(load(child_fitness + i, size - i, spread(LAST)), spread(*parent_fitness))));
        EACH(i, size) {
            int row = opaque(i - (i > place));
            fitness[i] = i == place ? *parent_fitness : child_fitness[row];
            copy_genome(genomes + i * words, i == place ? parents : children + row * words, words);
        }
        return;
    }
    int kept = is_sorted(parent_fitness, n) ? lesser(n, size) : 0, entrants = 0;
    Pack bar = spread(kept == size ? parent_fitness[size - 1] : 0), least = bar;
    PACKED(i, m) least = lesser(least, load(child_fitness + i, m - i, bar));
    if (kept == size && !vote(which_less(least, bar))) {
        copy(fitness, parent_fitness, size);
        copy(genomes, parents, size * words);
        return;
    }
    List list{keys, rows};
    if (kept == 0) PACKED_TOGETHER(i, n) list.append(entrants, present(n - i), load(parent_fitness + i, n - i), i);
    PACKED_TOGETHER(i, m) {
        Pack own = load(child_fitness + i, m - i, bar);
        list.append(entrants, kept == size ? which_less(own, bar) : present(m - i), own, n + i);
    }
    fill(open, 1, size);
    List sorted = sort(list, List{keys + room, rows + room}, entrants);
    entrants = lesser(entrants, size);

    i64* places = sorted.keys == keys ? keys + room : keys;
    if (PACK > 1 && kept <= 16 * PACK)  // Comparing with every parent is quicker than searching.
        PACKED(i, entrants) {
            Pack own = load(sorted.keys + i, entrants - i), beaten = {};
            for (int j = 0; j < kept; j++) count_less(beaten, own, spread(parent_fitness[j]));
            store(places + i, ramp() + (i + kept) - beaten, entrants - i);
        }
    else
        EACH(i, entrants) places[i] = i + count_up_to(parent_fitness, kept, sorted.keys[i]);
    EACH(i, entrants) if (LANES == 1 || places[i] < size) open[lesser(places[i], (i64)size)] = 0;
    barrier();
    by_width(words, [&](int words) {
        int moved = 0;
        TOGETHER(place, size) {  // A lone lane also fills the entrants' places, to save a branch.
            if (moved == kept) break;
            bool vacant = place < size && open[place];
            int row = append_lanes(vacant, moved);
            if (LANES > 1 && !vacant) continue;
            fitness[place] = parent_fitness[row];
            copy_genome(genomes + place * words, parents + row * words, words);
        }
        EACH(i, entrants) {
            i64 place = places[i], row = sorted.rows[i];
            if (place >= size) break;
            fitness[place] = sorted.keys[i];
            copy_genome(genomes + place * words, row < n ? parents + row * words : children + (row - n) * words, words);
        }
    });
}

// The rows of the k least values (with `reverse` all ones, the greatest), in order; ties go to the earlier row.
INLINE const i64* least_rows(const i64* values, i64 reverse, int n, int k, List list, List spare) {
    auto keys = [&](int i) { return load(values + i, n - i, spread(LAST ^ reverse)) ^ reverse; };
    if (k == 1) {
        int first = first_least(values, reverse, n);
        if (lane() == 0) list.rows[0] = first;
        barrier();
        return list.rows;
    }
    // Any k rows bound the k-th least. The last k are where the previous elite often lies, so few rows pass.
    i64 bar = ~LAST;
    EACH(i, k) bar = opaque(greater(bar, values[n - 1 - i] ^ reverse));
    bar = max_lanes(bar);
    int passed = 0;
    PACKED_TOGETHER(i, n)
        list.append(passed, present(n - i) & ~which_less(spread(bar), keys(i)), keys(i), i);
    return sort(list, spare, passed).rows;
}

// The children, joined by the best `elite` parents. These fill the rows that `size` has beyond the
// children, and after those they replace the worst children.
KERNEL keep_elite(
    In<i64> parent_fitness,  // [runs, n]
    In<u64> parents,         // [runs, n, words]
    In<i64> child_fitness,   // [runs, m]
    In<u64> children,        // [runs, m, words]
    Out<i64> fitness,        // [runs, size]
    Out<u64> genomes,        // [runs, size, words]
    Out<i64> keys,           // scratch[2, room]
    Out<i64> rows,           // scratch[4, room]
    int elite, int n, int m, int size, int room, int words
) {
    copy(fitness, child_fitness, m);
    copy(genomes, children, m * words);
    if (elite == 0) return;
    auto list = [&](int number) { return List{keys + number % 2 * room, rows + number * room}; };
    int vacant = size - m;
    const i64 *best_parents = least_rows(parent_fitness, 0, n, elite, list(0), list(1)), *worst_children = nullptr;
    if (elite > vacant) worst_children = least_rows(child_fitness, -1, m, elite - vacant, list(2), list(3));
    EACH(e, elite) {
        int from = best_parents[e], to = e < vacant ? m + e : worst_children[e - vacant];
        fitness[to] = parent_fitness[from];
        copy_genome(genomes + to * words, parents + from * words, words);
    }
}
