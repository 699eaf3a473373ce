// Models of which bits belong together. All sums are over integers from a table of logarithms
// (logs[c] = log2(c) · 2^30, and logs[0] = 0), so both devices build the same model.
#include "ledger.cuh"
#include "random.cuh"

// Appends a run's string to a level, where wanted, unless the pyramid has seen it. `added` says where.
KERNEL remember(
    Ledger ledger,
    bool wanted,          // [runs]
    In<u64> genome,       // [runs, 1, words]
    Out<u64> seen,        // [runs, most_seen]
    Out<i64> seen_count,  // [runs]
    Out<u64> members,     // [runs, most_members, words]
    Out<i64> size,        // [runs]
    Out<bool> added,      // [runs]
    int words
) {
    u64 print = fingerprint(genome, words);
    bool fresh = wanted && Tally(ledger).open() && !contains(seen, *seen_count, print);
    barrier();
    if (lane() != 0) return;
    *added = fresh;
    if (!fresh) return;
    seen[(*seen_count)++] = print;
    copy_genome(members + (*size)++ * words, genome, words);
}

constexpr i64 GONE = 1ll << 62;

// distance[a][b] = 2 − (H(a) + H(b)) / H(a, b), or with `plain` 2 − their mutual information, times 2^29. Rows are
// padded to a multiple of 16, so that loops over them have no remainder.
INLINE void entropy_distances(
    Out<i32> distance, In<i64> logs, const u64* columns, Out<i64> ones, Out<i64> both, Out<i64> entropy, bool plain,
    int n, int bits, int padded, int words
) {
    auto weight = [&](i64 count) { return count * logs[count]; };
    count_ones(ones, columns, n, words, padded);
    EACH(v, padded) entropy[v] = weight(n) - weight(ones[v]) - weight(n - ones[v]);
    for (int a = 0; a < bits; a++) {
        i32* row = distance + (i64)a * padded;
        int end = (a + 15) & ~15;
        barrier();
        count_pairs(both, columns, n, words, a, end);
        i64 set = ones[a], own = entropy[a], whole = weight(n);
        EACH(b, a) {
            i64 only_b = ones[b] - both[b];
            both[b] = opaque(whole - weight(both[b]) - weight(set - both[b]) - weight(only_b) - weight(n - set - only_b));
        }
        if (plain) EACH(b, a) row[b] = lesser(2 - (own + entropy[b] - both[b]) * (0x1p-30 / n), 2.0) * 0x1p29;
        else EACH(b, end) row[b] = lesser((double)greater(2 * both[b] - own - entropy[b], 0ll) / greater(both[b], 1ll), 2.0) * 0x1p29;
        EACH(b, a) distance[(i64)b * padded + a] = opaque(row[b]);
        barrier();
        EACH(b, padded - a) row[a + b] = 0;
    }
    barrier();
}

