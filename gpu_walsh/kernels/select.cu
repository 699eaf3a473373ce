// Selection of parents.
#include "bits.cuh"
#include "random.cuh"

// With g = −fitness: g + |min g| + mean |g|, or equal weights where all are 0. Fitness is first shifted to
// the most bits that keep the weights' total below 2^31. Parallel over rows.
KERNEL proportional_weights(
    In<i64> fitness,   // [runs, n]
    Out<u32> weights,  // [runs, n]
    int n
) {
    i64 highest = -WORST, lowest = WORST, total = 0;
    EACH(i, n) {
        highest = greater(highest, fitness[i]);
        lowest = lesser(lowest, fitness[i]);
    }
    highest = max_lanes(highest);
    int excess = bit_length(greater(highest, -min_lanes(lowest))) + bit_length(3 * n) - 31;
    int down = greater(excess, 0), up = greater(-excess, 0);
    auto scaled = [&](i64 value) { return (i64)((u64)(value >> down) << up); };
    auto magnitude = [](i64 value) { return value < 0 ? -value : value; };
    EACH(i, n) total += magnitude(scaled(fitness[i]));
    total = sum_lanes(total);
    i64 offset = magnitude(scaled(highest)) + greater((u32)total / n, 1u);
    EACH(i, n) weights[i] = offset - scaled(fitness[i]);
}

// Draws rows with replacement, in proportion to their weights. Parallel over draws.
KERNEL roulette(
    u64 key,          // [runs]
    In<u32> weights,  // [runs, n]
    In<u64> genomes,  // [runs, n, words]
    Out<u64> chosen,  // [runs, m, words]
    Out<u32> wheel,   // scratch[n]
    Out<u32> spins,   // scratch[64]
    Out<i32> picks,   // scratch[64]
    u64 stream, int n, int m, int words
) {
    Random random(key, stream);
    u32 total = 0;
    TOGETHER(i, n) {
        u32 reach = total + scan_lanes(i < n ? weights[i] : 0u);
        if (i < n) wheel[i] = reach;
        total = from_lane(reach, LANES - 1);
    }
    for (int first = 0; first < m; first += 64) {
        int count = lesser(64, m - first);
        barrier();
        EACH(i, 32) {
            u64 draw = random.at(first + i);
            spins[i] = below(draw, total);
            spins[i + 32] = below(draw >> 32, total);
        }
        // Binary searches, a step of each at a time, so that none waits for its own last load.
        EACH(i, 64) picks[i] = 0;
        for (int length = n; length > 1; length -= length / 2) {
            const u32* middle = wheel + length / 2 - 1;
            EACH(i, count) picks[i] += length / 2 & -(int)(middle[picks[i]] <= spins[i]);
        }
        if (words == 1) EACH(i, count) chosen[first + i] = genomes[picks[i]];
        else EACH(i, count) copy_genome(chosen + (first + i) * words, genomes + picks[i] * words, words);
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
