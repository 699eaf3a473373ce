// Hill climbers. Each row is climbed in turn, and the lanes share the work of each trial. A row that was
// never evaluated is left as it is.
#include "ledger.cuh"
#include "move.cuh"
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
    Out<u64> x,             // scratch[words]
    Out<u64> move,          // scratch[words]
    Out<u64> worse,         // scratch[words]
    u64 stream, int most_flips, int n, int words
) {
    Landscape landscape(problem, touches, function);
    Tally tally(ledger);
    Random random(key, stream);
    int bits = landscape.f.bits;
    auto clear = [](int) { return 0ull; };
    for (int row = 0; row < n; row++) {
        i64 value = start_fitness[row];
        rewrite(x, words, [&](int w) { return starts[row * words + w]; });
        rewrite(worse, words, clear);
        for (i64 trial = 0; trial < trials && value < WORST && tally.open();) {
            u64 draw = random.at(row * trials + trial + lane());
            int flips = count_up_to(thresholds, most_flips, draw >> 32), bit = below(draw, bits);
            i64 left = lesser(trials - trial, tally.limit - tally.spent);
            u64 known = vote(lane() < left && (flips == 0 || (flips == 1 && bit_of(worse, bit))));
            if (known & 1) {
                int skipped = LANES == 1 ? 1 : lowest_bit(~known);
                trial += skipped;
                tally.spent += skipped;
                continue;
            }
            trial++;
            flips = from_lane(flips, 0);
            bit = from_lane(bit, 0);
            rewrite(move, words, [&](int w) { return bit_in_word(bit, w); });
            for (int chosen = 1; chosen < flips;) {
                int other = below(random.next(), bits);
                if (bit_of(move, other)) continue;
                apply_flip(move, other);
                chosen++;
            }
            i64 change = flips == 1 ? landscape.flip_change(x, bit) : landscape.move_change(x, move);
            tally.count(value + change, [&](int w) { return x[w] ^ move[w]; });
            if (change <= 0) {
                value += change;
                apply_move(x, move, words);
                rewrite(worse, words, clear);
            } else if (flips == 1)
                apply_flip(worse, bit);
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
    u64 stream, i64 passes, int bits, int n, int words
) {
    Landscape landscape(problem, touches, function);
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
                i64 change = landscape.flip_change(x, bit);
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
