// Selection of parents.
#include "bits.cuh"
#include "random.cuh"
#include "wheel.cuh"

// With g = −fitness: g + |min g| + mean |g|, or equal weights where all are 0. Fitness is first shifted to
// the most bits that keep the weights' total below 2^31. Rows that were not evaluated get 0. Parallel over rows.
KERNEL proportional_weights(
    In<i64> fitness,   // [runs, n]
    Out<u32> weights,  // [runs, n]
    int n
) {
    auto own = [&](int i) { return load(fitness + i, n - i, spread(WORST)); };
    Pack high = spread(1 - WORST), low = spread(WORST), rows = {}, total = {};
    PACKED(i, n) {
        high = own(i) < WORST ? greater(high, own(i)) : high;
        low = lesser(low, own(i));
        count_less(rows, own(i), spread(WORST));
    }
    i64 highest = greatest_of(high);
    int excess = bit_length(greater(highest, -least_of(low))) + bit_length(3 * n) - 31;
    int down = greater(excess, 0), up = greater(-excess, 0);
    auto scaled = [&](Pack value) { return (Pack)((Bits)(value >> down) << up); };
    auto magnitude = [](Pack value) { return value < 0 ? -value : value; };
    PACKED(i, n) total = own(i) < WORST ? total + magnitude(scaled(own(i))) : total;
    u32 mean = (u32)sum_of(total) / (u32)greater(sum_of(rows), 1ll);
    Pack offset = magnitude(scaled(spread(highest))) + (i64)greater(mean, 1u);
    PACKED(i, n) store_halves(weights + i, own(i) < WORST ? offset - scaled(own(i)) : Pack{}, n - i);
}

// Returns the total. `sums` may be `items`.
INLINE u32 running_sums(u32* sums, const u32* items, int count) {
    u32 total = 0;
    TOGETHER(i, count) {
        u32 reach = total + scan_lanes(i < count ? items[i] : 0u);
        if (i < count) sums[i] = reach;
        total = from_lane(reach, LANES - 1);
    }
    return total;
}

// Draws rows with replacement, in proportion to their weights. Parallel over draws.
KERNEL roulette(
    u64 key,          // [runs]
    In<u32> weights,  // [runs, n]
    In<u64> genomes,  // [runs, n, words]
    Out<u64> chosen,  // [runs, m, words]
    Out<u32> wheel,   // scratch[n]
    Out<u32> guide,   // scratch[3, n]
    Out<u32> spins,   // scratch[64]
    u64 stream, int n, int m, int words
) {
    Random random(key, stream);
    // Draw i of each 64 gives two spins: its low half for row i, and its high half for row i + 32.
    auto spin = [&](int i, u32 total) {
        Bits draw = random.at(i, ramp());
        return (draw & 0xffffffff) * total >> 32 | ((draw >> 32) * total & ~0xffffffffull);
    };
#ifdef WIDE_PACKS
    if (n <= 64) {
        SmallWheel small(weights, n);
        for (int first = 0; first < m; first += 64) {
            Halves own[4], passed[4];
            unrolled<4>([&](int k) { own[k] = (Halves)spin(first + 8 * k, small.total); });
            small.search(passed, own);
            unrolled<4>([&](int k) {
                Halves rows = lesser(passed[k], Halves{} + (n - 1));
                store_halves(spins + 8 * k, (Pack)rows, 8);
                store_halves(spins + 8 * k + 32, (Pack)rows >> 32, 8);
            });
            by_width(words, [&](int words) {
                EACH(i, lesser(64, m - first))
                    copy_genome(chosen + (first + i) * words, genomes + opaque(spins[i]) * words, words);
            });
        }
        return;
    }
#endif
    u32 total = running_sums(wheel, weights, n);
    // Both ways of starting a search can fall a little short of the row, and this walks the rest.
    auto row_of = [&](u32 spin, u32 pick) {
        while (wheel[pick] <= spin && pick < n - 1u) pick++;
        return genomes + (u64)pick * words;
    };
    // guide[s] is the number of rows that end before sector s of the wheel, which has from n/2 to 2n sectors.
    bool small = LANES == 1 && n <= 64;
    int coarse = greater(bit_length(total) - bit_length(n), 0), sectors = (total >> coarse) + 1;
    if (!small) {
        EACH(s, sectors + 1) guide[s] = 0;
        barrier();
        EACH(i, n - 1) atomic_increment(guide + lesser(wheel[i] >> coarse, sectors - 1u) + 1);
        barrier();
        running_sums(guide, guide, sectors);
    }
    for (int first = 0; first < m; first += 64) {
        int count = lesser(64, m - first);
        barrier();
        PACKED(i, 32) {
            Pack both = (Pack)spin(first + i, total);
            store_halves(spins + i, both, PACK);
            store_halves(spins + i + 32, both >> 32, PACK);
        }
        if (small) {  // On a CPU, counting over the top 15 bits of all 64 spins at once is quicker still.
            short passed[64] = {}, own[64];
            int drop = greater(bit_length(total) - 15, 0);
            for (int i = 0; i < 64; i++) own[i] = spins[i] >> drop;
            for (int j = 0; j < n - 1; j++) {
                short edge = wheel[j] >> drop;
                for (int i = 0; i < 64; i++) passed[i] += edge < own[i];
            }
            if (words == 1) EACH(i, count) chosen[first + i] = *row_of(spins[i], passed[i]);
            else EACH(i, count) copy_genome(chosen + (first + i) * words, row_of(spins[i], passed[i]), words);
        } else
            EACH(i, count) {
                int pick = guide[spins[i] >> coarse];
                pick += (wheel[pick] <= spins[i]) & (pick < n - 1);  // Usually enough, and it needs no branch.
                copy_genome(chosen + (first + i) * words, row_of(spins[i], pick), words);
            }
    }
}

// Binary tournaments without replacement: every row enters exactly two. Parallel over tournaments.
KERNEL tournament(
    u64 key,          // [runs]
    In<i64> fitness,  // [runs, n]
    In<u64> genomes,  // [runs, n, words]
    Out<u64> chosen,  // [runs, n, words]
    Out<i32> order,   // scratch[2, n]
    u64 stream, int n, int words
) {
    Random random(key, stream);
    random.permutation(order, n);
    random.permutation(order + n, n);
    EACH(i, n) {
        int a = order[2 * i], b = order[2 * i + 1];
        copy_genome(chosen + i * words, genomes + (fitness[b] < fitness[a] ? b : a) * words, words);
    }
}
