// Who lives on. An algorithm may add penalties to fitness, so any 64-bit value must rank safely.
#include "bits.cuh"

constexpr int BLOCK = 32;
constexpr i64 LAST = ~0ull >> 1;

struct List {
    i64* keys;
    i32* rows;
};

// Each item's place within its block is the number of items that precede it. Parallel over items.
INLINE void rank_block(List to, List from, int first, int count) {
    constexpr int OWN = BLOCK / LANES;
    i64 own[OWN], places[OWN] = {};
    for (int k = 0; k < OWN; k++) own[k] = from.keys[first + k + lane()];
    for (i64 j = 0; j < count; j++) {
        i64 rival = from.keys[first + j];
        for (i64 k = 0; k < OWN; k++) places[k] += (rival < own[k]) | ((rival == own[k]) & (j < k + lane()));
    }
    for (int k = 0; k < OWN && k + lane() < count; k++) {
        to.keys[first + places[k]] = own[k];
        to.rows[first + places[k]] = from.rows[first + k + lane()];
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

// A stable sort. The lists have room for a block past `length`, which is read but has no effect.
INLINE List sort(List list, List spare, int length) {
    barrier();
    for (int first = 0; first < length; first += BLOCK) rank_block(spare, list, first, lesser(BLOCK, length - first));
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
    Out<i32> rows,           // scratch[2, room]
    Out<u64> ahead,          // scratch[room]
    int n, int m, int size, int room, int words
) {
    prefetch(parents, n * words);
    prefetch(children, m * words);
    i64 disorder = 0, promise = 0;
    EACH(i, n - 1) disorder |= parent_fitness[i + 1] < parent_fitness[i];
    int kept = vote(disorder) ? 0 : lesser(n, size), entrants = 0;
    i64 bar = kept == size ? parent_fitness[size - 1] : 0;
    EACH(i, m) promise |= child_fitness[i] < bar;
    if (kept == size && !vote(promise)) {
        copy(fitness, parent_fitness, size);
        copy(genomes, parents, size * words);
        return;
    }
    if (kept == 0) {
        EACH(i, n) keys[i] = parent_fitness[i], rows[i] = i;
        entrants = n;
    }
    TOGETHER(i, m) {
        bool enters = i < m && (child_fitness[i] < bar) | (kept < size);
        int place = append_lanes(enters, entrants);
        if (LANES == 1 || enters) keys[place] = child_fitness[i], rows[place] = n + i;
    }
    EACH(i, kept + 1) ahead[i] = 0;  // ahead[i]: the entrants that go between parent i − 1 and parent i.
    List sorted = sort(List{keys, rows}, List{keys + room, rows + room}, entrants);
    EACH(i, lesser(entrants, size)) {
        int passed = count_up_to(parent_fitness, kept, sorted.keys[i]), place = i + passed, row = sorted.rows[i];
        atomic_increment(ahead + passed);
        if (place >= size) continue;
        fitness[place] = sorted.keys[i];
        copy_genome(genomes + place * words, row < n ? parents + row * words : children + (row - n) * words, words);
    }
    barrier();
    auto move_parents = [&](int stride) {
        int moved = 0;
        TOGETHER(i, kept) {
            int shift = moved + scan_lanes(i < kept ? (int)ahead[i] : 0), place = i + shift;
            moved = from_lane(shift, LANES - 1);
            if (i >= kept || place >= size) continue;
            fitness[place] = parent_fitness[i];
            copy_genome(genomes + place * stride, parents + i * stride, stride);
        }
    };
    if (words == 1) move_parents(1);
    else move_parents(words);
}

// The rows of the k least values (with `reverse` all ones, the greatest), in order; ties go to the earlier row.
INLINE const i32* least_rows(const i64* values, i64 reverse, int n, int k, List list, List spare) {
    auto key = [&](i64 i) { return values[i] ^ reverse; };
    i64 bar = k == 1 ? LAST : ~LAST, first = n;
    if (k == 1) {
        EACH(i, n) bar = lesser(bar, key(i));
        bar = min_lanes(bar);
        for (i64 i = lane(); i < n; i += LANES) first = lesser(first, key(i) == bar ? i : n);
        first = min_lanes(first);
        if (lane() == 0) list.rows[0] = first;
        barrier();
        return list.rows;
    }
    // Any k rows bound the k-th least. The last k are where the previous elite often lies, so few rows pass.
    EACH(i, k) bar = opaque(greater(bar, key(n - 1 - i)));
    bar = max_lanes(bar);
    int passed = 0;
    TOGETHER(i, n) {
        bool passes = i < n && key(i) <= bar;
        int place = append_lanes(passes, passed);
        if (LANES == 1 || passes) list.keys[place] = key(i), list.rows[place] = i;
    }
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
    Out<i32> rows,           // scratch[4, room]
    int elite, int n, int m, int size, int room, int words
) {
    prefetch(parents, n * words);
    copy(fitness, child_fitness, m);
    copy(genomes, children, m * words);
    if (elite == 0) return;
    auto list = [&](int number) { return List{keys + number % 2 * room, rows + number * room}; };
    int vacant = size - m;
    const i32 *best_parents = least_rows(parent_fitness, 0, n, elite, list(0), list(1)), *worst_children = nullptr;
    if (elite > vacant) worst_children = least_rows(child_fitness, -1, m, elite - vacant, list(2), list(3));
    EACH(e, elite) {
        int from = best_parents[e], to = e < vacant ? m + e : worst_children[e - vacant];
        fitness[to] = parent_fitness[from];
        copy_genome(genomes + to * words, parents + from * words, words);
    }
}