// The clusters of the average-linkage tree over a level's members, smallest first, without the root and
// without the children of merges at distance 0. Nearest-neighbour chains find the merges; each search for
// a neighbour is parallel over clusters. Ties fall at random.
KERNEL linkage_tree(
    u64 key,                 // [runs]
    bool wanted,             // [runs]
    i64 size,                // [runs]
    In<u64> members,         // [runs, most_members, words]
    In<i64> logs,            // [log_count]
    Out<u64> clusters,       // [runs, nodes, words]
    Out<i64> cluster_count,  // [runs]
    Out<u64> columns,        // scratch[chunks, words, 64]
    Out<u64> renumbered,     // scratch[chunks, words, 64]
    Out<i64> counts,         // scratch[3, padded]
    Out<i32> distance,       // scratch[bits, padded]
    Out<i32> order,          // scratch[nodes]
    Out<i32> chain,          // scratch[nodes]
    Out<i32> node_at,        // scratch[bits]
    Out<i32> sizes,          // scratch[nodes]
    Out<i32> ranks,          // scratch[nodes]
    Out<u64> masks,          // scratch[nodes, words]
    u64 stream, int plain, int chunks, int bits, int padded, int words
) {
    if (!wanted) return;
    Random random(key, stream);
    random.permutation(order, bits);
    to_columns(columns, members, size, words);
    for (i64 first = 0; first < size * words; first += 64 * words)
        EACH(a, padded) renumbered[first + a] = a < bits ? columns[first + order[a]] : 0;
    barrier();
    entropy_distances(distance, logs, renumbered, counts, counts + padded, counts + 2 * padded, plain, size, bits, padded, words);

    // A slot of the matrix holds a node of the tree. A node whose size is made negative is left out.
    i64* absent = counts;
    EACH(a, padded) absent[a] = a < bits ? 0 : GONE;
    EACH(a, bits) {
        node_at[a] = a, sizes[a] = 1;
        for (int w = 0; w < words; w++) masks[a * words + w] = bit_in_word(order[a], w);
    }
    int length = 0, first_alive = 0, root = 2 * bits - 2;
    for (int node = bits; node <= root;) {
        barrier();
        while (absent[first_alive]) first_alive++;
        int a = length ? chain[length - 1] : first_alive, previous = length > 1 ? chain[length - 2] : -1;
        i32* row = distance + (i64)a * padded;
        i64 nearest = GONE, salt = random.next() & 0xffff;
        for (i64 b = lane(); b < (padded & ~15); b += LANES)
            nearest = lesser(nearest, (i64)row[b] << 16 | (b ^ salt) | absent[b] | (b == a ? GONE : 0));
        nearest = min_lanes(nearest);
        if (previous < 0 || row[previous] > nearest >> 16) {
            length = greater(length, 1);
            barrier();
            if (lane() == 0) chain[length - 1] = a, chain[length] = (nearest & 0xffff) ^ salt;
            length++;
            continue;
        }
        int left = node_at[a], right = node_at[previous], left_size = sizes[left], right_size = sizes[right];
        const i32* other = distance + (i64)previous * padded;
        barrier();
        // Rounded down, the average is never below both distances, which is what keeps the chain valid.
        EACH(b, padded & ~15) row[b] = ((double)left_size * row[b] + (double)right_size * other[b]) / (left_size + right_size);
        barrier();
        EACH(b, bits) if (LANES == 1 || b != a) distance[(i64)b * padded + a] = opaque(row[b]);
        EACH(w, words) masks[node * words + w] = masks[left * words + w] | masks[right * words + w];
        if (lane() == 0) {
            absent[previous] = GONE, node_at[a] = node, sizes[node] = left_size + right_size;
            if (nearest >> 16 == 0) sizes[left] = -left_size, sizes[right] = -right_size;
        }
        length -= 2;
        node++;
    }

    random.permutation(order, root);
    int kept = 0;
    TOGETHER(i, root) {
        bool keep = i < root && sizes[order[i]] > 0;
        int place = append_lanes(keep, kept);
        if (keep) chain[place] = order[i], ranks[place] = sizes[order[i]];
    }
    barrier();
    EACH(i, kept) {
        int place = 0, own = ranks[i];
        for (int j = 0; j < kept; j++) place += ranks[j] < own + (j < i);
        copy_genome(clusters + place * words, masks + chain[i] * words, words);
    }
    if (lane() == 0) *cluster_count = kept;
}

// Each pair of bits' mutual information, times 2^28, in two parts: edges[0] has its 00 and 11 terms, and
// edges[1] its 01 and 10 terms. Parallel over pairs.
KERNEL information(
    In<u64> genomes,   // [runs, n, words]
    In<i64> logs,      // [log_count]
    Out<i32> edges,    // [runs, 2, bits, bits]
    Out<u64> columns,  // scratch[chunks, words, 64]
    Out<i64> ones,     // scratch[bits]
    Out<i64> both,     // scratch[bits]
    int chunks, int bits, int n, int words
) {
    to_columns(columns, genomes, n, words);
    count_ones(ones, columns, n, words, bits);
    auto term = [&](i64 joint, i64 a, i64 b) { return joint * (logs[joint] + logs[n] - logs[a] - logs[b]); };
    i32 *equal = edges, *unequal = edges + (i64)bits * bits;
    double unit = 0.25 / n;
    for (int a = 0; a < bits; a++) {
        count_pairs(both, columns, n, words, a, a + 1);
        EACH(b, a + 1) {
            i64 set_a = ones[a], set_b = ones[b], only_a = set_a - both[b], only_b = set_b - both[b];
            i64 same = term(both[b], set_a, set_b) + term(n - set_a - only_b, n - set_a, n - set_b);
            i64 differ = term(only_a, set_a, n - set_b) + term(only_b, n - set_a, set_b);
            equal[(i64)a * bits + b] = equal[(i64)b * bits + a] = same * unit;
            unequal[(i64)a * bits + b] = unequal[(i64)b * bits + a] = differ * unit;
        }
    }
}
