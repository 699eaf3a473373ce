// Optimal mixing. Trials follow one another, and the lanes share the work of each. A string that was never
// evaluated receives nothing.
#include "ledger.cuh"
#include "move.cuh"
#include "random.cuh"

// Copies bits from a donor into a string. A copy that changes anything is an evaluation.
struct Mixer {
    const Landscape& landscape;
    Tally& tally;
    u64* move;
    int words;

    // Whether the change was kept, which it is if it adds `tolerated` or less.
    INLINE bool offer(u64* x, i64& value, const u64* cluster, const u64* donor, i64 tolerated) const {
        u64 differs = 0;
        rewrite(move, words, [&](int w) {
            u64 own = cluster[w] & (x[w] ^ donor[w]);
            differs = opaque(differs | own);
            return own;
        });
        if (!vote(differs)) return false;
        i64 change = landscape.move_change(x, value, move);
        tally.count(value + change, [&](int w) { return x[w] ^ move[w]; });
        if (change > tolerated) return false;
        value += change;
        apply_move(x, move, words);
        return true;
    }
};

// For each cluster in turn: copy it from a uniform donor among those that differ there, and keep the
// change unless it is worse.
KERNEL mix(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    In<i64> start_fitness,  // [runs, 1]
    In<u64> starts,         // [runs, 1, words]
    Out<i64> fitness,       // [runs, 1]
    Out<u64> genomes,       // [runs, 1, words]
    i64 size,               // [runs]
    In<u64> members,        // [runs, most_members, words]
    i64 cluster_count,      // [runs]
    In<u64> clusters,       // [runs, nodes, words]
    Out<u64> x,             // scratch[words]
    Out<u64> move,          // scratch[words]
    Out<u64> some_one,      // scratch[words]
    Out<u64> some_zero,     // scratch[words]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    i64 value = *start_fitness;
    EACH(w, words) {
        u64 any = 0, all = ~0ull;
        for (i64 i = 0; i < size; i++) any |= members[i * words + w], all &= members[i * words + w];
        some_one[w] = any, some_zero[w] = ~all, x[w] = starts[w];
    }
    barrier();
    for (i64 c = 0; c < cluster_count && value < WORST && tally.open(); c++) {
        const u64 *cluster = clusters + c * words, *donor = nullptr;
        u64 differs = 0;
        EACH(w, words) differs |= cluster[w] & ((x[w] & some_zero[w]) | (~x[w] & some_one[w]));
        if (!vote(differs)) continue;
        do {  // Some donor differs, so this ends.
            donor = members + (i64)below(random.next(), size) * words;
            differs = 0;
            EACH(w, words) differs |= cluster[w] & (x[w] ^ donor[w]);
        } while (!vote(differs));
        Mixer{landscape, tally, move, words}.offer(x, value, cluster, donor, 0);
    }
    copy(genomes, x, words);
    if (lane() == 0) *fitness = value;
    tally.save();
}

