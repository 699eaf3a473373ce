// Who lives on.
#include "bits.cuh"

constexpr int BLOCK = 32;

struct List {
    i64* keys;
    i32* rows;
};

// A stable sort. Blocks are ranked by counting and then merged by searching, both parallel over items.
INLINE List sort(List list, List spare, int length) {
    EACH(i, BLOCK) list.keys[length + i] = WORST + 1;
    barrier();
    EACH(i, length) {
        int first = i & -BLOCK;
        i64 key = list.keys[i], place = first, own = i - first;
        const i64* block = list.keys + first;
#pragma GCC unroll 1
        for (i64 j = 0; j < BLOCK; j++) place += block[j] < key + (j < own);
        spare.keys[place] = key;
        spare.rows[place] = list.rows[i];
    }
    for (int width = BLOCK; width < length; width *= 2) {
        List sorted = spare;
        spare = list;
        list = sorted;
        barrier();
        EACH(i, length) {
            int other = (i & -width) ^ width;
            i64 key = list.keys[i];
            int passed = count_up_to(list.keys + other, greater(lesser(width, length - other), 0), key - (other > i));
            int place = (i & ~width) + passed;
            spare.keys[place] = key;
            spare.rows[place] = list.rows[i];
        }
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
    Out<i32> sources,        // scratch[size]
    int n, int m, int size, int room, int words
) {
    i64 disorder = 0, promise = 0;
    EACH(i, n - 1) disorder |= parent_fitness[i + 1] - parent_fitness[i];
    int kept = vote(disorder < 0) ? 0 : lesser(n, size), entrants = 0;
    i64 bar = kept == size ? parent_fitness[size - 1] : WORST + 1;
    EACH(i, m) promise |= child_fitness[i] - bar;
    if (kept == size && !vote(promise < 0)) {
        copy(fitness, parent_fitness, size);
        copy(genomes, parents, size * words);
        return;
    }
    if (kept == 0) {
        EACH(i, n) keys[i] = parent_fitness[i], rows[i] = i;
        entrants = n;
    }
    TOGETHER(i, m) {
        bool enters = i < m && child_fitness[i] < bar;
        int place = append_lanes(enters, entrants);
        if (LANES == 1 || enters) keys[place] = child_fitness[i], rows[place] = n + i;
    }
    EACH(i, size) sources[i] = -1;
    List sorted = sort(List{keys, rows}, List{keys + room, rows + room}, entrants);
    EACH(i, lesser(entrants, size)) {
        int place = i + count_up_to(parent_fitness, kept, sorted.keys[i]);
        if (place < size) sources[place] = sorted.rows[i];
    }
    barrier();
    int next_parent = 0;
    TOGETHER(i, size) {
        int entrant = i < size ? sources[i] : 0, parent = append_lanes(entrant < 0, next_parent);
        if (i >= size) continue;
        // Arithmetic, not a branch: which population a row comes from cannot be predicted.
        i64 row = greater(entrant, parent | ~(entrant >> 31)), is_child = -(i64)(row >= n);
        row -= n & is_child;
        auto pick = [&](const void* a, const void* b) { return (u64)a ^ (((u64)a ^ (u64)b) & is_child); };
        fitness[i] = ((const i64*)pick(parent_fitness, child_fitness))[row];
        copy_genome(genomes + i * words, (const u64*)pick(parents, children) + row * words, words);
    }
}

// The first row that holds the least value. Parallel over rows.
INLINE int least_row(const i64* values, int padded) {
    i64 least = WORST + 1, row = padded;
    EACH(i, padded) least = lesser(least, values[i]);
    least = min_lanes(least);
    EACH(i, padded) row = lesser(row, values[i] == least ? (i64)i : (i64)padded);
    return min_lanes(row);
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
    Out<i64> merit,          // scratch[room]
    Out<i64> demerit,        // scratch[room]
    int elite, int n, int m, int size, int room, int words
) {
    copy(fitness, child_fitness, m);
    copy(genomes, children, m * words);
    EACH(i, room) merit[i] = i < n ? parent_fitness[i] : WORST + 1;
    if (m + elite > size) EACH(i, room) demerit[i] = i < m ? -child_fitness[i] : WORST + 1;
    for (int e = 0; e < elite; e++) {
        barrier();
        int from = least_row(merit, room), to = m + e < size ? m + e : least_row(demerit, room);
        barrier();
        if (lane() == 0) {
            merit[from] = WORST + 1;
            if (to < m) demerit[to] = WORST + 1;
            fitness[to] = parent_fitness[from];
            copy_genome(genomes + to * words, parents + from * words, words);
        }
    }
}
