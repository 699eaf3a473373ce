// Searches that also step downhill, and the evaluation of strings that lie near a known one.
#include "fields.cuh"
#include "ledger.cuh"
#include "random.cuh"

// −ln of a uniform number, within 1e-4: its exponent, and a polynomial for the rest.
INLINE Reals exponential(Bits draw) {
    Pack pattern = same_bits<Pack>(convert<Reals>((Pack)(draw >> 11) + 1));
    Reals rest = same_bits<Reals>((pattern & ((1ll << 52) - 1)) | 1023ll << 52) - 1;
    Reals logarithm = rest * (0.9974442 + rest * (-0.4712839 + rest * (0.2256685 - rest * 0.0587527)));
    return convert<Reals>(1023 + 53 - (pattern >> 52)) * 0.6931471805599453 - logarithm;
}

// One Metropolis sweep over the bits in order. Each proposal is an evaluation. Lanes skip rejections together.
KERNEL sweep(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    double temperature,     // [runs]
    double scale,           // [runs]
    In<i64> start_fitness,  // [runs, 1]
    In<u64> starts,         // [runs, 1, words]
    Out<i64> fitness,       // [runs, 1]
    Out<u64> genomes,       // [runs, 1, words]
    Out<u64> memo,          // [runs, memo_size]
    Out<double> allowed,    // scratch[64]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int memo_size, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    u64* x = genomes;
    i64 value = *start_fitness;
    double heat = temperature > 0 ? temperature * MATH(fabs)(scale) : 0;
    rewrite(x, words, [&](int w) { return starts[w]; });
    Fields fields(landscape, touches, memo, memo_size, x);
    for (int first = 0; first < landscape.f.bits && value < WORST && tally.open(); first += 64) {
        int count = lesser((i64)lesser(64, landscape.f.bits - first), tally.limit - tally.spent);
        i64 before = tally.spent;
        barrier();
        PACKED(t, count) store(allowed + t, exponential(random.at(first + t, ramp())) * heat, PACK);
        barrier();
        for (int t = 0; t < count && tally.open(); t++) {
            if (fields.field && (t = fields.first_within(x, first, t, count, allowed)) == count) break;
            i64 change = fields.flip_change(x, value, first + t);
            if (change > 0 && !(landscape.as_cost(value, change) <= allowed[t])) continue;
            value += change;
            apply_flip(x, first + t);
            fields.flip(first + t);
            tally.spent = before + t;
            tally.count(value, [&](int w) { return x[w]; });
        }
        tally.spent = lesser(before + count, tally.limit);
    }
    if (lane() == 0) *fitness = value;
    tally.save();
}

// Each move evaluates every neighbour, and goes to the best whose bit is free, or that beats the best so far. Ties
// fall at random. A flipped bit is free again from the evaluation in `free_from`. Parallel over neighbours.
KERNEL tabu(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,           // [runs]
    u64 key,                // [runs]
    i64 tenure,             // [runs]
    In<i64> start_fitness,  // [runs, 1]
    In<u64> starts,         // [runs, 1, words]
    In<i64> start_free,     // [runs, bits]
    Out<i64> fitness,       // [runs, 1]
    Out<u64> genomes,       // [runs, 1, words]
    Out<i64> free_from,     // [runs, bits]
    Out<u64> memo,          // [runs, memo_size]
    Out<i64> changes,       // scratch[bits]
    Out<u64> room,          // scratch[4, words]
    u64 stream, int moves, int bits, int memo_size, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    Random random(key, stream);
    constexpr i64 NEVER = ~0ull >> 1;
    u64* x = genomes;
    i64 value = *start_fitness;
    copy(free_from, start_free, bits);
    rewrite(x, words, [&](int w) { return starts[w]; });
    Fields fields(landscape, touches, memo, memo_size, x);
    if (fields.field) EACH(v, bits) changes[v] = fields.cached_change(x, v);
    for (int move = 0; move < moves && value < WORST && tally.open(); move++) {
        for (int v = 0; v < bits && !fields.field; v++) {
            i64 change = v < tally.limit - tally.spent ? landscape.flip_change(x, value, v) : 0;
            if (lane() == 0) changes[v] = change;
        }
        barrier();
        i64 now = tally.spent;
        auto open = [&](int v) {
            return load(free_from + v, bits - v, spread(NEVER)) <= now ? load(changes + v, bits - v) : spread(NEVER);
        };
        Pack of_all = spread(NEVER), of_free = of_all;
        PACKED(v, bits) of_all = lesser(of_all, load(changes + v, bits - v, of_all)), of_free = lesser(of_free, open(v));
        i64 least = least_of(of_all), change = least_of(of_free);
        bool record = value + least < tally.best, any = record || change == NEVER;
        for (int v = 0; v < bits && record && tally.open(); v++)
            tally.count(value + changes[v], [&](int w) { return x[w] ^ bit_in_word(v, w); });
        tally.spent = lesser(now + bits, tally.limit);
        change = any ? least : change;

        int bit = -1;
        for (int first = below(random.next(), bits); bit < 0; first = first + BREADTH < bits ? first + BREADTH : 0) {
            int v = first + lane();
            Pack own = any ? load(changes + v, bits - v, spread(NEVER)) : open(v);
            if (u32 found = all_flags(which_less(own, spread(change + 1)))) bit = first + lowest_bit(found);
        }
        value += change;
        apply_flip(x, bit);
        fields.flip(bit);
        fields.each_partner(bit, [&](int v) { changes[v] = fields.cached_change(x, v); });
        i64 stay = lesser(greater(tenure, 0ll), (i64)bits), more = below(random.next(), stay / 2 + 1);
        if (lane() == 0) changes[bit] = -change, free_from[bit] = now + (1 + stay + more) * bits;
    }
    if (lane() == 0) *fitness = value;
    tally.save();
}

// As `evaluate`, but from each row's difference from the first parent. With `copies_free`, a row that equals a parent
// is no evaluation. It takes that parent's fitness or, with `drop_copies`, WORST.
KERNEL evaluate_near(
    Problem problem,
    Touches touches,
    Ledger ledger,
    i64 function,            // [runs]
    i64 wanted,              // [runs]
    In<i64> parent_fitness,  // [runs, m]
    In<u64> parents,         // [runs, m, words]
    In<u64> genomes,         // [runs, n, words]
    Out<i64> fitness,        // [runs, n]
    Out<u64> move,           // scratch[words]
    Out<u64> room,           // scratch[4, words]
    int copies_free, int drop_copies, int m, int n, int words
) {
    Landscape landscape(problem, touches, function, room);
    Tally tally(ledger);
    int row = 0;
    for (; row < lesser(wanted, (i64)n) && tally.open() && parent_fitness[0] < WORST; row++) {
        const u64* x = genomes + row * words;
        i64 value = WORST;
        for (int p = 0; p < m * copies_free; p++) {
            u64 differs = 0;
            EACH(w, words) differs = opaque(differs | (x[w] ^ parents[p * words + w]));
            if (!vote(differs)) value = lesser(value, parent_fitness[p]);
        }
        if (value == WORST) {
            rewrite(move, words, [&](int w) { return opaque(x[w] ^ parents[w]); });
            value = parent_fitness[0] + landscape.move_change(parents, parent_fitness[0], move);
            tally.count(value, [&](int w) { return x[w]; });
        } else if (drop_copies)
            value = WORST;
        if (lane() == 0) fitness[row] = value;
    }
    fill(fitness + row, WORST, n - row);
    tally.save();
}