// GOMEA's generation. Each member takes each cluster, in an order of its own, from a uniform other member. Then those
// that took nothing, or have stalled for over `patience` generations, take from the best so far until they gain.
KERNEL gene_pool_mixing(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    In<i64> start_fitness,  // [runs, n]
    In<u64> starts,         // [runs, n, words]
    In<i64> start_stalls,   // [runs, n]
    Out<i64> fitness,       // [runs, n]
    Out<u64> genomes,       // [runs, n, words]
    Out<i64> stalls,        // [runs, n]
    i64 cluster_count,      // [runs]
    In<u64> clusters,       // [runs, nodes, words]
    Out<i32> order,         // scratch[nodes]
    Out<u8> changed,        // scratch[n]
    Out<u64> move,          // scratch[words]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int patience, int n, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    Mixer mixer{landscape, tally, move, words};
    copy(genomes, starts, n * words);
    copy(fitness, start_fitness, n);
    copy(stalls, start_stalls, n);
    for (int forced = 0; forced < 2; forced++)
        for (int i = 0; i < n && tally.open(); i++) {
            barrier();
            u64* x = genomes + i * words;
            i64 value = fitness[i];
            bool took = false;
            auto is_champion = [&] {
                u64 differs = value != tally.best;
                if (!differs) EACH(w, words) differs |= x[w] ^ ledger.champion[w];
                return !vote(differs);
            };
            if (value < WORST && (!forced || !changed[i] || start_stalls[i] > patience)) {
                random.permutation(order, cluster_count);
                for (int c = 0; c < cluster_count && tally.open() && !(forced && took); c++) {
                    int other = i + 1 + below(random.next(), n - 1);
                    const u64* donor = forced ? ledger.champion : starts + (other < n ? other : other - n) * words;
                    barrier();
                    took |= mixer.offer(x, value, clusters + order[c] * words, donor, -(forced || is_champion()));
                }
                if (forced && !took) rewrite(x, words, [&](int w) { return ledger.champion[w]; }), value = tally.best;
            }
            barrier();
            if (lane() == 0) fitness[i] = value, changed[i] = took, stalls[i] = value < start_fitness[i] ? 0 : start_stalls[i] + 1;
        }
    tally.save();
}

// A population with the two indexes that DSMGA-II's mixing needs: its bits by column, and fingerprints.
struct Members {
    u64 *genomes, *columns, *prints;
    i64* fitness;
    int n, words, chunks;

    INLINE u64* operator[](int i) const { return genomes + i * words; }

    INLINE void change(int i, const u64* move, i64 value) const {
        apply_move((*this)[i], move, words);
        EACH(w, words)
            for (u64 left = move[w]; left; left &= left - 1)
                columns[((i >> 6) * words + w) * 64 + lowest_bit(left)] ^= 1ull << (i & 63);
        if (lane() == 0) fitness[i] = value, prints[i] = fingerprint((*this)[i], words);
        barrier();
    }
};

// Orders bits greedily by their summed edges to those already chosen, one bit at a time, and tracks the
// members that are the receiver's complement on all chosen bits. A score's low 16 bits break ties.
struct Ordering {
    i64* scores;
    u64* complements;
    int last;

    INLINE bool choose(int bit, const u64* receiver, const Members& members, bool first) {
        u64 own = -(u64)bit_of(receiver, bit), left = 0;
        last = bit;
        EACH(c, members.chunks) {
            u64 before = first ? bits_below(members.n, c) : complements[c];
            left |= complements[c] = before & (members.columns[c * members.words * 64 + bit] ^ own);
        }
        return vote(left);
    }

    // The tie-break of the next bit. edge(b) is the edge from the last bit to b.
    template <class Edge> INLINE int next(const i32* tie_of, int bits, bool first, Edge edge) {
        if (first) EACH(b, bits) scores[b] = tie_of[b];
        if (lane() == last % LANES) scores[last] = -(1ll << 61);
        i64 highest = -(1ll << 62);
        EACH(b, bits) highest = greater(highest, scores[b] += (i64)edge(b) * 65536);
        return max_lanes(highest) & 0xffff;
    }
};

// Pastes the donor's bits under `mask` into every member that differs there, in random order. Ties are
// accepted until the first strict gain.
INLINE void back_mix(
    const Landscape& landscape, Tally& tally, Random& random, const Members& members, const u64* donor,
    const u64* mask, u64* move, i32* queue
) {
    int words = members.words, waiting = 0;
    TOGETHER(i, members.n) {
        u64 differs = 0;
        for (int w = 0; w < words && i < members.n; w++)
            differs = opaque(differs | (mask[w] & (members[i][w] ^ donor[w])));
        if (differs && members.fitness[i] >= WORST) differs = 0;
        int place = append_lanes(differs != 0, waiting);
        if (LANES == 1 || differs) queue[place] = i;
    }
    random.shuffle(queue, waiting);
    i64 tolerated = 0;
    for (int turn = 0; turn < waiting && tally.open(); turn++) {
        int i = queue[turn];
        const u64* x = members[i];
        rewrite(move, words, [&](int w) { return mask[w] & (x[w] ^ donor[w]); });
        i64 change = landscape.move_change(x, members.fitness[i], move), value = members.fitness[i] + change;
        tally.count(value, [&](int w) { return x[w] ^ move[w]; });
        if (change > tolerated) continue;
        if (change < 0) tolerated = -1;
        members.change(i, move, value);
    }
}

