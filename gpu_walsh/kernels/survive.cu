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
        ROLLED for (i64 j = 0; j < BLOCK; j++) place += block[j] < key + (j < own);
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
    Out<u64> ahead,          // scratch[room]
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

// Walks a list from its least value upward, without sorting it. Parallel over rows.
struct Ascent {
    const i64* values;
    i64 padded, value = -WORST - 1, row = 0;

    INLINE int next() {
        i64 least = WORST + 1, first = padded;
        auto ahead = [&](i64 i) { return values[i] + (i > row) > value; };
        for (i64 i = lane(); i < padded; i += LANES) least = lesser(least, ahead(i) ? values[i] : WORST + 1);
        least = min_lanes(least);
        i64 after = least == value ? row : -1;
        for (i64 i = lane(); i < padded; i += LANES) first = lesser(first, (values[i] == least) & (i > after) ? i : padded);
        value = least;
        return row = min_lanes(first);
    }
};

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
    EACH(i, 8) merit[((n - 1) & -8) + i] = WORST + 1;
    EACH(i, room) demerit[i] = WORST + 1;
    barrier();
    EACH(i, n) merit[i] = parent_fitness[i];
    EACH(i, m) demerit[i] = -child_fitness[i];
    barrier();
    Ascent best_parents{merit, (n + 7) & -8}, worst_children{demerit, room};
    for (int e = 0; e < elite; e++) {
        int from = best_parents.next(), to = m + e < size ? m + e : worst_children.next();
        if (lane() == 0) {
            fitness[to] = parent_fitness[from];
            copy_genome(genomes + to * words, parents + from * words, words);
        }
    }
}
