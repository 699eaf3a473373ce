// Selection of parents.
#include "bits.cuh"
#include "random.cuh"
#include "ranks.cuh"
#include "wheel.cuh"
#include "x86/wheel.cuh"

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
    int excess = bit_length(greater(highest, -greater(least_of(low), -(i64)(~0ull >> 1)))) + bit_length(3 * n) - 31;
    int down = greater(excess, 0), up = greater(-excess, 0);
    auto scaled = [&](Pack value) { return (Pack)((Bits)(value >> down) << up); };
    auto magnitude = [](Pack value) { return value < 0 ? -value : value; };
    PACKED(i, n) total = own(i) < WORST ? total + magnitude(scaled(own(i))) : total;
    u32 mean = (u32)sum_of(total) / (u32)greater(sum_of(rows), 1ll);
    Pack offset = magnitude(scaled(spread(highest))) + (i64)greater(mean, 1u);
    PACKED(i, n) store_halves(weights + i, own(i) < WORST ? offset - scaled(own(i)) : Pack{}, n - i);
}

// Draws rows with replacement, in proportion to their weights. Parallel over draws.
KERNEL roulette(
    u64 key,          // [runs]
    In<u32> weights,  // [runs, n]
    In<u64> genomes,  // [runs, n, words]
    Out<u64> chosen,  // [runs, m, words]
    Out<u32> edges,   // scratch[n]
    Out<u32> guide,   // scratch[3, n]
    Out<u32> picks,   // scratch[64]
    u64 stream, int n, int m, int words
) {
    Random random(key, stream);
    auto draw_from = [&](const auto& wheel) {
        for (int first = 0; first < m; first += 64) {
            int count = lesser(64, m - first);
            wheel.pick_rows(picks, count, [&](int i) {
                Bits draw = random.at(first + i, ramp());
                return (draw & 0xffffffff) * wheel.total >> 32 | ((draw >> 32) * wheel.total & ~0xffffffffull);
            });
            by_width(words, [&](int words) {
                EACH(i, count) copy_genome(chosen + (first + i) * words, genomes + opaque(picks[i]) * words, words);
            });
        }
    };
#ifdef X86_PACKS
    if (n <= 64) return draw_from_small_wheel(edges, weights, n, draw_from);
#endif
    draw_from(Wheel(edges, guide, weights, n));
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

// Fitness in the problem's own units, with lower still better. A row that was not evaluated costs infinity.
KERNEL costs(
    double scale,       // [runs]
    In<i64> fitness,    // [runs, n]
    Out<double> found,  // [runs, n]
    int ranked, int n
) {
    EACH(i, n) found[i] = ranked || fitness[i] >= WORST ? cost_of_rank(fitness[i]) : fitness[i] / MATH(fabs)(scale);
}