// Each member in random order receives restricted mixing, and back mixing follows each acceptance.
KERNEL mixing_round(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    In<i64> start_fitness,  // [runs, n]
    In<u64> starts,         // [runs, n, words]
    Out<i64> fitness,       // [runs, n]
    Out<u64> genomes,       // [runs, n, words]
    In<i32> edges,          // [runs, 2, bits, bits]
    Out<u64> columns,       // scratch[chunks, words, 64]
    Out<u64> prints,        // scratch[n]
    Out<i32> turns,         // scratch[n]
    Out<i32> queue,         // scratch[n]
    Out<i32> bit_of_tie,    // scratch[bits]
    Out<i32> tie_of,        // scratch[bits]
    Out<i32> own,           // scratch[bits]
    Out<i64> scores,        // scratch[2, bits]
    Out<u64> complements,   // scratch[2, chunks]
    Out<u64> trial,         // scratch[words]
    Out<u64> mask,          // scratch[words]
    Out<u64> move,          // scratch[words]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int two_edge, int chunks, int bits, int n, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    Members members{genomes, columns, prints, fitness, n, words, chunks};
    copy(genomes, starts, n * words);
    copy(fitness, start_fitness, n);
    if (!tally.open()) return;
    to_columns(columns, starts, n, words);
    EACH(i, n) prints[i] = fingerprint(starts + i * words, words);
    random.permutation(bit_of_tie, bits);
    EACH(tie, bits) tie_of[bit_of_tie[tie]] = tie;
    random.permutation(turns, n);

    const i32 *equal = edges, *unequal = edges + (i64)bits * bits;
    Ordering plain{scores, complements}, tailored{scores + bits, complements + chunks};
    int longest = two_edge ? bits : greater(bits / 2, 1);
    for (int turn = 0; turn < n && tally.open(); turn++) {
        const u64* x = members[turns[turn]];
        int bit = below(random.next(), bits);
        if (fitness[turns[turn]] >= WORST || !plain.choose(bit, x, members, true)) continue;
        tailored.choose(bit, x, members, true);
        rewrite(trial, words, [&](int w) { return x[w]; });
        i64 before = fitness[turns[turn]], value = before;
        for (int length = 1; tally.open(); length++) {
            value += landscape.flip_change(trial, value, bit);
            apply_flip(trial, bit);
            if (contains(prints, n, fingerprint(trial, words))) break;
            tally.count(value, [&](int w) { return trial[w]; });
            if (value <= before) {
                rewrite(mask, words, [&](int w) { return trial[w] ^ x[w]; });
                members.change(turns[turn], mask, value);
                back_mix(landscape, tally, random, members, trial, mask, move, queue);
                break;
            }
            if (length == longest) break;
            i64 row = (i64)plain.last * bits;
            auto whole_edge = [&](int b) { return equal[row + b] + unequal[row + b]; };
            bit = bit_of_tie[plain.next(tie_of, bits, length == 1, whole_edge)];
            if (!plain.choose(bit, x, members, false)) break;
            if (!two_edge) continue;
            if (length == 1) EACH(b, bits) own[b] = -bit_of(x, b);
            i32 last = -bit_of(x, tailored.last);
            row = (i64)tailored.last * bits;
            auto edge = [&](int b) { return equal[row + b] ^ ((equal[row + b] ^ unequal[row + b]) & (own[b] ^ last)); };
            bit = bit_of_tie[tailored.next(tie_of, bits, length == 1, edge)];
            if (!tailored.choose(bit, x, members, false)) break;
        }
    }
    tally.save();
}
