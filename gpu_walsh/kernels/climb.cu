// Hill climbers. Each row is climbed in turn, and the lanes share the work of each trial. A row that was
// never evaluated is left as it is.
#include "fields.cuh"
#include "ledger.cuh"
#include "random.cuh"

// `trials` times for each row: flip some distinct uniform bits, and keep the result unless it is worse.
// A draw passes as many of `thresholds` as bits are to flip. A single flip that was worse stays so until
// the string changes: it still counts as an evaluation, but needs no work, and lanes skip such trials together.
KERNEL walk(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    i64 trials,             // [runs]
    In<u64> thresholds,     // [most_flips]
    In<i64> start_fitness,  // [runs, n]
    In<u64> starts,         // [runs, n, words]
    Out<i64> fitness,       // [runs, n]
    Out<u64> genomes,       // [runs, n, words]
    Out<u64> memo,          // [runs, memo_size]
    Out<u64> x,             // scratch[words]
    Out<u64> move,          // scratch[words]
    Out<u64> worse,         // scratch[words]
    Out<u32> flip_counts,   // scratch[64]
    Out<u32> first_bits,    // scratch[64]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int memo_size, int most_flips, int n, int words
) {
    if (trials <= 0) {
        copy(genomes, starts, n * words);
        copy(fitness, start_fitness, n);
        return;
    }
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    u32 bits = landscape.f.bits;
    auto clear = [](int) { return 0ull; };
    for (int row = 0; row < n; row++) {
        i64 value = start_fitness[row];
        rewrite(x, words, [&](int w) { return starts[row * words + w]; });
        rewrite(worse, words, clear);
        Fields fields(landscape, touches, memo, memo_size, x);
        for (i64 first = 0; first < trials && value < WORST && tally.open(); first += 64) {
            int count = lesser(64ll, lesser(trials - first, tally.limit - tally.spent));
            barrier();
            PACKED(t, count) {
                Bits draw = random.at((u64)row * trials + first + t, ramp());
                Pack spared = {};
                if (most_flips <= 24)
                    for (int k = 0; k < most_flips; k++) count_less(spared, (Pack)(draw >> 32), spread(thresholds[k]));
                else {
                    u64 each[PACK];
                    store(each, draw >> 32, PACK);
                    unrolled<PACK>([&](int k) { each[k] = most_flips - count_up_to(thresholds, most_flips, each[k]); });
                    spared = load(each, PACK);
                }
                store_halves(flip_counts + t, most_flips - spared, PACK);
                store_halves(first_bits + t, (Pack)((draw & 0xffffffff) * bits >> 32), PACK);
            }
            barrier();
            auto known = [&](int t) -> bool {
                if (fields.field) return (flip_counts[t] == 0) | ((flip_counts[t] == 1) & (fields.cached_change(x, first_bits[t]) > 0));
                return (flip_counts[t] == 0) | ((flip_counts[t] == 1) & bit_of(worse, first_bits[t]));
            };
            for (int t = 0; t < count; t++) {
                int from = t;
                while (u32 skip = vote(t + lane() < count && known(t + lane()))) {
                    if (LANES > 1 && !(skip & 1)) break;
                    t += LANES == 1 ? 1 : lowest_bit(~(u64)skip);
                }
                tally.spent += t - from;
                if (t == count) break;

                int flips = flip_counts[t], bit = first_bits[t];
                rewrite(move, words, [&](int w) { return opaque(bit_in_word(bit, w)); });
                for (int chosen = 1; chosen < flips;) {
                    int other = below(random.next(), bits);
                    if (bit_of(move, other)) continue;
                    apply_flip(move, other);
                    chosen++;
                }
                i64 change = flips == 1 ? fields.flip_change(x, value, bit) : landscape.move_change(x, value, move);
                tally.count(value + change, [&](int w) { return x[w] ^ move[w]; });
                if (change <= 0) {
                    value += change;
                    apply_move(x, move, words);
                    rewrite(worse, words, clear);
                    if (flips == 1) fields.flip(bit);
                    else fields.follow(x);
                } else if (flips == 1)
                    apply_flip(worse, bit);
                if (!tally.open()) break;
            }
        }
        copy(genomes + row * words, x, words);
        if (lane() == 0) fitness[row] = value;
    }
    tally.save();
}

// Up to `passes` passes over the bits, each in a fresh random order, keeping strict gains. A bit that was
// tried since the last gain is skipped, and a pass without a gain is the last.
KERNEL climb(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    In<i64> start_fitness,  // [runs, n]
    In<u64> starts,         // [runs, n, words]
    Out<i64> fitness,       // [runs, n]
    Out<u64> genomes,       // [runs, n, words]
    Out<u64> x,             // scratch[words]
    Out<i32> order,         // scratch[bits]
    Out<i64> tried_at,      // scratch[bits]
    Out<u64> room,          // scratch[4, words]
    u64 stream, i64 passes, int bits, int n, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    for (int row = 0; row < n; row++) {
        i64 value = start_fitness[row], before = value < WORST ? value + 1 : value;
        rewrite(x, words, [&](int w) { return starts[row * words + w]; });
        EACH(v, bits) tried_at[v] = before;  // The value only falls, so it dates the last gain.
        for (i64 pass = 0; pass < passes && value < before && tally.open(); pass++) {
            before = value;
            random.permutation(order, bits);
            for (int i = 0; i < bits && tally.open(); i++) {
                int bit = order[i];
                if (tried_at[bit] == value) continue;
                i64 change = landscape.flip_change(x, value, bit);
                tally.count(value + change, [&](int w) { return x[w] ^ bit_in_word(bit, w); });
                if (change < 0) {
                    value += change;
                    apply_flip(x, bit);
                }
                barrier();
                if (lane() == 0) tried_at[bit] = value;
            }
        }
        copy(genomes + row * words, x, words);
        if (lane() == 0) fitness[row] = value;
    }
    tally.save();
}
